"""What a server's complaint means: try again, stop the run, or one request's own outcome.

Gateways relay other vendors' errors word for word, so one table serves every provider.
"""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from context_rot.core.chat import Reply, Request
from context_rot.core.errors import MeasureError, ModelGoneError, TransientError

OVERFLOW = (
    r"context_length_exceeded|exceed_context_size|maximum (context|prompt|model) length"
    r"|exceeds? (the )?(model's |available |max(imum)? )*context|exceed the configured limit"
    r"|(prompt|input) (is )?too long|too many input tokens|maximum number of tokens allowed"
    r"|(longer|greater) than the (model's )?context|reduce the length of the messages"
    r"|request_too_large|payload size exceeds|too large for model with|exceeded model token limit"
)
_REFUSED = (
    r"content_filter|content_policy_violation|invalid_prompt|cyber_policy"
    r"|content (filtering|management) policy|input was flagged"
)
_NO_CREDIT = (
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)"
    r"|billing_error|credit balance is too low|specified API usage limits|credits are depleted"
    r"|insufficient (credits|balance)"
)
_DAILY_QUOTA = r"per.?day|limit: 0\b"
_TOKEN_QUOTA = re.compile(r'InputTokens\w*PerMinute[^"]*".{0,300}?"quotaValue": "?(\d{1,12})')
_BAD_KEY = r"API_KEY_INVALID|API key (not valid|expired)|invalid_api_key|authentication_error"
_GONE = (
    r"model_not_found|model_decommissioned|DeploymentNotFound|model identifier is invalid"
    r"|not a valid model|invalid model|end of its life"
    r"|model\b.{0,80}(does not exist|not found|decommissioned|retired|no longer available)"
    r"|model\b.{0,80}has been deprecated"
)
_BAD_SETTING = (
    r"unsupported|not supported|(does not|doesn't|isn't) support|not permitted|is deprecated"
    r"|(unknown|unrecognized|unexpected) (parameter|name|field|request argument)"
    r"|temperature|top_[pk]|max_(\w+_)?tokens|reasoning.effort|tool.choice|FAILED_PRECONDITION"
    r"|invalid schema|input_schema"
)
_BUSY = r"rate.?limit|overloaded|slow_down|throttl|RESOURCE_EXHAUSTED"
_LONGEST_QUOTE = 400


@dataclass(frozen=True)
class Complaint:
    status: int
    """From the body, when the error came inside a success."""
    message: str
    evidence: str
    """The message with its codes and details, for matching only."""
    headers: Mapping[str, str]
    after_success: bool

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.evidence, re.I) is not None


def find_complaint(
    status: int, headers: Mapping[str, str], text: str, body: Any
) -> Complaint | None:
    """The error in a response, if it holds one. `body` is `text` parsed, or None."""
    error = _error_in(body[0] if isinstance(body, list) and body else body)
    success = 200 <= status < 300
    if success and not error:
        return None
    error = error or body
    evidence = json.dumps(error) if error else text
    if success:
        code = str(error.get("code")) if isinstance(error, dict) else ""
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else status
    return Complaint(status, _message_of(error) or evidence, evidence[:20_000], headers, success)


def _error_in(body: Any) -> Any:
    if not isinstance(body, dict):
        return None
    if body.get("object") == "error":
        return body
    choices = body.get("choices")
    return body.get("error") or (isinstance(choices, list) and choices and _error_in(choices[0]))


def _message_of(error: Any) -> str:
    if not isinstance(error, dict):
        return error if isinstance(error, str) else ""
    # OpenRouter's own message says only that the vendor behind it failed.
    relayed = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
    texts = (error.get("message"), error.get("Message"), error.get("detail"), relayed)
    return " ".join(text for text in texts if isinstance(text, str))


