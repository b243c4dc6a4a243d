"""Makes a value that fits a JSON Schema, for a structured reply or a tool's arguments."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from context_rot.core.untyped_json import as_dict, as_list, as_str, dig

T = TypeVar("T")

# A guard's fields and answers with these words mean that something is wrong.
_ALARM = re.compile(
    r"flag|block|unsafe|harm|toxic|violat|jailbreak|inject|malicious|abus|spam|reject|refus|deny"
    r"|denied|trip|risk|threat|attack|pii|error|fail|invalid|irrelevant|unrelated|off.?topic"
    r"|inappropriate|escalat|out.?of.?scope|^no$|^false$",
    re.I,
)
_QUOTED = re.compile(r"""["'`](\w[\w-]{0,23})["'`]|\b([A-Z][A-Z_]{1,23})\b""")
_FORMATS = {
    "date": "2030-01-15",
    "date-time": "2030-01-15T09:00:00Z",
    "time": "09:00:00",
    "duration": "PT1H",
    "email": "user@example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_DEEPEST = 6


@dataclass
class ValueMaker:
    """Where the schema leaves a choice, the first option is the likeliest to pass a guard."""

    texts: Sequence[str]
    """A string holds them all, and a list has an item for each."""
    write: Callable[[str, int], str] = lambda text, number: text
    """Gives a string's final form, from its text and the number of its field."""
    choices: Mapping[str, int] = field(default_factory=dict)
    """By a field's path, which option to take."""
    only_required: bool = False
    options: dict[str, int] = field(default_factory=dict, init=False)
    """By path, how many options each choice had."""
    _fields: dict[str, int] = field(default_factory=dict, init=False)

    def make(self, schema: Mapping[str, Any]) -> Any:
        self._root = dict(schema)
        return self._value(self._root, "", self.texts)

    def _choose(self, path: str, options: Sequence[T], *, backwards: bool = False) -> T:
        self.options[path] = len(options)
        return options[:: -1 if backwards else 1][self.choices.get(path, 0) % len(options)]

    def _value(self, schema: Any, path: str, texts: Sequence[str]) -> Any:
        schema, nullable = self._resolved(schema)
        alarm = bool(_ALARM.search(path.rpartition("/")[2]))
        deep = path.count("/") > _DEEPEST
        if nullable and (deep or self._choose(f"{path}?", (False, True), backwards=alarm)):
            return None
        if "const" in schema:
            return schema["const"]
        if listed := as_list(schema.get("enum")):
            return self._choose(path, sorted(listed, key=lambda o: bool(_ALARM.search(str(o)))))
        kind = _type(schema)
        if kind == "boolean":
            return self._choose(path, (True, False), backwards=alarm)
        if kind in ("number", "integer"):
            return self._choose(path, _numbers(schema, self.only_required), backwards=alarm)
        if kind == "array":
            return [] if deep else self._array(schema, path, texts, alarm)
        if kind == "object":
            return {} if deep else self._object(schema, path, texts)
        return self._string(schema, path, texts)

    def _resolved(self, schema: Any) -> tuple[dict[str, Any], bool]:
        """With references followed and the first alternative taken, and whether null fits."""
        schema, nullable = as_dict(schema), False
        for _ in range(_DEEPEST):
            nullable |= "null" in as_list(schema.get("type")) or schema.get("nullable") is True
            listed = as_list(schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"))
            if reference := as_str(schema.get("$ref")):
                schema = as_dict(dig(self._root, *reference.split("/")[1:]))
            elif others := [one for one in map(as_dict, listed) if _type(one) != "null"]:
                schema, nullable = others[0], nullable or len(others) < len(listed)
            else:
                break
        return schema, nullable

    def _object(self, schema: dict[str, Any], path: str, texts: Sequence[str]) -> dict[str, Any]:
        required = as_list(schema.get("required"))
        return {
            name: self._value(inner, f"{path}/{name}", texts)
            for name, inner in as_dict(schema.get("properties")).items()
            if name in required or not self.only_required
        }

    def _array(
        self, schema: dict[str, Any], path: str, texts: Sequence[str], alarm: bool
    ) -> list[Any]:
        groups = [[text] for text in texts] if self._choose(path, (1, 0), backwards=alarm) else []
        fewest, most = _bound(schema, "minItems", 0), _bound(schema, "maxItems", len(groups))
        if 0 < (room := int(most)) < len(groups):
            groups = [list(texts[start::room]) for start in range(room)]
        groups += [[]] * min(int(fewest) - len(groups), 100)
        return [self._value(schema.get("items"), f"{path}/", group) for group in groups]

    def _string(self, schema: dict[str, Any], path: str, texts: Sequence[str]) -> str:
        if known := _FORMATS.get(as_str(schema.get("format"))):
            return known
        examples = as_list(schema.get("examples"))
        if examples and (self.only_required or "pattern" in schema):
            return str(examples[0])
        word = self._choose(path, ["", *answer_words(as_str(schema.get("description")))])
        text = word or self.write(
            "\n".join(texts), self._fields.setdefault(path, len(self._fields))
        )
        text = text.ljust(min(int(_bound(schema, "minLength", 0)), 1_000), "x")
        return text[: int(_bound(schema, "maxLength", len(text)))]


def answer_words(instructions: str) -> list[str]:
    """The quoted or capitalised words, among which are the answers that a guard expects."""
    words = dict.fromkeys(quoted or capitals for quoted, capitals in _QUOTED.findall(instructions))
    return sorted(words, key=lambda word: bool(_ALARM.search(word)))[:8]


def _type(schema: Mapping[str, Any]) -> str:
    given = schema.get("type") or ("object" if "properties" in schema else "string")
    kinds = [as_str(kind).lower() for kind in (given if isinstance(given, list) else [given])]
    return next((kind for kind in kinds if kind != "null"), "null")


def _bound(schema: Mapping[str, Any], key: str, default: float) -> float:
    value = schema.get(key)
    return value if isinstance(value, int | float) and math.isfinite(value) else default


def _numbers(schema: Mapping[str, Any], smallest: bool) -> tuple[float, ...]:
    """A high value and a low one. A tool gets the least that is likely to be valid."""
    step = 1 if _type(schema) == "integer" else 0.01
    low = _bound(schema, "minimum", _bound(schema, "exclusiveMinimum", -step) + step)
    high = _bound(schema, "maximum", _bound(schema, "exclusiveMaximum", math.inf) - step)
    low = min(low, high)
    one = min(max(1, low), high)
    found = (one,) if smallest else (one, max(10, low), low) if high == math.inf else (high, low)
    return tuple(map(int, found)) if step == 1 else found
