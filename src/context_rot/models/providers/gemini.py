"""Google's Gemini API, through `generateContent`."""

from base64 import b64encode
from itertools import groupby
from urllib.parse import quote

from context_rot.config.model import Model
from context_rot.core.chat import Api, Reply, Request, Stop, Usage
from context_rot.models.providers.base import Adapter, Json, ProviderSpec, join_url
from context_rot.models.providers.params import ParamMap, apply_params, user_limit
from context_rot.models.providers.parsing import count, read_call, with_stop
from context_rot.models.providers.tools import declared, valid_arguments
from context_rot.models.providers.turns import Turn, to_turns, user_first

# Google's stand-in for the signature of a call that Gemini did not make itself.
_PLACEHOLDER_SIGNATURE = b64encode(b"skip_thought_signature_validator").decode()
_METHODS: dict[Api, str] = {
    "gemini": "generateContent",
    "gemini_embed": "embedContent",
    "gemini_batch_embed": "batchEmbedContents",
}
_PARAM_MAP = ParamMap(
    "generationConfig.maxOutputTokens",
    {
        "top_p": "generationConfig.topP",
        "top_k": "generationConfig.topK",
        "stop": "generationConfig.stopSequences",
        "reasoning_effort": "generationConfig.thinkingConfig",
        "generation_config": "generationConfig",
    },
    rest="generationConfig",
    top_level=(
        *("generationConfig", "safetySettings", "toolConfig", "serviceTier", "cachedContent"),
        *("safety_settings", "tool_config", "service_tier", "cached_content", "store", "labels"),
    ),
)
# Gemini 2 takes a budget of tokens where later models take a level.
_BUDGETS = {"none": 0, "minimal": 1024, "low": 1024, "medium": 8192, "high": 24576}
_BLOCKS = ("SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "MODEL_ARMOR")
_STOPS: dict[str, Stop] = {
    "STOP": "done",
    "MAX_TOKENS": "cut_off",
    **dict.fromkeys((*_BLOCKS, "LANGUAGE", "ESCALATION"), "refused"),
}


class Gemini(Adapter):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.url = self.url_for("gemini")
        self._params = {**model.params, "reasoning_effort": _thinking(model)}

    def url_for(self, api: Api) -> str:
        model = self.model
        base = (model.base_url or "https://generativelanguage.googleapis.com").rstrip("/")
        if not base.endswith(("/v1", "/v1beta", "/v1alpha", "/publishers/google")):
            base = join_url(base, f"/{model.api_version or 'v1beta'}")
        # An application chooses the name, which must not lead the key to another path.
        folder, _, name = model.name.rpartition("/")
        path = f"{quote(folder).replace('..', '') or 'models'}/{quote(name)}"
        return join_url(base, f"/{path}:{_METHODS[api]}")

    def headers(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key}

    def encode(self, request: Request, rejection: str) -> Json:
        body: Json = {"contents": []}
        # Results keep a turn to themselves: newer models reject one that also holds text.
        for role, turns in groupby(user_first(to_turns(request)), lambda turn: turn.role):
            parts = [part for turn in turns for part in _parts(turn)]
            if role == "system":
                body["systemInstruction"] = {"parts": parts}
            else:
                side = "model" if role == "assistant" else "user"
                body["contents"].append({"role": side, "parts": parts})
        functions = [
            {"name": t.name, "description": t.description, "parametersJsonSchema": t.parameters}
            for t in declared(request.tools)
        ]
        if functions:
            body["tools"] = [{"functionDeclarations": functions}]
        return apply_params(
            body, self._params, _PARAM_MAP, user_limit(self.model), request.output_limit
        )

    def decode(self, body: Json) -> Reply:
        return decode(body)


def decode(body: Json) -> Reply:
    blocked = (body.get("promptFeedback") or {}).get("blockReason")
    candidate = {} if blocked else body["candidates"][0]
    parts = (candidate.get("content") or {}).get("parts") or ()
    calls = [part["functionCall"] for part in parts if part.get("functionCall")]
    usage = body.get("usageMetadata")
    thoughts = count(usage, "thoughtsTokenCount")
    reply = Reply(
        text="".join(part.get("text") or "" for part in parts if not part.get("thought")),
        calls=tuple(read_call(c.get("id"), c["name"], c.get("args")) for c in calls),
        usage=Usage(
            input=count(usage, "promptTokenCount"),
            output=count(usage, "candidatesTokenCount") + thoughts,
            cached=count(usage, "cachedContentTokenCount"),
            reasoning=thoughts,
        ),
        model_version=str(body.get("modelVersion") or ""),
    )
    if blocked:
        return with_stop(reply, blocked, {blocked: "refused"})
    # Every other reason in Google's long list is a failure of some kind.
    reason = candidate.get("finishReason") or ("STOP" if parts else "no content")
    return with_stop(reply, reason, {reason: "error", **_STOPS})


def _parts(turn: Turn) -> list[Json]:
    role, text, _, calls = turn
    if role == "tool":
        return [{"functionResponse": {"name": calls[0].name, "response": {"output": text}}}]
    parts: list[Json] = [{"text": text}] if text else []
    for call in calls:
        part: Json = {
            "functionCall": {"name": call.name, "args": valid_arguments(call.arguments)[1]}
        }
        if call is calls[0]:
            part["thoughtSignature"] = _PLACEHOLDER_SIGNATURE
        parts.append(part)
    return parts


def _thinking(model: Model) -> Json | None:
    effort = model.params.get("reasoning_effort")
    if effort is None:
        return None
    level = str(effort).lower()
    if level == "none" or ("gemini-2" in model.name and level in _BUDGETS):
        return {"thinkingBudget": _BUDGETS[level]}
    return {"thinkingLevel": level.upper()}


SPEC = ProviderSpec(Gemini, "GEMINI_API_KEY", "google", serves=tuple(_METHODS))
