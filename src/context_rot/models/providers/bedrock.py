"""Amazon Bedrock's Converse API, with an API key."""

import re
from urllib.parse import quote

from context_rot.config.model import Model
from context_rot.core.chat import Reply, Request, Stop, Tool, Usage
from context_rot.models.providers import anthropic
from context_rot.models.providers.base import Adapter, Json, ProviderSpec, join_url
from context_rot.models.providers.params import ParamMap, apply_params, unsupported, user_limit
from context_rot.models.providers.parsing import count, read_call, with_stop
from context_rot.models.providers.tools import declared, valid_arguments
from context_rot.models.providers.turns import (
    NO_RESULT,
    Turn,
    answer_results,
    by_role,
    last_shared,
    to_turns,
    user_first,
    without_tools,
)

_PARAM_MAP = ParamMap(
    "inferenceConfig.maxTokens",
    {
        "temperature": "inferenceConfig.temperature",
        "top_p": "inferenceConfig.topP",
        "stop": "inferenceConfig.stopSequences",
        "reasoning_effort": "outputConfig.effort",
    },
    rest="additionalModelRequestFields",
    top_level=(
        *("inferenceConfig", "additionalModelRequestFields", "guardrailConfig", "outputConfig"),
        *("performanceConfig", "requestMetadata", "serviceTier", "toolConfig", "projectIdentifier"),
    ),
)
_STOPS: dict[str, Stop] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "guardrail_intervened": "refused",
    "content_filtered": "refused",
    "refusal": "refused",
    "malformed_tool_use": "error",
    "malformed_model_output": "error",
}


class Bedrock(Adapter):
    fallback_pattern = "cachePoint|prompt caching"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        base = model.base_url or f"https://bedrock-runtime.{model.region}.amazonaws.com"
        self.url = join_url(base, f"/model/{quote(model.name, safe='')}/converse")
        self._claude = "claude" in model.name
        # A profile's ARN hides the family, so it is offered a cache mark and may turn it down.
        self._caches = self._claude or "nova" in model.name or model.name.startswith("arn:")

    def encode(self, request: Request, rejection: str) -> Json:
        # Tool blocks need declared tools, and Converse has no way to forbid calling those.
        turns = user_first(to_turns(request) if request.tools else without_tools(request))
        if not self._claude:
            turns = answer_results(turns)
        blocks = [_blocks(turn) for turn in turns]
        index = last_shared(turns, lambda turn: self._claude or not turn.calls)
        if index is not None and self._caches and not rejection:
            blocks[index].append({"cachePoint": {"type": "default"}})
        messages = [{"role": role, "content": content} for role, content in by_role(turns, blocks)]
        body: Json = {"messages": messages}
        if messages[0]["role"] == "system":
            body["system"] = messages.pop(0)["content"]
        if request.tools:
            body["toolConfig"] = {"tools": [_tool(tool) for tool in declared(request.tools)]}
        return apply_params(
            body, self.model.params, _PARAM_MAP, _limit(self.model), request.output_limit
        )

    def decode(self, body: Json) -> Reply:
        blocks, usage = body["output"]["message"]["content"], body.get("usage")
        calls = [block["toolUse"] for block in blocks if block.get("toolUse")]
        cached = count(usage, "cacheReadInputTokens")
        written = count(usage, "cacheWriteInputTokens")
        reply = Reply(
            text="".join(block.get("text") or "" for block in blocks),
            calls=tuple(read_call(c.get("toolUseId"), c["name"], c.get("input")) for c in calls),
            usage=Usage(
                input=count(usage, "inputTokens") + cached + written,
                output=count(usage, "outputTokens"),
                cached=cached,
                cache_write=written,
            ),
        )
        return with_stop(reply, body.get("stopReason"), _STOPS)


def _blocks(turn: Turn) -> list[Json]:
    role, text, _, calls = turn
    if role == "tool":
        content = [{"text": text if text.strip() else NO_RESULT}]
        return [{"toolResult": {"toolUseId": calls[0].id, "content": content}}]
    blocks: list[Json] = [{"text": text}] if text else []
    for call in calls:
        arguments = valid_arguments(call.arguments)[1]
        blocks.append({"toolUse": {"toolUseId": call.id, "name": call.name, "input": arguments}})
    return blocks


def _tool(tool: Tool) -> Json:
    described = {"description": tool.description} if tool.description else {}
    return {"toolSpec": {"name": tool.name, **described, "inputSchema": {"json": tool.parameters}}}


def _limit(model: Model) -> int | None:
    """The output limit to send.

    Bedrock's own default for Claude, 4,096 with thinking included, cuts answers off.
    """
    writes_more = re.search(r"claude-(?!3-(haiku|sonnet|opus)|v\d|instant)", model.name)
    return anthropic.limit(model) if writes_more else user_limit(model)


def _problem(model: Model) -> str | None:
    # The region becomes part of the host that receives the key.
    if not model.base_url and not re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+", model.region or ""):
        return "`bedrock` needs an AWS region. Add one, such as `region: us-east-1`."
    return unsupported(model, "Bedrock", "seed")


SPEC = ProviderSpec(Bedrock, "AWS_BEARER_TOKEN_BEDROCK", "aws", limit=_limit, problem=_problem)
