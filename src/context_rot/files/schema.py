"""Checking a file against a JSON Schema, and saying what is wrong in a user's words."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from context_rot.core.errors import InputError, suggest
from context_rot.files.yamlfile import Keys, YamlFile

if TYPE_CHECKING:
    from jsonschema import ValidationError

_TYPES = {
    "object": "a mapping of keys to values",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "`true` or `false`",
    "null": "nothing",
}
_BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "more than {}",
    "maxItems": "a list of at most {}",
    "const": "{}",
}


def is_valid(file: YamlFile, schema: Mapping[str, Any]) -> bool:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(schema).is_valid(file.data)


def validate(file: YamlFile, schema: Mapping[str, Any]) -> None:
    from jsonschema import Draft202012Validator

    errors = list(Draft202012Validator(schema).iter_errors(file.data))
    if errors:
        # A misspelt key also leaves a required one missing, and the misspelling says more.
        errors.sort(key=lambda error: error.validator != "additionalProperties")
        raise _explain(file, errors[0])


def _explain(file: YamlFile, error: "ValidationError") -> InputError:
    keys: Keys = tuple(error.absolute_path)
    schema: Any = error.schema
    value: Any = error.instance
    wanted: Any = error.validator_value
    name = f"`{dotted(keys)}`" if keys else "the file"
    where = file.where(*keys)
    about = schema.get("description", "") if isinstance(schema, dict) else ""
    match error.validator:
        case "additionalProperties":
            known = schema.get("properties", {})
            unknown = next(key for key in value if key not in known)
            remedy = suggest(unknown, known)
            if value[unknown] is None and " " in unknown:
                remedy = "Inside `{}`, put quotes around text that holds a comma."
            return InputError(file.where(*keys, unknown), f"{name} has no key `{unknown}`", remedy)
        case "required":
            missing = next(key for key in wanted if key not in value)
            about = schema.get("properties", {}).get(missing, {}).get("description", "")
            return InputError(where, f"{name} lacks `{missing}`", f"Add it. {about}".strip())
        case "enum":
            remedy = suggest(str(value), map(str, wanted))
            return InputError(where, f"{name} cannot be `{value}`", remedy)
        case "type":
            kinds = [wanted] if isinstance(wanted, str) else wanted
            remedy = f"Write {' or '.join(_TYPES[kind] for kind in kinds)}. {about}".strip()
            return InputError(where, f"{name} is {_describe(value)}", remedy)
        case "minItems" | "minProperties" | "minLength" if not value:
            return InputError(
                where, f"{name} is empty", f"Fill it in, or remove it. {about}".strip()
            )
        case str(bound) if bound in _BOUNDS:
            remedy = f"Make it {_BOUNDS[bound].format(str(wanted).lower())}."
            return InputError(where, f"{name} is out of range", remedy)
    # The value is not repeated: one that fails a pattern may be a key pasted in the wrong place.
    return InputError(where, f"{name} is not in the right form", about or "See the reference.")


def dotted(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")


def _describe(value: object) -> str:
    kinds = {bool: "boolean", dict: "object", list: "array", str: "string", int | float: "number"}
    return next((_TYPES[name] for kind, name in kinds.items() if isinstance(value, kind)), "empty")
