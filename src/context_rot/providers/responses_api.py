"""OpenAI's Responses format, which Azure also serves."""

from collections.abc import Iterable

from context_rot.core.chat import Reply, Stop, Tool, Usage
from context_rot.providers.reading import count, ended, read_call
from context_rot.providers.spec import Json
from context_rot.providers.tools import declared
from context_rot.providers.turns import Turn, last_shared

_STOPS: dict[str, Stop] = {
    "max_output_tokens": "cut_off",
    "content_filter": "refused",
    "refusal": "refused",
    **dict.fromkeys(("incomplete", "failed", "cancelled", "queued", "in_progress"), "error"),
}


def encode(name: str, turns: list[Turn], tools: Iterable[Tool], mark: Json | None = None) -> Json:
    # Only input text can carry a cache mark, so an assistant's turn cannot.
    marked = last_shared(turns, lambda turn: turn.role != "assistant") if mark else None
    items: list[Json] = []
    for index, (role, text, _, calls) in enumerate(turns):
        content: object = text
        if mark and index == marked:
            content = [{"type": "input_text", "text": text, **mark}]
        if role == "tool":
            items.append(
                {"type": "function_call_output", "call_id": calls[0].id, "output": content}
            )
            continue
        if text:
            items.append({"role": role, "content": content})
        for c in calls:
            items.append(
                {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
            )
    # Strict schemas are the default here, and would reject most tools as teams write them.
    functions = [{"type": "function", **vars(tool), "strict": False} for tool in declared(tools)]
    body = {"model": name, "input": items, "store": False}
    return {**body, "tools": functions} if functions else body


def decode(body: Json) -> Reply:
    items, usage = body["output"], body.get("usage")
    messages = [item["content"] for item in items if item["type"] == "message"]
    texts = ["".join(p.get("text") or p.get("refusal") or "" for p in parts) for parts in messages]
    reply = Reply(
        text="\n\n".join(filter(None, texts)),
        calls=tuple(
            read_call(item.get("call_id"), item["name"], item.get("arguments"))
            for item in items
            if item["type"] == "function_call"
        ),
        usage=Usage(
            input=count(usage, "input_tokens"),
            output=count(usage, "output_tokens"),
            cached=count(usage, "input_tokens_details", "cached_tokens"),
            cache_write=count(usage, "input_tokens_details", "cache_write_tokens"),
            reasoning=count(usage, "output_tokens_details", "reasoning_tokens"),
        ),
        model_version=str(body.get("model") or ""),
    )
    if any(part.get("type") == "refusal" for parts in messages for part in parts):
        return ended(reply, "refusal", _STOPS)
    reason = (body.get("incomplete_details") or {}).get("reason")
    return ended(reply, reason if reason in _STOPS else body.get("status"), _STOPS)
