"""The types of the values in a config or a fixture: how each is read, and its JSON Schema.

The models are plain dataclasses, so these apply only when pydantic reads a file into one.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, GetPydanticSchema, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from context_rot.core.errors import Where
from context_rot.core.units import NumberAsWritten, parse_tokens

T = TypeVar("T")


class InvalidValueError(ValueError):
    """Raised by a validator. The reader adds the file, the line and the key's name.

    `keys` leads from the value that was being validated to the part that is wrong.
    """

    def __init__(self, cause: str, remedy: str, *keys: str | int) -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy
        self.keys = keys


def schema(**keywords: Any) -> Any:
    """An annotation that adds keywords to a field's JSON Schema."""
    return Field(json_schema_extra=keywords)


def as_written(value: Any) -> Any:
    """A copy with numbers such as `007` and `1.10` as text, which is how they survive JSON."""
    if isinstance(value, dict):
        return {key: as_written(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_written(item) for item in value]
    return str(value) if isinstance(value, NumberAsWritten) else value


def scalar_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def read_tokens(value: object) -> int:
    try:
        count = parse_tokens(value)
    except ValueError:
        count = 0
    if count <= 0:
        remedy = "Write a number of tokens, such as `8k` or `8000`."
        raise InvalidValueError(f"is `{value}`", remedy)
    return count


def _number(value: object) -> float:
    try:
        number = float(str(value).strip().removeprefix("$").removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InvalidValueError(f"is `{value}`", "Write a number, zero or more, such as `2.5`.")
    return number


def _percent(value: object) -> float:
    number = _number(value)
    if 0 < number < 1 and not str(value).endswith("%"):
        remedy = f"Write `{number * 100:g}%`, or `{number:g}%` if you do mean so little."
        raise InvalidValueError("is a percentage, and this looks like a fraction", remedy)
    return number / 100


def _share(value: object) -> float:
    if _percent(value) > 1 or (_number(value) == 1 and not str(value).endswith("%")):
        raise InvalidValueError("is a percentage", "Write it from `0%` to `100%`.")
    return _percent(value)


def _item_or_list(core_schema: Any, handler: Any) -> dict[str, Any]:
    array = handler(core_schema)
    return {"anyOf": [array["items"], {**array, "minItems": 1}]}


Internal = Annotated[T, SkipJsonSchema()]
"""A field that the program fills in. It is no key of the file."""
Place = Annotated[Internal[Where], Field(default=Where(""))]
"""The line of the config that a value is on. The reader fills in any field named `where`."""
OneOrMore = Annotated[
    tuple[T, ...],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    GetPydanticSchema(get_pydantic_json_schema=_item_or_list),
]
Text = Annotated[str, schema(minLength=1)]
Name = Annotated[str, BeforeValidator(scalar_text, json_schema_input_type=str | float)]
Scalar = Annotated[str, BeforeValidator(scalar_text, json_schema_input_type=str | float | bool)]
Phrase = Annotated[Scalar, schema(minLength=1)]
"""Text that YAML may have taken for a number or a boolean."""
Flag = Annotated[bool, WithJsonSchema({"enum": [True, False, "yes", "no", "on", "off"]})]
Tokens = Annotated[int, BeforeValidator(read_tokens, json_schema_input_type=int | str)]
Number = Annotated[float, BeforeValidator(_number, json_schema_input_type=float | str)]
"""Zero or more. It may be written `$10` or `5%`."""
Percent = Annotated[
    float, BeforeValidator(_percent, json_schema_input_type=float | str), schema(percent=True)
]
"""Written `5` or `5%`, and held as 0.05."""
Share = Annotated[
    float, BeforeValidator(_share, json_schema_input_type=float | str), schema(percent=True)
]
"""A percentage of a whole, so at most 100."""
Vars = Annotated[Mapping[str, Any], BeforeValidator(as_written)]
RepoPath = Annotated[Text, AfterValidator(lambda path, info: info.context.from_root(path))]
"""Written relative to its file, and held from the repository's root."""
DiskPath = Annotated[Text, AfterValidator(lambda path, info: info.context.on_disk(path))]
"""A file of the machine's, which may lie outside the repository."""
