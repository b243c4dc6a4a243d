"""Prompts and history policies that are the team's own Python functions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from context_rot.config.setup import PromptSource
from context_rot.core.chat import Message
from context_rot.core.errors import InputError
from context_rot.core.untyped_json import as_dict, as_list, dig
from context_rot.files.tree import Tree
from context_rot.sessions import chat_json, read_chat_messages
from context_rot.targets.template.hooks import Hook
from context_rot.targets.template.prompts.prompt import ParsedPrompt, bound_names
from context_rot.targets.template.prompts.template import undefined
from context_rot.targets.template.prompts.turns import ROLES, Turn, turn
from context_rot.targets.template.prompts.values import (
    HistoryItem,
    HistoryRole,
    PrintableList,
    inlined,
)

_MESSAGES = 'a list of messages such as `{"role": "user", "content": "..."}`'


def read(tree: Tree, source: PromptSource, bind: Mapping[str, str]) -> ParsedPrompt:
    hook = Hook(tree, source)
    parameters = hook.parameters
    parts = bound_names(bind)

    def render(values: Mapping[str, Any]) -> str | list[Turn]:
        arguments = dict(values)
        if "vars" in parameters:
            placed = set(parts.values()) & set(parameters)
            arguments["vars"] = {name: values[name] for name in values if name not in placed}
        for name, required in parameters.items():
            if required and name not in arguments:
                raise undefined(name, hook.where)
        history = _history(values.get(parts["history"]))
        if history:
            arguments[parts["history"]] = [chat_json(message) for message in history]
        result = hook.call(**arguments)
        if isinstance(result, str):
            return result.strip()
        return _turns(hook, result, history, f"a string or {_MESSAGES}")

    names = frozenset(parameters) - {"vars"}
    return ParsedPrompt(render, names, frozenset(name for name in names if not parameters[name]))


def history_hook(
    tree: Tree, source: PromptSource
) -> Callable[[Sequence[Message], Message], tuple[Message, ...]]:
    """The `history: {python: ...}` policy: from the history and the question to the new history."""
    hook = Hook(tree, source)
    names = [name for name in hook.parameters if name != "question"]
    if not names:
        remedy = "Give it the messages as its first parameter."
        raise InputError(hook.where, f"`{source.python}` does not take the history", remedy)
    takes = next((name for name in ("history", "messages") if name in names), names[0])

    # The probes of one context follow one another, with the same history.
    @lru_cache(maxsize=4)
    def apply(history: tuple[Message, ...], question: str | None) -> tuple[Message, ...]:
        arguments: dict[str, Any] = {takes: [chat_json(message) for message in history]}
        if question is not None:
            arguments["question"] = question
        result = hook.call(**arguments)
        return tuple(t.message for t in _turns(hook, result, history, _MESSAGES))

    def policy(history: Sequence[Message], question: Message) -> tuple[Message, ...]:
        asked = question.text if "question" in hook.parameters else None
        return apply(tuple(inlined(history)), asked)

    return policy


def _history(value: Any) -> list[Message]:
    items = value if isinstance(value, PrintableList) else []
    found = [HistoryRole.origin(item.role) for item in items if isinstance(item, HistoryItem)]
    return [message for message in found if message]


def _turns(hook: Hook, result: Any, history: Sequence[Message], expected: str) -> list[Turn]:
    """The function's result as turns. An unchanged message keeps its original object."""
    if not isinstance(result, list):
        kind = "None" if result is None else f"a {type(result).__name__}"
        raise InputError(hook.where, f"the function returned {kind}", f"Return {expected}.")
    given = {message: message for message in history}
    turns = []
    # The reader of conversations sets system messages aside, so it is given the runs between them.
    for is_system, run in groupby(_orphans_as_text(result), _is_system):
        conversation, _ = read_chat_messages(list(run), lambda _: hook.where)
        if is_system and conversation.system:
            turns.append(turn("system", conversation.system))
        # Only the function knows whether a user turn that history also holds is the question.
        for message in inlined(conversation.messages):
            from_history = message.role != "user" and message in given
            turns.append(Turn(given.get(message, message), from_history))
    return turns


def _orphans_as_text(messages: list[Any]) -> Iterator[Any]:
    """A result whose call the function dropped is text. The reader of logs would restore a call."""
    called: set[str] = set()
    for raw in messages:
        fields = as_dict(raw)
        called |= {str(dig(call, "id")) for call in as_list(fields.get("tool_calls"))}
        answers = fields.get("role") == "tool" and fields.get("tool_call_id")
        if answers and str(answers) not in called:
            yield {"role": "user", "content": f"Tool result: {fields.get('content')}"}
        else:
            yield raw


def _is_system(raw: Any) -> bool:
    if isinstance(raw, dict):
        raw = [raw.get("role") or raw.get("type")]
    return isinstance(raw, list) and bool(raw) and ROLES.get(str(raw[0]).lower()) == "system"
