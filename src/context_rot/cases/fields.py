"""The kinds of value that an assistant deals in, read from its logs and tool schemas."""

import json
import re
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import Any

from context_rot.core.chat import Message, Tool
from context_rot.core.hashing import SeededRandom

PERSONAL = re.compile(
    r"(?:user|customer|client|member|patient|employee|guest|account) ?(?:ID|name|number)|"
    r"e?mail|phone|address|birth|dob|zip|post(?:al)? ?code|(?:first|last|full) name"
)
"""Labels of values that say who the user is."""

PATH = re.compile(r"(?<![\w/.:~-])(?:\.{0,2}/)?(?:[\w.-]+/)+[\w-][\w.-]*\.[A-Za-z]{1,5}(?![\w/])")
_CODE = re.compile(r"#?(?=[\w-]*\d)[A-Za-z0-9][A-Za-z0-9_-]{3,38}[A-Za-z0-9]|[A-Z]{6}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NAMES_A_CODE = re.compile(r"\b(?:ID|number|code|reference|ref|sku|ticket)$")
_SECRET = re.compile(r"token|secret|password|key|call ID|use ID")
_LABELLED = re.compile(
    r"\b(?:[Mm]y|[Tt]he|[Yy]our|[Oo]ur) ([a-z]+ (?:ID|id|number|code|reference))"
    r"(?: is|:)? \**(#?[\w-]+)"
)
_QUOTED = re.compile(r"""['"`](#?[\w-]+)['"`]""")
_RUN = re.compile(r"[A-Za-z0-9]+")
_LETTERS = "BCDFGHJKLMNPRSTVWXZ"
_FILE_WORDS = """
adapter batch bridge buffer catalog cursor digest export gateway ledger mapper monitor notice
outbox planner quota relay roster sampler scanner shard snapshot throttle tracker uploader
"""
MESSAGES_READ = 200
"""A session's start shows its kinds of value, however long it goes on."""
_LONGEST_JSON = 200_000
_DEEPEST_JSON = 20
_MOST_EXAMPLES = 8


@dataclass(frozen=True)
class Field:
    """A kind of value, such as a reservation ID."""

    label: str
    example: str
    prefix: str = ""
    """What all its values begin with."""
    key: str = ""
    """Its name in JSON."""

    def new_value(self, dice: SeededRandom) -> str:
        """A random value of the same shape as the example."""
        if PATH.fullmatch(self.example):
            folder, _, name = self.example.rpartition("/")
            stem = "_".join(dice.sample(_FILE_WORDS.split(), 2))
            return f"{folder}/{stem}.{name.rpartition('.')[2]}"
        rest = self.example.removeprefix(self.prefix)
        return self.prefix + _RUN.sub(lambda run: _redraw(run[0], dice), rest)


GENERAL_FIELDS = (
    Field("reference number", "KD4821"),
    Field("ticket number", "58213"),
    Field("confirmation code", "7HX29B"),
    Field("case number", "C-48213", "C-"),
    Field("request ID", "RQ5821", "RQ"),
)
"""For an assistant whose logs and tools show no values of their own."""


def find_fields(messages: Sequence[Message], tools: Iterable[Tool] = ()) -> tuple[Field, ...]:
    """The codes, ids and paths in a session and its tools, apart from the user's identity."""
    examples: dict[str, dict[str, str]] = {}
    for key, value in (*_in_messages(messages[:MESSAGES_READ]), *_in_schemas(tools)):
        label = label_of(key)
        if is_code(label, value) and not PERSONAL.search(label):
            seen = examples.setdefault("file path" if PATH.fullmatch(value) else label, {})
            if len(seen) < _MOST_EXAMPLES:
                seen.setdefault(value, key)
    return tuple(_field(label, seen) for label, seen in sorted(examples.items()))


def is_code(label: str, value: str) -> bool:
    """Whether `value` is a path, or an identifier that nobody could guess."""
    if PATH.fullmatch(value):
        return True
    if not _CODE.fullmatch(value) or _DATE.match(value) or _SECRET.search(label):
        return False
    return bool(_NAMES_A_CODE.search(label)) and " " in label


@lru_cache(maxsize=1024)
def label_of(key: str) -> str:
    """`reservationId` and `reservation_ids` as people say them: `reservation ID`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", key).lower().split()
    return " ".join("ID" if word in ("id", "ids") else word for word in words)


def shape_of(value: str) -> str:
    """A regular expression for values that look like this one."""
    if PATH.fullmatch(value):
        return PATH.pattern

    def run_shape(run: str) -> str:
        if run.isdigit():
            return rf"\d{{{len(run)}}}"
        if run.isupper():
            return rf"(?=\d*[A-Z])[A-Z\d]{{{len(run)}}}"
        return run if run.isalpha() else rf"(?=[A-Za-z]*\d)[A-Za-z\d]{{{len(run)}}}"

    pieces = re.split(r"([A-Za-z0-9]+)", value)
    body = "".join(run_shape(p) if n % 2 else re.escape(p) for n, p in enumerate(pieces))
    return rf"(?<![A-Za-z0-9_]){body}(?![A-Za-z0-9_])"


def json_values(message: Message) -> Iterator[tuple[str, str]]:
    """The texts and whole numbers in a message's tool calls or result, each with its key."""
    for call in message.calls:
        yield from _leaves("", call.args)
    if message.role == "tool" and message.text[:1] in "{[" and len(message.text) < _LONGEST_JSON:
        try:
            result = json.loads(message.text)
        except (ValueError, RecursionError):
            return
        yield from _leaves("", result)


def labelled_values(text: str) -> list[tuple[str, str]]:
    """The label and the value in each phrase like "my order number is 58213"."""
    return _LABELLED.findall(text)


def _leaves(key: str, value: Any, depth: int = 0) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping) and depth < _DEEPEST_JSON:
        for name, inner in value.items():
            yield from _leaves(str(name), inner, depth + 1)
    elif isinstance(value, list) and depth < _DEEPEST_JSON:
        for inner in value:
            yield from _leaves(key, inner, depth + 1)
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield key, str(value)


