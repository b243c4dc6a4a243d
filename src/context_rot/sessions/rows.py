"""Reads one row of a log, which holds a message or an exchange, as turns."""

from typing import Any

from context_rot.config.columns import USUAL_COLUMNS, Columns
from context_rot.core.chat import Role
from context_rot.core.untyped_json import as_dict, as_list, as_str, first, unpacked
from context_rot.sessions.blocks import TOOL_INPUTS, TOOL_NAMES, calls_within, stored_content
from context_rot.sessions.bodies import find_reply, find_request
from context_rot.sessions.columns import NO_VALUE, Layout, find_column, layout_of
from context_rot.sessions.messages import CONTENT_KEYS, is_message
from context_rot.sessions.model import Json, TableRow
from context_rot.sessions.roles import folded, known_role, names_a_call
from context_rot.sessions.stored import from_python

_FLAGS = {"true": True, "t": True, "1": True, "yes": True, "y": True}
_FLAGS |= {"false": False, "f": False, "0": False, "no": False, "n": False}
_TOOL_FIELDS = ("tool_call_id", "tool_calls", "tool_name", "tool_input", "tool_output")
_MESSAGE_KEYS = {*CONTENT_KEYS, *TOOL_NAMES, *TOOL_INPUTS}


def is_row(value: Any, named: Columns) -> bool:
    """Whether the record is one message or one exchange, rather than a whole conversation."""
    if not isinstance(value, dict) or isinstance(value.get("messages"), list | dict):
        return False
    if "role" in value and ("content" in value or is_message(value)):
        return True
    layout = layout_of(tuple(value), named)
    found = find_request(value)
    if found and (found[0] is not value or not _is_answered_in_text(value, found[1], layout)):
        return False
    return bool(row_messages(value, layout, named)[0])


def row_messages(row: Json, layout: Layout, named: Columns) -> tuple[list[Any], tuple[str, ...]]:
    """The row's messages for the message reader, and the purposes of the text columns read."""
    role = _role(row, layout, named)
    if layout.has_exchange and _is_exchange(row, role, layout, named):
        # A chain's `inputs` and `outputs` are objects, even in a table.
        asked, answered = (
            unpacked(row[name]) if folded(name) in ("inputs", "outputs") else row[name]
            for name in (layout.first("user"), layout.first("assistant"))
        )
        question, *replies = exchange_messages(asked, answered)
        calls = as_list(unpacked(_field(row, layout, "tool_calls"))) or _steps(row, layout)
        if not calls and _field(row, layout, "tool_name"):  # One call, a column for each part.
            own = {key: _field(row, layout, key) for key in _TOOL_FIELDS[2:]}
            calls = [own] if own["tool_input"] or own["tool_output"] else []
        if calls := [call for call in map(_with_result, calls) if isinstance(call, dict)]:
            results = unpacked(row.get(layout.first("tool_results")))
            replies.insert(0, {"role": "assistant", "tool_calls": calls, "tool_results": results})
        return [question, *replies], ("user", "assistant")
    as_logged = not (isinstance(row, TableRow) or named.role or named.content)
    if as_logged and is_message(row) and not (role and _has_own_spelling(row, layout)):
        return [row], ()
    for column in layout.columns["content"]:
        if isinstance(held := unpacked(row[column]), dict) and is_message(held) and not role:
            return [held], ()
    if role and (layout.columns["content"] or _is_call(row, layout)):
        return [_message(row, role, layout)], ("content",)
    return ([row], ()) if as_logged and "role" in row and "content" in row else ([], ())


def exchange_messages(asked: Any, answered: Any) -> list[Any]:
    """A question and its answer as messages. Either may be text, blocks or a wrapper."""
    is_response = isinstance(unpacked(answered), dict | list)
    replies = find_reply(answered) if is_response else []
    return [
        {"role": "user", "content": _text_in(asked, "user")},
        *(replies or [{"role": "assistant", "content": _text_in(answered, "assistant")}]),
    ]


def _field(row: Json, layout: Layout, purpose: str) -> Any:
    """A tool column's value, however the export spells a list or a missing value."""
    cell = row.get(layout.first(purpose))
    if not cell or (cell in NO_VALUE and purpose != "tool_output"):
        return None
    return from_python(cell) if purpose in ("tool_calls", "tool_input") else cell


