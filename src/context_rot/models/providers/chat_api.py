"""The Chat Completions format, which OpenAI began and most servers speak."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from context_rot.core.chat import Reply, Stop, Tool, Usage
from context_rot.core.untyped_json import dig
from context_rot.models.providers.base import Json
from context_rot.models.providers.parsing import count, read_call, with_stop
from context_rot.models.providers.tools import declared
from context_rot.models.providers.turns import Turn, last_shared

# How chat templates, which servers run on the messages, complain about the order of roles.
ROLE_ORDER = (
    r"must alternate|system (message|role).{0,40}(beginning|first|not supported)|no user query"
    r"|unexpected role|expected last role|or more assistant messages|successive user or assistant"
)
_SIGNATURE = "thought.?signature"
MISSING_REASONING = f"reasoning_content|{_SIGNATURE}"
_STOPS: dict[str, Stop] = {
    "length": "cut_off",
    "model_length": "cut_off",
    "content_filter": "refused",
    "refusal": "refused",
    "error": "error",
    "abort": "error",
    "insufficient_system_resource": "error",
    "network_error": "error",
}
# Gateways rename these to `stop`, and keep the vendor's own reason beside it.
_NATIVE_STOPS: dict[str, Stop] = {
    **{reason: stop for reason, stop in _STOPS.items() if stop == "error"},
    **dict.fromkeys(("malformed_function_call", "malformed_response", "other"), "error"),
    **dict.fromkeys(("unexpected_tool_call", "too_many_tool_calls"), "error"),
    **dict.fromkeys(("missing_thought_signature", "finish_reason_unspecified"), "error"),
    **dict.fromkeys(("malformed_tool_use", "malformed_model_output"), "error"),
    **dict.fromkeys(("safety", "recitation", "prohibited_content", "refusal"), "refused"),
}


def encode(name: str, turns: list[Turn], tools: Iterable[Tool], mark: Json | None = None) -> Json:
    """A request's body. `mark` is the vendor's cache mark, to go on the last shared text."""
    messages = [_message(turn) for turn in turns]
    if mark and (index := last_shared(turns, lambda turn: turn.text.strip())) is not None:
        messages[index]["content"] = [{"type": "text", "text": turns[index].text, **mark}]
    return {"model": name, "messages": messages, **declare(tools)}


def add_placeholders(body: Json, rejection: str) -> Json:
    """Fill in the reasoning that a server wants back with each tool call, if it asked for it.

    DeepSeek and Gemini do. A recorded history holds none of theirs.
    """
    for message in body["messages"] if rejection else ():
        if message["role"] == "assistant" and "reasoning_content" in rejection:
            message["reasoning_content"] = " "  # some servers take an empty one for missing
        if message.get("tool_calls") and re.search(_SIGNATURE, rejection, re.I):
            signature = {"google": {"thought_signature": "skip_thought_signature_validator"}}
            message["tool_calls"][0]["extra_content"] = signature
    return body


def declare(tools: Iterable[Tool]) -> Json:
    functions = [{"type": "function", "function": vars(tool)} for tool in declared(tools)]
    return {"tools": functions} if functions else {}


def _message(turn: Turn) -> Json:
    role, text, _, calls = turn
    if not calls:
        return {"role": role, "content": text}
    if role == "tool":
        return {"role": role, "tool_call_id": calls[0].id, "content": text}
    made = [call.as_chat_json() for call in calls]
    # Some chat templates fail on a null content, and none on an empty one.
    return {"role": role, "content": text, "tool_calls": made}


def decode(body: Json) -> Reply:
    choice, usage = body["choices"][0], body.get("usage")
    reason = choice.get("finish_reason")
    message = choice.get("message") or {} if reason in _STOPS else choice["message"]
    reply = Reply(
        text=_text(message.get("content") or message.get("refusal")),
        calls=tuple(
            read_call(call.get("id"), call["function"]["name"], call["function"].get("arguments"))
            for call in message.get("tool_calls") or ()
        ),
        usage=_usage(usage),
        model_version=str(body.get("model") or ""),
    )
    native = choice.get("native_finish_reason") or dig(
        choice, "provider_specific_fields", "native_finish_reason"
    )
    if message.get("refusal"):
        reason = "refusal"
    elif reason not in _STOPS and (stop := _NATIVE_STOPS.get(str(native).lower())):
        return with_stop(reply, native, {native: stop})
    elif not (reason or reply.text or reply.calls):
        return replace(reply, stop="error", detail="The reply is empty, with no reason for ending.")
    return with_stop(reply, reason, _STOPS)


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part.get("type") == "text")


def _usage(usage: Any) -> Usage:
    read, output = count(usage, "prompt_tokens"), count(usage, "completion_tokens")
    cached = count(usage, "prompt_tokens_details", "cached_tokens")
    return Usage(
        input=read,
        # Some servers leave reasoning out of the completion's count, though not out of the total.
        output=max(output, count(usage, "total_tokens") - read) if read else output,
        cached=cached or count(usage, "prompt_cache_hit_tokens"),
        cache_write=count(usage, "prompt_tokens_details", "cache_write_tokens"),
        reasoning=count(usage, "completion_tokens_details", "reasoning_tokens"),
    )