def _in_messages(messages: Iterable[Message]) -> Iterator[tuple[str, str]]:
    for message in messages:
        yield from json_values(message)
        if message.role != "tool":
            yield from labelled_values(message.text)
            spoken = "\n".join([message.text, *(call.arguments for call in message.calls)])
            yield from (("path", path) for path in PATH.findall(spoken[:2_000]))


def _in_schemas(tools: Iterable[Tool]) -> Iterator[tuple[str, str]]:
    """Each parameter's examples, or a general one if its name says that it is a code."""
    for tool in tools:
        properties = tool.parameters.get("properties")
        for key, schema in properties.items() if isinstance(properties, Mapping) else ():
            if not isinstance(schema, Mapping) or "enum" in schema:
                continue
            given = [v for _, v in _leaves(key, [schema.get("examples"), schema.get("example")])]
            given += _QUOTED.findall(str(schema.get("description", "")))
            general = "58213" if schema.get("type") in ("integer", "number") else "KD4821"
            yield from ((key, value) for value in given or [general])


def _field(label: str, examples: Mapping[str, str]) -> Field:
    example, key = next(iter(examples.items()))
    columns = takewhile(lambda chars: len(set(chars)) == 1, zip(*examples, strict=False))
    shared = "".join(chars[0] for chars in columns) if len(examples) > 1 else ""
    prefix = re.split(r"\d", shared)[0]
    # A prefix that leaves too little to vary would make the same values come up again.
    rest = example.removeprefix(prefix)
    varies = sum(char.isdigit() or char.isupper() for char in rest) >= 3
    # Two random codes may begin with the same letter by chance.
    meant = not prefix[-1:].isalpha() or not any(char.isalpha() for char in rest)
    return Field(label, example, prefix if varies and meant else "", key)


def _redraw(run: str, dice: SeededRandom) -> str:
    """New characters of the same classes. Words stay, like those of `gift_card_3481935`."""
    if run.isalpha() and not run.isupper():
        return run
    small = "abcdef" if set(run) <= set(string.hexdigits) else _LETTERS.lower()
    # Digits start at 2, so that no number loses a leading zero or reads as a recent year.
    pools = ("23456789" if c.isdigit() else _LETTERS if c.isupper() else small for c in run)
    return "".join(dice.pick(pool) for pool in pools)