def _has_own_spelling(row: Json, layout: Layout) -> bool:
    """Whether its text or its tool is under a name that only a layout knows."""
    columns = map(layout.first, ("content", "tool_name", "tool_input", "tool_output"))
    unknown = [name for name in columns if name not in _MESSAGE_KEYS and row.get(name)]
    return bool(unknown) and all(isinstance(row[n], str) for n in layout.columns["content"])


def _steps(row: Json, layout: Layout) -> list[Any]:
    """The calls in the columns that hold no text."""
    texts = (layout.first("user"), layout.first("assistant"), layout.first("content"))
    return calls_within({name: cell for name, cell in row.items() if name not in texts})


def _with_result(step: Any) -> Any:
    """A call, from LangChain's `[action, observation]` if need be."""
    match step:
        case [dict() as action, result]:
            return {**(as_dict(action.get("kwargs")) or action), "result": result}
    return step


def _text_in(value: Any, purpose: str) -> Any:
    """The text in an object such as `{"question": ..., "user_id": ...}`; else the value."""
    if isinstance(value, dict):
        layout = layout_of(tuple(value), USUAL_COLUMNS)
        inner = value.get(layout.first(purpose) or layout.first("content"))
        if isinstance(inner, str) and purpose not in layout.rivals:
            return inner
    return stored_content(value)


def _is_answered_in_text(row: Json, listed: list[Any], layout: Layout) -> bool:
    """Whether a request is only a question and its answer, beside a model's name."""
    texts = (row.get(layout.first(purpose)) for purpose in ("user", "assistant"))
    plain = all(isinstance(text, str) and unpacked(text) is text for text in texts)
    return plain and len(listed) == 1 and listed[0] == {"role": "user", "content": row.get("input")}


def _is_exchange(row: Json, role: Role | None, layout: Layout, named: Columns) -> bool:
    asked, answered = layout.first("user"), layout.first("assistant")
    if named.role or named.content or not (row[asked] or row[answered]):
        return False
    if role is None or named.user or not layout.columns["content"]:
        return True
    # The role may be that of whoever asked, or the kind of step that answered.
    own = layout.first("content")
    both = bool(row[asked] and row[answered])
    return both and (role, own) in (("user", asked), ("user", answered), ("assistant", answered))


def _role(row: Json, layout: Layout, named: Columns) -> Role | None:
    columns = layout.columns["role"]
    who = row[columns[0]] if columns else ""
    speaker = folded(as_str(first(who, "username", "name") or who))
    if named.assistant_role and speaker:
        is_assistant = speaker == folded(named.assistant_role)
        return "assistant" if is_assistant else known_role(who) or "user"
    for purpose in ("by_user", "by_assistant") if not named.role else ():
        flag = _FLAGS.get(str(row.get(layout.first(purpose))).lower())
        if flag is not None and "role" not in row:
            return "user" if flag == (purpose == "by_user") else "assistant"
    return next(filter(None, (known_role(row[column]) for column in columns)), None)


def _is_call(row: Json, layout: Layout) -> bool:
    return any(names_a_call(row[column]) for column in layout.columns["role"])


def _message(row: Json, role: Role, layout: Layout) -> Json:
    filled = (row[column] for column in layout.columns["content"])
    content = next((value for value in filled if value not in ("", "[]", [], None)), "")
    held = as_dict(unpacked(content))
    if is_message(held) and known_role(first(held, "role", "type")) == role:
        return held
    fields = {key: _field(row, layout, key) for key in _TOOL_FIELDS}
    if role == "tool" or _is_call(row, layout):
        fields["tool_input"] = fields["tool_input"] or first(row, *TOOL_INPUTS)
        fields["tool_name"] = fields["tool_name"] or row.get(find_column(tuple(row), "name") or "")
    if role == "user" and folded(layout.first("tool_call_id")) == "callid":
        fields["tool_call_id"] = None  # A telephone call.
    if role == "tool":
        content = fields["tool_output"] or content
    elif not fields["tool_name"]:
        fields["tool_output"] = None
    if role == "assistant" and not (fields["tool_name"] or fields["tool_calls"]):
        fields["tool_calls"] = _steps(row, layout) or None
    label = "tool_call" if role == "assistant" and fields["tool_name"] else role
    filled_in = {key: value for key, value in fields.items() if value is not None}
    return {"role": label, "content": stored_content(content), **filled_in}
