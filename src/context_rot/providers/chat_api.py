"""The Chat Completions format, which OpenAI began and most servers speak."""

from collections.abc import Iterable
from typing import Any

from context_rot.core.chat import Reply, Stop, Tool, Usage
from context_rot.providers.reading import count, ended, read_call, without_thinking
from context_rot.providers.spec import Json
from context_rot.providers.tools import declared
from context_rot.providers.turns import Turn, last_shared

# How chat templates, which servers run on the messages, complain about the order of roles.
ROLE_ORDER = (
    r"must alternate|system (message|role).{0,40}(beginning|first|not supported)|no user query"
    r"|unexpected role|expected last role|or more assistant messages|successive user or assistant"
)
_STOPS: dict[str, Stop] = {
    "length": "cut_off",
    "model_length": "cut_off",
    "content_filter": "refused",
    "refusal": "refused",
    "error": "error",
    "abort": "error",
    "insufficient_system_resource": "error",
}


def encode(name: str, turns: list[Turn], tools: Iterable[Tool], mark: Json | None = None) -> Json:
    """`mark` is the vendor's cache mark, to go on the last shared text."""
    messages = [_message(turn) for turn in turns]
    if mark and (index := last_shared(turns, lambda turn: turn.text.strip())) is not None:
        messages[index]["content"] = [{"type": "text", "text": turns[index].text, **mark}]
    return {"model": name, "messages": messages, **declare(tools)}


def declare(tools: Iterable[Tool]) -> Json:
    functions = [{"type": "function", "function": vars(tool)} for tool in declared(tools)]
    return {"tools": functions} if functions else {}


def _message(turn: Turn) -> Json:
    role, text, _, calls = turn
    if not calls:
        return {"role": role, "content": text}
    if role == "tool":
        return {"role": role, "tool_call_id": calls[0].id, "content": text}
    made = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in calls
    ]
    # Some chat templates fail on a null content, and none on an empty one.
    return {"role": role, "content": text, "tool_calls": made}


def decode(body: Json) -> Reply:
    choice, usage = body["choices"][0], body.get("usage")
    reason = choice.get("finish_reason")
    message = choice.get("message") or {} if reason in _STOPS else choice["message"]
    reply = Reply(
        text=without_thinking(_text(message.get("content") or message.get("refusal"))),
        calls=tuple(
            read_call(call.get("id"), call["function"]["name"], call["function"].get("arguments"))
            for call in message.get("tool_calls") or ()
        ),
        usage=_usage(usage),
        model_version=str(body.get("model") or ""),
    )
    return ended(reply, "refusal" if message.get("refusal") else reason, _STOPS)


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
