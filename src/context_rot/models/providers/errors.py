"""Classifies an API error: retry, stop the run, or the outcome of this request alone.

The status limits what an error can mean, a known code decides next, and its words come last.
"""

import json
import re
from dataclasses import dataclass
from functools import cached_property

from context_rot.config.model import Model
from context_rot.core.chat import Reply, Request
from context_rot.core.errors import MeasureError, ModelGoneError, TransientError
from context_rot.core.tokens import estimate_tokens
from context_rot.models.providers.api_error import ApiError
from context_rot.models.providers.base import Json
from context_rot.models.providers.known_errors import KNOWN_ERRORS, Kind, KnownError

_ACCOUNT: set[Kind] = {"no_credit", "quota", "never_fits"}
_BY_STATUS: dict[int, Kind] = {
    401: "bad_key",
    402: "no_credit",
    403: "bad_key",
    404: "model_gone",
    410: "model_gone",
    429: "busy",
    503: "busy",
    529: "busy",
}
_RETRIED = {*range(200, 300), 408, 409, 424, 425, 499, 500, *range(502, 600)}
_REMEDIES: dict[Kind, str] = {
    "no_credit": "Add credit to the account, or raise its spending limit.",
    "quota": "The account's quota is used up. Have it raised, or run again when it resets.",
    "never_fits": (
        "One request is more than the account's rate limit allows, so waiting cannot help. "
        "Use shorter `lengths` or a lower `params.max_tokens`, or have the limit raised."
    ),
}
_BUSY = r"rate.?limit|overloaded|throttl|RESOURCE_EXHAUSTED"
_TOKEN_QUOTA = re.compile(r"InputTokens\w*PerMinute.{0,300}?quotaValue\W{1,8}(\d{1,12})", re.S)
_STATED_WINDOW = re.compile(r"(?:context length is|must be <=) (\d{1,12})")
_CONVERSATION = ("messages", "input", "contents", "system", "instructions", "tools")


@dataclass(frozen=True)
class Attempt:
    """What was sent, and where."""

    model: Model
    request: Request
    body: Json
    key_env: str | None
    output_limit: int | None
    """The team's own, not one that the spending cap added."""

    @cached_property
    def text(self) -> str:
        return "\n".join(message.content for message in self.request.messages)

    @cached_property
    def settings(self) -> str:
        return json.dumps({k: v for k, v in self.body.items() if k not in _CONVERSATION})


def classify(error: ApiError, attempt: Attempt, summary: str) -> Reply | Exception:
    """The reply or exception for an error. `summary` is its redacted text, for the user."""
    known = _look_up(error, attempt)
    kind = known.kind if known else _BY_STATUS.get(error.status)
    if kind == "busy" and _over_token_quota(error, attempt):
        kind = "never_fits"
    if remedy := (known and known.remedy) or _remedy(kind, attempt):
        return (ModelGoneError if kind == "model_gone" else MeasureError)(f"{summary} {remedy}")
    if kind == "overflow":
        return _overflow(error, attempt, summary)
    if kind == "refused":
        return Reply(stop="refused", detail=summary)
    if kind is None and error.status == 413:
        return _too_many_bytes(attempt, summary)
    if _is_transient(error, kind):
        return TransientError(
            summary,
            wait=error.wait,
            throttled=kind == "busy" or error.says(_BUSY, attempt.text),
            maybe_billed=error.after_success or error.status in (408, 504, 524),
        )
    if remedy := _address_remedy(error.status):
        return MeasureError(f"{summary} {remedy}")
    return Reply(stop="error", detail=summary)


def _look_up(error: ApiError, attempt: Attempt) -> KnownError | None:
    where = f"{attempt.model.provider} {attempt.model.base_url}"
    possible = [
        known
        for known in KNOWN_ERRORS
        if _status_allows(error.status, known)
        and known.host in where
        and (not known.text or error.says(known.text, attempt.text))
        and (not known.sent or re.search(known.sent, attempt.settings, re.I))
    ]
    for known in possible:
        if known.code and any(re.fullmatch(known.code, code, re.I) for code in error.codes):
            return known
    for known in possible:
        # A gateway may keep nothing of a code but a mention in its message.
        if not known.code or error.says(rf"\b(?:{known.code})\b", attempt.text):
            return known
    return None


