"""A list of chat messages in JSON or YAML, as promptfoo, GitHub Models and the APIs write it."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from context_rot.core.chat import Message, ToolCall
from context_rot.core.errors import InputError, Where
from context_rot.core.untyped_json import as_dict, as_list, children
from context_rot.files.yamlfile import Keys, YamlFile, parse_yaml
from context_rot.targets.template.prompts.formats.data import source_at
from context_rot.targets.template.prompts.formats.settings import ignored_settings
from context_rot.targets.template.prompts.prompt import ParsedPrompt
from context_rot.targets.template.prompts.syntax import Compiler, detect
from context_rot.targets.template.prompts.template import (
    MASK,
    JsonText,
    MaskedText,
    Source,
    Template,
    trimmed,
    undefined,
)
from context_rot.targets.template.prompts.turns import ROLES, Turn, turn
from context_rot.targets.template.prompts.values import HistoryItem

_SHAPE = "Write each message as `{role: system, content: ...}`."
_STRING_OR_MASK = re.compile(rf'"(?:[^"\\]++|\\.)*+"|({MASK.pattern})', re.S)


def holds_messages(value: Any) -> bool:
    messages = value.get("messages") if isinstance(value, dict) else value
    return isinstance(messages, list) and any(isinstance(m, dict | list) for m in messages)


def read(compiler: Compiler, file: YamlFile, text: str, keys: Keys, value: Any) -> ParsedPrompt:
    """Read a file that parses as it is: each string in its messages is a template."""
    settings = as_dict(value)
    sources = {
        at: source_at(file, text, at, string) for at, string in _strings(_message_keys(value), keys)
    }
    templates = _compile(compiler, sources)
    slots = {name for _, entry in _entries(value) if (name := _placeholder(entry))}

    def render(values: Mapping[str, Any]) -> list[Turn]:
        def filled(item: Any, at: Keys) -> Any:
            if isinstance(item, dict):
                if name := _placeholder(item):
                    if name not in values:
                        raise undefined(name, file.where(*at))
                    return {"role": "placeholder", "content": values[name]}
                return {key: filled(inner, (*at, key)) for key, inner in item.items()}
            if isinstance(item, list):
                return [filled(inner, (*at, n)) for n, inner in enumerate(item)]
            return trimmed(templates[at].render(values)) if at in templates else item

        return _turns(filled(_message_keys(value), keys), file, keys)

    _turns(_message_keys(value), file, keys, checking=True)
    used = templates.values()
    required = slots.union(*(t.names - t.optional for t in used))
    names = frozenset(required.union(*(t.names for t in used)))
    notes = (*(note for t in used for note in t.notes), *ignored_settings(settings, file.path))
    paths = frozenset(path for t in used for path in t.paths)
    unique = tuple(dict.fromkeys(notes))
    return ParsedPrompt(
        render, names, names - required, unique, lambda: _first_test(settings), paths
    )


def read_unparsed(compiler: Compiler, source: Source) -> ParsedPrompt:
    """Read a file that is JSON or YAML only once its Jinja has been rendered."""
    is_json = source.path.lower().endswith(".json") or source.text.lstrip().startswith("[")
    template = replace(compiler, syntax="jinja").compile(source, in_yaml=not is_json)
    no_lines = YamlFile(source.path, None, {})

    def render(values: Mapping[str, Any]) -> list[Turn]:
        masked = MaskedText(template.render(values))
        return _turns(_with_data(_parse(masked, source.path, is_json), masked), no_lines, ())

    return ParsedPrompt(render, template.names, template.optional)


def _message_keys(value: Any) -> Any:
    """The keys that hold messages. Evaluators and test data have placeholders of their own."""
    if isinstance(value, dict):
        return {key: value[key] for key in ("system", "messages") if key in value}
    return value


def _strings(value: Any, keys: Keys) -> Iterator[tuple[Keys, str]]:
    if isinstance(value, str):
        yield keys, value
    elif not _placeholder(value):
        for key, item in children(value):
            yield from _strings(item, (*keys, key))


def _compile(compiler: Compiler, sources: Mapping[Keys, Source]) -> dict[Keys, Template]:
    # In a file of format strings, a message with no field still has its braces doubled.
    escaped = not compiler.syntax and "python-format" in map(detect, sources.values())
    formatter = replace(compiler, syntax="python-format")
    return {
        at: (formatter if escaped and _only_escapes(source) else compiler).compile(source)
        for at, source in sources.items()
    }


def _only_escapes(source: Source) -> bool:
    return "{{" in source.text and detect(source) == "plain"


def _placeholder(entry: Any) -> str | None:
    """The variable of an entry that stands for a list of messages, in LangChain and Langfuse."""
    if isinstance(entry, dict) and "placeholder" in (entry.get("role"), entry.get("type")):
        return str(entry.get("name") or entry.get("content")).strip("{} ")
    return None


def _first_test(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    return as_dict(next(iter(as_list(settings.get("testData"))), None))


def _parse(masked: MaskedText, path: str, is_json: bool) -> Any:
    text = masked.text
    if is_json:
        text = _STRING_OR_MASK.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], text)
    try:
        try:
            return json.loads(text, strict=False)
        except (ValueError, RecursionError):
            # YAML also forgives the comma that a loop leaves after the last message.
            return parse_yaml(text, path).data
    except InputError as error:
        cause = f"once rendered, {error.cause}".replace("YAML", "JSON" if is_json else "YAML")
        remedy = f"Check the template around line {error.where.line} of its output."
        raise InputError(path, cause, remedy) from None


def _with_data(value: Any, masked: MaskedText) -> Any:
    if isinstance(value, dict):
        return {masked.fill(key): _with_data(item, masked) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_data(item, masked) for item in value]
    if not isinstance(value, str):
        return value
    text = masked.fill(value.strip())
    return text.value if isinstance(text, JsonText) else text


def _entries(value: Any) -> Iterator[tuple[Keys, Any]]:
    if not isinstance(value, dict):
        yield from (((n,), entry) for n, entry in enumerate(value))
        return
    if value.get("system"):
        yield ("system",), {"role": "system", "content": value["system"]}
    yield from ((("messages", n), entry) for n, entry in enumerate(value["messages"]))


def _turns(value: Any, file: YamlFile, keys: Keys, *, checking: bool = False) -> list[Turn]:
    """The entries as turns. `checking` skips those whose role is still a placeholder."""
    if not isinstance(value.get("messages") if isinstance(value, dict) else value, list):
        raise InputError(file.where(*keys), "this is not a list of messages", _SHAPE)
    turns: list[Turn] = []
    for at, entry in _entries(value):
        role = entry.get("role") if isinstance(entry, dict) else None
        if not (checking and (_placeholder(entry) or "{" in str(role))):
            turns += _read_entry(entry, file.where(*keys, *at))
    return turns


def _read_entry(entry: Any, where: Where) -> list[Turn]:
    if isinstance(entry, HistoryItem):
        return [turn(entry.role, entry.content)]
    if isinstance(entry, list) and len(entry) == 2 and isinstance(entry[0], str):
        entry = {"role": entry[0], "content": entry[1]}
    if not isinstance(entry, dict) or not isinstance(role := entry.get("role"), str):
        raise InputError(where, "this message has no `role`", _SHAPE)
    # A role that came from the history must stay the object that it is.
    role = role if role in ROLES else role.strip()
    content = entry.get("content")
    if role == "placeholder" and isinstance(content, list):
        return [each for item in content for each in _read_entry(item, where)]
    if role.lower() not in ROLES:
        raise InputError(where, f"`{role[:40]}` is not a role", "Use system, user or assistant.")
    if "content" not in entry and not entry.get("tool_calls"):
        raise InputError(where, "this message has no `content`", _SHAPE)
    result = turn(role, _text(content, where))
    if result.from_history or not (entry.get("tool_calls") or entry.get("tool_call_id")):
        return [result]
    calls, answers = _calls(entry.get("tool_calls") or [], where), entry.get("tool_call_id", "")
    return [Turn(Message(result.message.role, result.message.text, calls, str(answers)))]


def _text(content: Any, where: Where) -> str:
    if isinstance(content, list):
        return "\n\n".join(_text(part, where) for part in content)
    if not isinstance(content, dict):
        return "" if content is None else str(content)
    if "text" not in content:
        kind = content.get("type", "mapping")
        raise InputError(where, f"a part of this message is `{kind}`, not text", "Remove the part.")
    return _text(content["text"], where)


def _calls(calls: Any, where: Where) -> tuple[ToolCall, ...]:
    try:
        fields = [(c["id"], c["function"]["name"], c["function"]["arguments"]) for c in calls]
    except (LookupError, TypeError):
        remedy = "Give each an `id`, and a `function` with `name` and `arguments`."
        raise InputError(where, "these `tool_calls` are incomplete", remedy) from None
    return tuple(
        ToolCall(str(id_), str(name), args if isinstance(args, str) else json.dumps(args))
        for id_, name, args in fields
    )
