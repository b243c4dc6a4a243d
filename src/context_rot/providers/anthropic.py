"""Anthropic's Messages API."""

from context_rot.core.chat import Reply, Request, Stop, Tool, Usage
from context_rot.core.settings import Model
from context_rot.providers.params import Spelling, lacking, lowest_limit, spell, written_limit
from context_rot.providers.reading import count, ended, read_call
from context_rot.providers.spec import Json, Spec, Wire, join_url
from context_rot.providers.tools import declared, valid_arguments
from context_rot.providers.turns import Turn, by_side, last_shared, paired, user_led

# The later version rejects `temperature` even for the models that honour it.
_VERSION = "2023-06-01"
# A limit is required, and thinking, which newer models do unasked, counts against it.
_DEFAULT_LIMIT = 8192
_SPELLING = Spelling(
    "max_tokens", {"stop": "stop_sequences", "reasoning_effort": "output_config.effort"}
)
_STOPS: dict[str, Stop] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
    "pause_turn": "error",
    "schema_enforcement_failed": "error",
}


class Anthropic(Wire):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        base = (model.base_url or "https://api.anthropic.com").rstrip("/").removesuffix("/v1")
        self.url = join_url(base, "/v1/messages")

    def headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key, "anthropic-version": self.model.api_version or _VERSION}

    def encode(self, request: Request, rejection: str) -> Json:
        turns = user_led(paired(request))
        blocks = [_blocks(turn) for turn in turns]
        if (index := last_shared(turns)) is not None:
            blocks[index][-1]["cache_control"] = {"type": "ephemeral"}
        messages = [{"role": role, "content": content} for role, content in by_side(turns, blocks)]
        body: Json = {"model": self.model.name, **_tools(request, turns)}
        if messages[0]["role"] == "system":
            body["system"] = messages.pop(0)["content"]
        body["messages"] = messages
        return spell(body, self.model.params, _SPELLING, lowest_limit(_limit(self.model), request))

    def decode(self, body: Json) -> Reply:
        blocks, usage = body["content"], body.get("usage")
        cached = count(usage, "cache_read_input_tokens")
        written = count(usage, "cache_creation_input_tokens")
        reply = Reply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            calls=tuple(
                read_call(block.get("id"), block["name"], block.get("input"))
                for block in blocks
                if block["type"] == "tool_use"
            ),
            usage=Usage(
                input=count(usage, "input_tokens") + cached + written,
                output=count(usage, "output_tokens"),
                cached=cached,
                cache_write=written,
                reasoning=count(usage, "output_tokens_details", "thinking_tokens"),
            ),
            model_version=str(body.get("model") or ""),
        )
        return ended(reply, body.get("stop_reason"), _STOPS)


def _blocks(turn: Turn) -> list[Json]:
    role, text, _, calls = turn
    if role == "tool":
        result = {"type": "tool_result", "tool_use_id": calls[0].id}
        return [{**result, "content": text} if text.strip() else result]
    blocks: list[Json] = [{"type": "text", "text": text}] if text else []
    for call in calls:
        arguments = valid_arguments(call.arguments)[1]
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments})
    return blocks


def _tools(request: Request, turns: list[Turn]) -> Json:
    """Tools that only the history knows are declared, to make it valid, but cannot be called."""
    tools = request.tools or [Tool(n) for n in sorted({c.name for t in turns for c in t.calls})]
    listed = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in declared(tools)
    ]
    if not listed:
        return {}
    return (
        {"tools": listed} if request.tools else {"tools": listed, "tool_choice": {"type": "none"}}
    )


def _limit(model: Model) -> int:
    return written_limit(model) or _DEFAULT_LIMIT + count(
        dict(model.params), "thinking", "budget_tokens"
    )


SPEC = Spec(
    Anthropic,
    "ANTHROPIC_API_KEY",
    "anthropic",
    limit=_limit,
    problem=lambda model: lacking(model, "Anthropic", "seed"),
)