def _status_allows(status: int, known: KnownError) -> bool:
    kind = known.kind
    if known.status is not None:
        return status == known.status
    if kind in _ACCOUNT or kind == "busy":
        return True
    if status in (401, 402, 407, 429):
        return False
    if status == 403:
        return kind in ("refused", "model_gone")
    if status in (404, 410) or (kind == "bad_setting" and status in _RETRIED):
        return False
    # Some servers and gateways report a fault of the request as their own.
    return status < 500 or kind in ("overflow", "bad_key") or bool(known.code)


def _remedy(kind: Kind | None, attempt: Attempt) -> str | None:
    """What to change, for the kinds that stop the run."""
    forwarded = attempt.request.raw is not None
    if kind == "bad_key":
        if attempt.key_env is None:
            return "No key was sent. Name the variable that holds one in `api_key_env`."
        return f"Check that {attempt.key_env} holds a valid key with access to this model."
    if kind == "model_gone":
        name = "the model's name in the application" if forwarded else "the model's `name`"
        return f"Check {name}, and its `base_url` if it has one."
    if kind == "bad_setting":
        if forwarded:
            return "Change or remove that setting in the application's request."
        return "Change or remove that setting, under the model's `params` or the suite's `tools`."
    return _REMEDIES.get(kind) if kind else None


def _over_token_quota(error: ApiError, attempt: Attempt) -> bool:
    """Whether one request exceeds the rate limit. Text is under five characters a token."""
    quota = _TOKEN_QUOTA.search(error.text)
    return quota is not None and len(attempt.text) > 5 * int(quota[1])


def _overflow(error: ApiError, attempt: Attempt, summary: str) -> Reply | Exception:
    """The outcome of a request that did not fit the window.

    Some servers count the output limit against the window, and then that is what to lower.
    """
    stated, limit = _STATED_WINDOW.search(error.text), attempt.output_limit
    if not (stated and limit) or estimate_tokens(attempt.text) >= (window := int(stated[1])):
        return Reply(stop="overflow", detail=summary)
    setting = "the application's `max_tokens`" if attempt.request.raw else "`params.max_tokens`"
    detail = (
        f"{summary} This server counts the output limit of {limit:,} tokens against its window "
        f"of {window:,}. Lower {setting}."
    )
    return MeasureError(detail) if limit >= 0.9 * window else Reply(stop="overflow", detail=detail)


def _too_many_bytes(attempt: Attempt, summary: str) -> Reply | Exception:
    """The outcome of a 413.

    A 413 that names no model's limit comes from a proxy, unless the window explains it.
    """
    window, tokens = attempt.model.context_window, estimate_tokens(attempt.text)
    if window is None or 1.5 * tokens >= window:
        return Reply(stop="overflow", detail=summary)
    return MeasureError(
        f"{summary} The request holds about {tokens:,} tokens and the model reads {window:,}, so "
        "a proxy in front of it limits the size of requests. Raise that limit (in nginx, "
        "`client_max_body_size`)."
    )


def _is_transient(error: ApiError, kind: Kind | None) -> bool:
    advice = error.headers.get("x-should-retry")
    if advice in ("true", "false"):
        return advice == "true"
    if kind:
        return kind == "busy"
    return error.status in _RETRIED


def _address_remedy(status: int) -> str | None:
    if 300 <= status < 400:
        return "Redirects are not followed, since they could carry the key away. Fix `base_url`."
    if status in (405, 501):
        return "Check that `base_url` is the address of this provider's API."
    if status == 407:
        return "Put the proxy's login in its URL, in HTTPS_PROXY or HTTP_PROXY."
    return None
