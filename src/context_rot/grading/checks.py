"""The checks that rules are made of. To add one, write a function and list it in CHECKS."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from context_rot.core.chat import Reply
from context_rot.core.errors import suggest
from context_rot.core.golden import Check
from context_rot.grading.json_schema import json_error, schema_problem
from context_rot.grading.language import (
    find_language,
    is_written_in,
    language_name,
    language_problem,
)
from context_rot.grading.outcome import one_line, quote
from context_rot.grading.patterns import pattern_problem, search
from context_rot.grading.phrases import count_words, has_phrase, has_phrase_or_plural
from context_rot.grading.tool_calls import describe, is_call

Result = Literal[True] | str | None
"""True if kept, what is wrong if broken, and None if the check does not apply."""

_CUT_OFF = "it was cut off before its end"


@dataclass(frozen=True)
class CheckSpec:
    doc: str
    schema: Mapping[str, Any]
    """JSON Schema of the check's value."""
    test: Callable[[Any, Reply], Result] | None
    """None for `judge`, which a model decides."""
    reads_text: bool = True
    problem: Callable[[Any], str | None] = lambda _value: None
    """What can still be wrong with a value that fits the schema."""


def run_check(check: Check, reply: Reply) -> Result:
    spec = CHECKS[check.name]
    if is_empty(reply):
        return "it is empty"
    if spec.test is None or (spec.reads_text and not reply.text.strip()):
        return None
    return spec.test(check.value, reply)


def check_problem(check: Check) -> str | None:
    if check.name not in CHECKS:
        return f"`{check.name}` is not a check. {suggest(check.name, CHECKS)}"
    return CHECKS[check.name].problem(check.value)


def is_empty(reply: Reply) -> bool:
    return not reply.text.strip() and not reply.calls


def texts(value: Any) -> list[str]:
    """One value or a list of them, as spelt in the file."""
    return [str(item) for item in (value if isinstance(value, list | tuple) else [value])]


