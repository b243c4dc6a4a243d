"""Anthropic's Messages API."""

from context_rot.config.model import Model
from context_rot.core.chat import Reply, Request, Stop, Tool, Usage
from context_rot.models.providers.base import Adapter, Json, ProviderSpec, join_url
from context_rot.models.providers.params import ParamMap, apply_params, unsupported, user_limit
from context_rot.models.providers.parsing import count, read_call, with_stop
from context_rot.models.providers.tools import declared, valid_arguments
from context_rot.models.providers.turns import Turn, by_role, last_shared, to_turns, user_first

# The later version rejects `temperature` even for the models that honour it.
_VERSION = "2023-06-01"
# A limit is required, and thinking, which newer models do unasked, counts against it.
_DEFAULT_LIMIT = 8192
PARAM_MAP = ParamMap(
    "max_tokens", {"stop": "stop_sequences", "reasoning_effort": "output_config.effort"}
)
_STOPS: dict[str, Stop] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
    "pause_turn": "error",
    "schema_enforcement_failed": "error",
}


class Anthropic(Adapter):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        base = (model.base_url or "https://api.anthropic.com").rstrip("/").removesuffix("/v1")
        self.url = join_url(base, "/v1/messages")

    def headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key, "anthropic-version": self.model.api_version or _VERSION}

    def encode(self, request: Request, rejection: str) -> Json:
        turns = user_first(to_turns(request))
        blocks = [_blocks(turn) for turn in turns]
        if (index := last_shared(turns)) is not None:
            blocks[index][-1]["cache_control"] = {"type": "ephemeral"}
        messages = [{"role": role, "content": content} for role, content in by_role(turns, blocks)]
        body: Json = {"model": self.model.name, **_tools(request, turns)}
        if messages[0]["role"] == "system":
            body["system"] = messages.pop(0)["content"]
        body["messages"] = messages
        return apply_params(
            body, self.model.params, PARAM_MAP, limit(self.model), request.output_limit
        )

    def decode(self, body: Json) -> Reply:
        return decode(body)


def decode(body: Json) -> Reply:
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
    return with_stop(reply, body.get("stop_reason"), _STOPS)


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
    """The request's tool declarations.

    Tools that only the history knows are declared, to make it valid, but cannot be called.
    """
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


def limit(model: Model) -> int:
    # On Bedrock the settings may be one level down.
    settings = model.params.get("additionalModelRequestFields") or model.params
    return user_limit(model) or _DEFAULT_LIMIT + count(settings, "thinking", "budget_tokens")


SPEC = ProviderSpec(
    Anthropic,
    "ANTHROPIC_API_KEY",
    "anthropic",
    limit=limit,
    problem=lambda model: unsupported(model, "Anthropic", "seed"),
    serves=("anthropic",),
)
