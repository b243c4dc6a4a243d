"""What vendors' errors mean, as data. To teach a new code or wording, add a line.

Gateways relay other vendors' errors word for word, so one table serves every provider.
"""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "no_credit",
    "quota",
    "never_fits",
    "bad_key",
    "overflow",
    "refused",
    "model_gone",
    "busy",
    "bad_setting",
    "bad_request",
]
"""`busy` is retried. `overflow`, `refused` and `bad_request` end one request, the rest the run."""


@dataclass(frozen=True)
class KnownError:
    """An error is of this kind if all the conditions that are set hold. Patterns ignore case."""

    kind: Kind
    source: str
    code: str = ""
    """Matches the whole of one of the error's codes."""
    text: str = ""
    """Is found in the vendor's own words."""
    status: int | None = None
    host: str = ""
    """For a code that means something else elsewhere: part of the provider's name or address."""
    sent: str = ""
    """Is found in the request's settings, as JSON."""
    remedy: str = ""


_OPENAI = "openai SDK, types/responses/response_error.py"
_OPENAI_LIMITS = (
    "learn.microsoft.com/microsoft-cloud/dev/dev-proxy/concepts/openai-insufficient-quota"
)
_ANTHROPIC = "platform.claude.com/docs/en/api/errors"
_OPENROUTER = "openrouter.ai/docs/api_reference/errors-and-debugging"
_OPENROUTER_DIGEST = "second-hand: developersdigest.tech/errors/api/openrouter"
_GUARDRAILS = "openrouter.ai/docs/guides/features/guardrails/prompt-injection"
_BEDROCK = "botocore, data/bedrock-runtime"
_LITELLM = "LiteLLM, litellm_core_utils/exception_mapping_utils.py"
_LITELLM_PROXY = "LiteLLM, proxy/_types.py"
_INSPECT = "second-hand: inspect_ai, src/inspect_ai/model"
_PI = "second-hand: pi-mono, packages/ai/src/utils/overflow.ts"
_PYDANTIC_AI = "second-hand: pydantic-ai, models/google.py"
_LOGS = "second-hand: public logs"

_THINKS = (
    "This model cannot have its thinking turned off. Remove `reasoning_effort: none` or the "
    "`thinkingBudget` of 0, or use `reasoning_effort: low`."
)
_USE_RESPONSES = "Use `provider: openai` with `api: responses`, or set `reasoning_effort: none`."
_E = KnownError

