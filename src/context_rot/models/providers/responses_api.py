"""OpenAI's Responses format, which Azure also serves."""

from collections.abc import Iterable

from context_rot.core.chat import Reply, Stop, Tool, Usage
from context_rot.models.providers.base import Json
from context_rot.models.providers.params import ParamMap
from context_rot.models.providers.parsing import count, read_call, with_stop
from context_rot.models.providers.tools import declared
from context_rot.models.providers.turns import Turn, last_shared

PARAM_MAP = ParamMap(
    "max_output_tokens", {"reasoning_effort": "reasoning.effort", "verbosity": "text.verbosity"}
)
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
    said = [item for item in items if item["type"] == "message"]
    # Commentary is the model thinking aloud on its way to the answer.
    final = [item for item in said if item.get("phase") == "final_answer"]
    messages = [item["content"] for item in final or said]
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
        return with_stop(reply, "refusal", _STOPS)
    reason = (body.get("incomplete_details") or {}).get("reason")
    return with_stop(reply, reason if reason in _STOPS else body.get("status"), _STOPS)
