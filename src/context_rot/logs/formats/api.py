"""Transcripts and request logs in the shape of a model API: OpenAI's two, Anthropic's, Gemini's.

They have one reader, since a gateway's log mixes them. The names only tell users what was found.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from context_rot.core.loose import as_dict, as_list, as_str, dig, first, unpacked
from context_rot.logs.bodies import RESPONSES, Call, find_request, read_model_call
from context_rot.logs.fold import fold
from context_rot.logs.messages import is_item, is_message, read_messages
from context_rot.logs.model import Draft, Format, Json, Record, Tally, Turn

_SESSION = ("conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "chat_id")
_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "server_tool_use", "thinking", "image")
_PLACEHOLDER = re.compile(r"\{\{\s*[\w.]+[^{}]{0,80}\}\}|\{%|\A\{\w+\}\Z")


def read(records: Iterable[Record], tally: Tally) -> list[Draft]:
    return fold(_calls(records, tally), tally)


def is_prompt(drafts: list[Draft]) -> bool:
    """Chat-shaped prompt files have no reply, or are one conversation with blanks to fill."""
    turns = [turn for draft in drafts for turn in draft.turns]
    if not any(turn.role == "assistant" for turn in turns):
        return True
    ends = [turn for turn in turns if turn.role == "system"] + turns[-1:]
    asked = (turn.text for turn in ends if turn.role in ("system", "user"))
    return len(drafts) == 1 and any(map(_PLACEHOLDER.search, asked))


def _calls(records: Iterable[Record], tally: Tally) -> Iterator[Call]:
    loose: dict[str, Call] = {}
    chains = _Chains()
    for value, line in _unbundled(records):
        response = _response(value)
        if _is_loose(value):
            session = _session(value)
            call = loose.setdefault(session, Call([], [], line, session=session, is_request=False))
            call.sent.extend(read_messages([value], line, tally))
        elif found := read_model_call(value, response, line, tally):
            body = (find_request(value) or ({}, []))[0]
            call = replace(
                found,
                title=as_str(first(value, "title", "name")),
                session=_session(value) or _session(body),
                is_request=bool(response) or "model" in body,
            )
            if not chains.holds_back(call, body, as_dict(unpacked(response))):
                yield call
        elif "record_type" not in as_dict(value):  # Early Codex logs mark their state so.
            tally.warn(line, "skipped a record that holds no messages")
    yield from loose.values()
    yield from chains.joined(tally)


class _Chains:
    """Responses API calls that name the previous response in place of repeating it."""

    def __init__(self) -> None:
        self._calls: dict[str, tuple[str, Call]] = {}

    def holds_back(self, call: Call, body: Json, response: Json) -> bool:
        previous = as_str(body.get("previous_response_id"))
        own = as_str(response.get("id")) if "output" in response else ""
        if own or previous:
            self._calls[own or f"#{len(self._calls)}"] = (previous, call)
        return bool(previous)

    def joined(self, tally: Tally) -> Iterator[Call]:
        continued = {previous for previous, _ in self._calls.values()}
        for own, (previous, last) in self._calls.items():
            if own in continued or not previous:
                continue
            chain = {own: last}
            while previous in self._calls and previous not in chain:
                key = previous
                previous, chain[key] = self._calls[key]
            if previous:
                tally.warn(last.line, "a request continues a response that is not in this file")
            turns: list[Turn] = [turn for turn in last.sent if turn.role == "system"]
            for call in reversed(chain.values()):
                turns += [turn for turn in (*call.sent, *call.reply) if turn.role != "system"]
            yield replace(last, sent=turns, reply=[])


def _is_loose(value: Any) -> bool:
    """Whether the record is one message of a list, or of a file with a message on each line."""
    if not isinstance(value, dict) or "messages" in value:
        return False
    return is_message(value) or ("role" in value and "content" in value)


def _session(value: Any) -> str:
    return as_str(first(value, *_SESSION) or first(dig(value, "metadata"), *_SESSION))


def _response(value: Any) -> Any:
    if "choices" in as_dict(value) or "candidates" in as_dict(value):
        return value
    return first(value, *(key for key in RESPONSES if key not in ("body", "result")))


def _unbundled(records: Iterable[Record]) -> Iterator[Record]:
    for value, line in records:
        yield from (Record(member, line) for member in _members(value))


def _members(value: Any) -> list[Any]:
    """Opens `{"conversations": [...]}`, `{"id": [...], ...}` and the like."""
    if _is_loose(value) or find_request(value):
        return [value]
    children = list(value.values()) if isinstance(value, dict) else [value]
    if whole := [child for child in children if find_request(child)]:
        return whole
    lists = (child for child in children if any(map(find_request, as_list(child)[:3])))
    return next(lists, [value])


def _matcher(shows: Callable[[Json, Json], bool]) -> Callable[[Any], bool]:
    """Matches a record with a message for which `shows(body, message)` holds."""

    def matches(value: Any) -> bool:
        value = _members(value)[0]
        body, listed = find_request(value) or ({}, [value] if _is_loose(value) else [])
        return any(shows(body, as_dict(raw)) for raw in listed if is_message(raw) or body)

    return matches


def _shows_anthropic(body: Json, raw: Json) -> bool:
    kinds = (dig(block, "type") for block in as_list(raw.get("content")))
    return "system" in body or any(kind in _ANTHROPIC_BLOCKS for kind in kinds)


def _shows_responses(body: Json, raw: Json) -> bool:
    return is_item(raw) or raw.get("type") == "message" or ("input" in body and "model" in body)


OPENAI_RESPONSES = Format("OpenAI Responses", _matcher(_shows_responses), read)
ANTHROPIC = Format("Anthropic", _matcher(_shows_anthropic), read)
GEMINI = Format("Gemini", _matcher(lambda body, raw: "contents" in body or "parts" in raw), read)
OPENAI_CHAT = Format("OpenAI chat", _matcher(lambda body, raw: True), read)
