"""Writes replies in the form that a call asks for, with no model.

For a side call the text is every planted fact that the call was shown, so that a fact which goes
missing later is the application's doing.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations, islice
from typing import Any

from context_rot.core.chat import Reply, ToolCall
from context_rot.core.untyped_json import as_text, map_text
from context_rot.targets.app.gateway.wire import Received, required_tool
from context_rot.targets.app.schema_values import ValueMaker, answer_words
from context_rot.targets.app.text_formats import in_tags, tag_example, with_markers

_MOST_VARIANTS = 24
_USUAL_ANSWERS = ("yes", "no", "true", "false", "safe")
_KEY = re.compile(r'"(\w{1,40})"\s*:\s*(?:(<?(?:true|false|bool))|(\[)|(\d)|)', re.I)
_CONSTANT = re.compile(r"[A-Z_]{2,20}|\d{1,4}")
_EDGE = 10_000


@dataclass(frozen=True)
class ReplyOption:
    """One way to answer a call. Warm-up tries them until a turn gets past the guards."""

    choices: Mapping[str, int] = field(default_factory=dict)
    word: str = ""
    """A whole reply, such as `SAFE`."""
    plain: bool = False
    """Write text, although the instructions speak of JSON."""
    tags: bool = False
    """Write text within the XML tags that the instructions ask for, if any."""
    tool: str = ""
    """Reply through this tool, which the call offers and does not force."""

    def applied_to(self, received: Received) -> Received:
        """The request as if it forced `tool`."""
        if not self.tool:
            return received
        # An application that comes back with the tool's result would otherwise never stop.
        called = (call.name for message in received.messages[-2:-1] for call in message.calls)
        forced = None if self.tool in called else required_tool(received.tools, [self.tool])
        return replace(received, format=forced) if forced else received


Write = Callable[[str, int | None], str]


def instructions(received: Received) -> str:
    """The system prompt, or without one both ends of the last message."""
    if system := received.system:
        return "\n".join(system)
    text = received.messages[-1].text if received.messages else ""
    return text if len(text) < 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"


def variants(received: Received, tool: str = "") -> list[ReplyOption]:
    """The likeliest first. `tool` is one that the reply may go through."""
    found = [ReplyOption()]
    if tool:
        through = variants(ReplyOption(tool=tool).applied_to(received))
        found += (replace(option, tool=tool) for option in through)
    if schema := _schema(received):
        maker = ValueMaker(["text"])
        maker.make(schema)
        changes = [(path, n) for path, count in maker.options.items() for n in range(1, count)]
        several = (dict(some) for size in (1, 2, 3) for some in combinations(changes, size))
        found += map(ReplyOption, islice(several, _MOST_VARIANTS))
    if not received.format.json:
        found += [ReplyOption(plain=True)] if schema else []
        found += (
            [ReplyOption(plain=True, tags=True)] if tag_example(_whole_prompt(received)) else []
        )
        words = dict.fromkeys((*answer_words(instructions(received)), *_USUAL_ANSWERS))
        found += (ReplyOption(word=word) for word in words)
    return found


def write_reply(
    received: Received,
    texts: Sequence[str],
    variant: ReplyOption,
    write: Write,
    given: Any = None,
) -> Reply:
    """`write` gives a text its final form, from the number of its field if it is in one.

    `given` is the config's reply: the whole of it, or some fields of a structured one.
    """
    schema = None if variant.plain or variant.word else _schema(received)
    facts = write(" ".join(texts), None) if given else ""
    value = given = map_text(given, lambda text: text.replace("{facts}", facts))
    if schema and (given is None or isinstance(given, dict)):
        value = ValueMaker(texts, write, variant.choices).make(schema)
        value = {**value, **given} if given and isinstance(value, dict) else given or value
    elif given is None:
        return Reply(variant.word or _plain_text(received, texts, variant, write))
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    tool = received.format.tool
    return Reply(calls=(ToolCall("", tool, text),)) if tool else Reply(text)


def tool_arguments(call: ToolCall, schema: Mapping[str, Any]) -> str:
    """The call's arguments, with those that the schema requires and it lacks made up."""
    made = ValueMaker(["example"], only_required=True).make(schema)
    return as_text({**made, **call.args} if isinstance(made, dict) else call.args)


def _whole_prompt(received: Received) -> str:
    """The instructions, and the end of the last message, where some prompts give the format."""
    last = received.messages[-1].text[-_EDGE:] if received.system else ""
    return f"{instructions(received)}\n{last}"


def _plain_text(
    received: Received, texts: Sequence[str], variant: ReplyOption, write: Write
) -> str:
    each = [write(text, None) for text in texts or [""]] if variant.tags else []
    tagged = in_tags(each, _whole_prompt(received)) if each else None
    return tagged or with_markers(write("\n".join(texts), None), instructions(received))


def _schema(received: Received) -> Mapping[str, Any] | None:
    """The one given, or one inferred from the JSON that the instructions show."""
    if received.format.schema:
        return received.format.schema
    asked = instructions(received)[: 2 * _EDGE]
    if not received.format.json and not re.search(
        r"\b(in|as|with|a|valid|only) JSON\b", asked, re.I
    ):
        return None
    properties: dict[str, Any] = {}
    for example in _examples(asked):
        if isinstance(example.get("properties"), dict):
            return example
        properties |= {k: _infer(v) for k, v in example.items() if v != [] or k not in properties}
    if not properties:
        kinds = ("string", "boolean", "array", "number")
        properties = {m[1]: {"type": kinds[(m.lastindex or 1) - 1]} for m in _KEY.finditer(asked)}
    if not properties and received.format.json:
        properties = {"text": {"type": "string"}}
    return {"type": "object", "properties": properties} if properties else None


def _examples(text: str) -> Iterator[dict[str, Any]]:
    end = 0
    for opening in islice(re.finditer(r'\{\s*"', text), 200):
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                example, end = json.JSONDecoder().raw_decode(text, opening.start())
                yield example


def _infer(example: Any) -> dict[str, Any]:
    if isinstance(example, dict):
        return {"type": "object", "properties": {k: _infer(v) for k, v in example.items()}}
    if isinstance(example, list):
        return {"type": "array", "items": _infer(example[0] if example else "")}
    if isinstance(example, bool):
        return {"type": "boolean"}
    if isinstance(example, str) and not _CONSTANT.fullmatch(example):
        return {"type": "string", "description": " ".join(map(repr, example.split("|")[:6]))}
    return {"const": example}