# Entries with a code are tried first, then those with only text. Within each, the first wins.
KNOWN_ERRORS = (
    _E("busy", _OPENROUTER, code="in_flight_budget_exhausted|openrouter_in_flight_budget"),
    _E("no_credit", _OPENAI_LIMITS, code="insufficient_quota|credit_balance_exhausted"),
    _E("no_credit", _OPENAI_LIMITS, code=r"\w*(spend|usage)_limit_exceeded"),
    _E("no_credit", _ANTHROPIC, code="billing_error|enforced_spend_limit_reached"),
    _E("no_credit", _LITELLM_PROXY, code="budget_exceeded"),
    _E("no_credit", _OPENROUTER_DIGEST, code=r"openrouter_(\w+_budget|key_limit|credits)"),
    _E("never_fits", _LOGS, code="rate_limit_exceeded", text="request too large for"),
    _E("quota", _LOGS, code="rate_limit_exceeded", text=r"per.?day|limit:? 0\b"),
    _E("quota", _LOGS, code=r"\w*PerDay.*"),
    _E("bad_key", _LOGS, code="API_KEY_INVALID|invalid_api_key"),
    _E("bad_key", _ANTHROPIC, code="authentication_error"),
    _E("overflow", _INSPECT, code="context_length_exceeded"),
    _E("overflow", "llama.cpp's server, as run", code="exceed_context_size_error"),
    _E("overflow", _ANTHROPIC, code="request_too_large"),
    _E("refused", _LOGS, code="invalid_prompt", text="flagged|usage polic|safety"),
    _E("bad_request", _OPENROUTER_DIGEST, code="invalid_prompt", host="openrouter"),
    _E("refused", _OPENAI, code="invalid_prompt|bio_policy|misalignment_policy_violation"),
    _E("refused", _INSPECT, code="content_filter|content_policy_violation|cyber_policy"),
    _E("bad_request", "github.com/BerriAI/litellm/issues/21242", code="tool_use_failed"),
    _E("bad_request", _LOGS, code="json_validate_failed|output_parse_failed"),
    _E("model_gone", _LOGS, code="model_not_found|model_decommissioned|DeploymentNotFound"),
    _E("busy", _OPENAI_LIMITS, code="rate_limit_exceeded|slow_down"),
    _E("busy", _ANTHROPIC, code="overloaded_error"),
    _E("busy", _BEDROCK, code="ThrottlingException"),
    _E("no_credit", _LOGS, text="credit balance is too low|specified API usage limits"),
    _E("no_credit", _LOGS, text="credits are depleted|insufficient (credits|balance)"),
    _E("no_credit", "LiteLLM, exceptions.py", text="budget has been exceeded|ExceededBudget"),
    _E("no_credit", "LiteLLM, types/router.py", text="no deployments available - crossed budget"),
    _E("no_credit", _LOGS, text="(budget|key) limit exceeded", status=403),
    _E("no_credit", _LOGS, text="exceeded your current quota.{0,80}platform.openai.com"),
    _E("never_fits", _LOGS, text="request too large for"),
    _E("quota", _LOGS, text=r"per.?day|limit: 0\b", status=429),
    _E("bad_key", _LOGS, text="API key (not valid|expired)"),
    _E("overflow", _PI, text="maximum (context|prompt|model) length|exceed the configured limit"),
    _E("overflow", _PI, text="exceeds? (the )?(model's |available |max(imum)? )*context"),
    _E("overflow", _PI, text="maximum number of tokens allowed|reduce the length of the messages"),
    _E("overflow", _PI, text="(longer|greater) than the (model's )?context"),
    _E("overflow", _PI, text="too large for model with|exceeded model token limit"),
    _E("overflow", _INSPECT, text="(prompt|input) (is )?too long|too many input tokens"),
    _E("overflow", _LOGS, text="payload size exceeds|input tokens exceeded"),
    _E("overflow", _LITELLM, text="ContextWindowExceededError"),
    _E("overflow", _LOGS, text="`inputs` must have less than"),
    _E("overflow", _LITELLM, text=r"`?inputs`? tokens \+ `?max_new_tokens`? must be"),
    _E("overflow", "github.com/vllm-project/vllm/pull/36789", text=r"at least 1, got (-\d|0)"),
    _E("refused", _INSPECT, text="content (filtering|management) policy"),
    _E("refused", _LITELLM, text="ContentPolicyViolationError"),
    _E("refused", _OPENROUTER, text="input was flagged"),
    _E("refused", _GUARDRAILS, text="request blocked( by|:)|blocked by .{0,40}guardrail"),
    _E("refused", _OPENROUTER, text="blocked|guardrail", status=403, host="openrouter"),
    _E("bad_request", _LOGS, text="failed to call a function|but model (did not )?call"),
    _E("model_gone", _LOGS, text="model identifier is invalid|not a valid model|invalid model"),
    _E("model_gone", _LOGS, text=r"model\b.{0,80}(does not exist|not found|no longer available)"),
    _E("model_gone", _LOGS, text=r"model\b.{0,80}(decommissioned|retired|has been deprecated)"),
    _E("model_gone", _LOGS, text="end of its life"),
    _E("bad_setting", _LOGS, text="budget 0 is invalid|only works in thinking", remedy=_THINKS),
    _E(
        "bad_setting",
        _PYDANTIC_AI,
        text="contains an invalid argument",
        sent=r'"thinking_?budget": 0\b',
        remedy=_THINKS,
    ),
    _E(
        "bad_setting",
        "github.com/BerriAI/litellm/issues/34569",
        text="function tools with reasoning_effort",
        remedy=_USE_RESPONSES,
    ),
    _E("bad_setting", _LOGS, text="unsupported|not supported|(does not|doesn't|isn't) support"),
    _E("bad_setting", _LOGS, text="not permitted|is deprecated|invalid schema|input_schema"),
    _E("bad_setting", _LOGS, text="(unknown|unrecognized|unexpected) (parameter|name|field)"),
    _E("bad_setting", _LOGS, text="unrecognized request argument|FAILED_PRECONDITION"),
    _E("bad_setting", _LOGS, text=r"temperature|top_[pk]|max_(\w+_)?tokens"),
    _E("bad_setting", _LOGS, text="reasoning.effort|tool.choice|thinking.?(budget|level)"),
)

OVERFLOW = "|".join(e.code or e.text for e in KNOWN_ERRORS if e.kind == "overflow")