def quote(text: str) -> str:
    """One short printable line. Scrub first: half a secret would no longer be recognised."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[:5_000]).split())
    return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "…"


def judge(
    complaint: Complaint, request: Request, told: str, key_env: str | None
) -> Reply | Exception:
    """`told` is the complaint as the user may see it: who said what, with no secret."""
    status = complaint.status
    if remedy := _account_remedy(complaint, request, key_env):
        return MeasureError(f"{told} {remedy}")
    if status != 429 and (status == 413 or complaint.says(OVERFLOW)):
        return Reply(stop="overflow", detail=told)
    if status != 429 and status < 500 and complaint.says(_REFUSED):
        return Reply(stop="refused", detail=told)
    if status in (404, 410) or (status < 429 and complaint.says(_GONE)):
        return ModelGoneError(f"{told} Check the model's `name`, and its `base_url` if it has one.")
    if _may_pass(complaint):
        return TransientError(
            told,
            wait=_wait(complaint),
            throttled=status in (429, 503, 529) or complaint.says(_BUSY),
            maybe_billed=complaint.after_success or status in (408, 504, 524),
        )
    if remedy := _settings_remedy(complaint):
        return MeasureError(f"{told} {remedy}")
    return Reply(stop="error", detail=told)


def _account_remedy(complaint: Complaint, request: Request, key_env: str | None) -> str | None:
    status = complaint.status
    if status == 402 or complaint.says(_NO_CREDIT):
        return "Add credit to the account, or raise its spending limit."
    if _never_fits(complaint, request):
        return (
            "One request is more than the account's rate limit allows, so waiting cannot help. "
            "Use shorter `lengths` or a lower `params.max_tokens`, or have the limit raised."
        )
    if status == 429 and complaint.says(_DAILY_QUOTA):
        return "The account's quota is used up. Have it raised, or run again when it resets."
    denied = status == 403 and not complaint.says(f"{_REFUSED}|{_GONE}")
    if status == 401 or denied or complaint.says(_BAD_KEY):
        if key_env is None:
            return "No key was sent. Name the variable that holds one in `api_key_env`."
        return f"Check that {key_env} holds a valid key with access to this model."
    return None


def _never_fits(complaint: Complaint, request: Request) -> bool:
    """OpenAI says so. Gemini only names the quota, and text runs under five characters a token."""
    if quota := _TOKEN_QUOTA.search(complaint.evidence):
        return sum(len(message.content) for message in request.messages) > 5 * int(quota[1])
    return complaint.says("request too large for")


def _may_pass(complaint: Complaint) -> bool:
    advice = complaint.headers.get("x-should-retry")
    if advice in ("true", "false"):
        return advice == "true"
    status = complaint.status
    return (
        status < 300
        or status in (408, 409, 424, 425, 429, 499)
        or (status >= 500 and status != 501)
    )


def _settings_remedy(complaint: Complaint) -> str | None:
    if complaint.status < 400:
        return "Redirects are not followed, since they could carry the key away. Fix `base_url`."
    if complaint.status in (405, 501):
        return "Check that `base_url` is the address of this provider's API."
    if complaint.status == 407:
        return "Put the proxy's login in its URL, in HTTPS_PROXY or HTTP_PROXY."
    if complaint.says("function tools with reasoning_effort"):
        return "Use `provider: openai` with `api: responses`, or set `reasoning_effort: none`."
    if complaint.says(_BAD_SETTING):
        return "Change or remove that setting, under the model's `params` or the suite's `tools`."
    return None


def _wait(complaint: Complaint) -> float | None:
    """Seconds to wait, from the most exact hint that the server gave."""
    after = complaint.headers.get("retry-after", "")
    in_body = re.search(
        r'(?:"retryDelay": "|(?:try again|retry) (?:in|after) )(?:(\d+)m(?=\d))?([\d.]+) ?(ms|s)',
        complaint.evidence,
    )
    hints = [
        _number(complaint.headers.get("retry-after-ms", "")) / 1000,
        _number(after),
        _until(after),
    ]
    if in_body:
        scale = 1000 if in_body[3] == "ms" else 1
        hints.append(60 * float(in_body[1] or 0) + _number(in_body[2]) / scale)
    return next((max(hint, 0.0) for hint in hints if math.isfinite(hint)), None)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _until(date: str) -> float:
    from email.utils import mktime_tz, parsedate_tz

    try:
        parsed = parsedate_tz(date)
        return mktime_tz(parsed) - time.time() if parsed else math.nan
    except (ValueError, OverflowError):
        return math.nan