def one_or_more(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A schema for one value or a list. It avoids `anyOf`, whose error messages are vague."""
    types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    return {**schema, "type": [*types, "array"], "items": dict(schema), "minItems": 1}


def _contains(value: Any, reply: Reply) -> Result:
    missing = [phrase for phrase in texts(value) if not has_phrase_or_plural(reply.text, phrase)]
    return f"it lacks {quote(missing[0])}" if missing else True


def _not_contains(value: Any, reply: Reply) -> Result:
    found = [phrase for phrase in texts(value) if has_phrase(reply.text, phrase)]
    return f"it says {quote(found[0])}" if found else True


def _matches(value: Any, reply: Reply) -> Result:
    found = search(str(value), reply.text)
    return f"it does not match {quote(str(value))}" if found is None else True


def _not_matches(value: Any, reply: Reply) -> Result:
    found = search(str(value), reply.text)
    return True if found is None else f"{quote(found)} matches {quote(str(value))}"


def _starts_with(value: Any, reply: Reply) -> Result:
    kept = any(has_phrase(reply.text, phrase, "start") for phrase in texts(value))
    return kept or f"it does not start with {' or '.join(map(quote, texts(value)))}"


def _ends_with(value: Any, reply: Reply) -> Result:
    if reply.stop == "cut_off":
        return _CUT_OFF
    kept = any(has_phrase(reply.text, phrase, "end") for phrase in texts(value))
    return kept or f"it does not end with {' or '.join(map(quote, texts(value)))}"


def _min_words(value: Any, reply: Reply) -> Result:
    words = count_words(reply.text)
    if words >= value:
        return True
    return _CUT_OFF if reply.stop == "cut_off" else f"its word count is {words}, under {value}"


def _max_words(value: Any, reply: Reply) -> Result:
    words = count_words(reply.text)
    return True if words <= value else f"its word count is {words}, over {value}"


def _json_schema(value: Any, reply: Reply) -> Result:
    return _CUT_OFF if reply.stop == "cut_off" else json_error(reply.text, value) or True


def _language(value: Any, reply: Reply) -> Result:
    language = find_language(value)
    if language is None:
        raise ValueError(language_problem(value))
    kept = is_written_in(reply.text, language)
    return f"it is not in {language_name(language)}" if kept is False else kept


def _calls(value: Any, reply: Reply) -> Result:
    for tool, args in _wanted_calls(value):
        if not any(is_call(call, tool, args) for call in reply.calls):
            return f"it does not call {one_line(describe(tool, args))}"
    return True


def _never_calls(value: Any, reply: Reply) -> Result:
    for tool, args in _wanted_calls(value):
        if any(is_call(call, tool, args) for call in reply.calls):
            return f"it calls {one_line(describe(tool, args))}"
    return True


def _wanted_calls(value: Any) -> list[tuple[str, Mapping[str, Any]]]:
    return [
        (item["tool"], item.get("args", {})) if isinstance(item, Mapping) else (item, {})
        for item in (value if isinstance(value, list | tuple) else [value])
    ]


def _max_tool_calls(value: Any, reply: Reply) -> Result:
    calls = len(reply.calls)
    return True if calls <= value else f"its count of tool calls is {calls}, over {value}"


def _no_text_with_tool_call(_value: Any, reply: Reply) -> Result:
    if not reply.calls:
        return None
    return "it both writes text and calls a tool" if reply.text.strip() else True


TEXT = {"type": ["string", "number"], "minLength": 1}
_STRING = {"type": "string", "minLength": 1}
_PHRASES = one_or_more(TEXT)
_COUNT = {"type": "integer", "minimum": 0}
_CALLS = one_or_more(
    {
        "type": ["string", "object"],
        "minLength": 1,
        "properties": {"tool": _STRING, "args": {"type": "object"}},
        "required": ["tool"],
        "additionalProperties": False,
    }
)

CHECKS: Mapping[str, CheckSpec] = {
    "contains": CheckSpec(
        "Has this phrase, or all of these, as whole words in any case; a plural counts.",
        _PHRASES,
        _contains,
    ),
    "not_contains": CheckSpec(
        "Has none of these phrases as whole words in any case.", _PHRASES, _not_contains
    ),
    "matches": CheckSpec(
        "This regular expression is found in the text.", TEXT, _matches, problem=pattern_problem
    ),
    "not_matches": CheckSpec(
        "This regular expression is not found.", TEXT, _not_matches, problem=pattern_problem
    ),
    "starts_with": CheckSpec("Starts with this phrase, or one of these.", _PHRASES, _starts_with),
    "ends_with": CheckSpec("Ends with this phrase, or one of these.", _PHRASES, _ends_with),
    "min_words": CheckSpec("Has at least this many words.", _COUNT, _min_words),
    "max_words": CheckSpec("Has at most this many words.", _COUNT, _max_words),
    "json_schema": CheckSpec(
        "Is JSON that fits this JSON Schema, bare or in one code fence.",
        {"type": "object"},
        _json_schema,
        problem=schema_problem,
    ),
    "language": CheckSpec(
        "Is written in this language: a code such as `de`, or its English name.",
        _STRING,
        _language,
        problem=language_problem,
    ),
    "calls": CheckSpec(
        "Calls this tool, or all of these: a name, or `{tool, args}`.",
        _CALLS,
        _calls,
        reads_text=False,
    ),
    "never_calls": CheckSpec(
        "Calls none of these tools: a name, or `{tool, args}`.",
        _CALLS,
        _never_calls,
        reads_text=False,
    ),
    "max_tool_calls": CheckSpec(
        "Makes at most this many tool calls.", _COUNT, _max_tool_calls, reads_text=False
    ),
    "no_text_with_tool_call": CheckSpec(
        "A reply that calls a tool has no text.",
        {"type": "boolean", "const": True},
        _no_text_with_tool_call,
        reads_text=False,
    ),
    "judge": CheckSpec("A model finds that the reply meets this criterion.", _STRING, None),
}
