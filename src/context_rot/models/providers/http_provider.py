"""The provider for every HTTP API: encodes with an adapter, posts, and reads the response."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_core import to_json

from context_rot.core.chat import RawReply, Reply, Request, ToolCall
from context_rot.core.errors import MeasureError, TransientError
from context_rot.core.reasoning import without_reasoning
from context_rot.core.untyped_json import map_text, too_deep, well_formed
from context_rot.models.providers.api_error import ApiError, find_error, quote
from context_rot.models.providers.base import Adapter, Json
from context_rot.models.providers.credentials import Credentials, Scrubber
from context_rot.models.providers.errors import Attempt, classify
from context_rot.models.providers.forwarder import Forwarder, forwarded_headers
from context_rot.models.providers.parsing import (
    FailedReplyError,
    require_answer,
    require_output,
    stated_cost,
)
from context_rot.models.providers.registry import output_limit
from context_rot.models.providers.tools import real_names
from context_rot.models.providers.transport import Failure, Response, Transport

_HEADERS = {
    "content-type": "application/json",
    "accept": "application/json",
    "user-agent": "context-rot",
}


class HttpProvider:
    def __init__(self, adapter: Adapter, credentials: Credentials, env: Mapping[str, str]) -> None:
        self._adapter = adapter
        self._key_env = credentials.key_env
        self._forwards = isinstance(adapter, Forwarder)
        headers = {**_HEADERS, **adapter.headers(credentials.key), **credentials.headers}
        self._transport = Transport(adapter.url, headers, adapter.model.ca_bundle, env)
        self._scrub = Scrubber(
            [*credentials.secrets, *self._transport.secrets], credentials.written
        )
        self._who = f"{adapter.model.label} at {self._transport.host}"

    async def send(self, request: Request) -> Reply:
        clock = asyncio.get_running_loop().time
        started = clock()
        outcome = await self._attempt(request, started + self._adapter.model.timeout)
        # Raised here, so that no traceback or chained exception holds a body or a secret.
        if isinstance(outcome, Exception):
            raise outcome
        return replace(require_answer(self._cleaned(outcome, request)), seconds=clock() - started)

    async def close(self) -> None:
        await self._transport.close()

    async def _attempt(self, request: Request, deadline: float) -> Reply | Exception:
        """A rejection is not billed, so trying another form is part of the same attempt."""
        adapter, rejections = self._adapter, ""
        headers = forwarded_headers(request.raw) if self._forwards and request.raw else {}
        sent = adapter.encode(request, rejections)
        while True:
            response = await self._transport.post(_serialised(sent), headers, deadline)
            if isinstance(response, Failure):
                return self._failed(response)
            body = _parsed(response.text)
            error = find_error(response.status, response.headers, response.text, body)
            if error is None:
                return self._read(response, body, request)
            limit = output_limit(adapter.model, request.raw)
            attempt = Attempt(adapter.model, request, sent, self._key_env, limit)
            fallback = adapter.fallback_pattern
            if fallback and error.status != 429 and error.says(fallback, attempt.text):
                rejections += f"{error.text}\n"
                if (changed := adapter.encode(request, rejections)) != sent:
                    sent = changed
                    continue
            return self._rejected(response, body, error, attempt)

    def _failed(self, failure: Failure) -> Exception:
        summary = f"{self._who}: {self._shown(failure.cause)}. {failure.remedy}".strip()
        if failure.permanent:
            return MeasureError(summary)
        return TransientError(summary, maybe_billed=failure.sent)

    def _rejected(
        self, response: Response, body: Any, error: ApiError, attempt: Attempt
    ) -> Reply | Exception:
        said = self._shown(error.message)
        summary = f"{self._who} answered {response.status}" + (f': "{said}".' if said else ".")
        outcome = classify(error, attempt, summary)
        if isinstance(outcome, Reply):
            return replace(outcome, raw=self._raw(response, body, self._scrub.error))
        return outcome

    def _read(self, response: Response, body: Any, request: Request) -> Reply | Exception:
        try:
            reply = self._adapter.decode(body)
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
            cause = f'the response is not a reply in this provider\'s format: "{response.text}"'
            return self._failed(Failure(cause))
        reply = replace(reply, stated_usd=stated_cost(body, response.headers))
        if not (request.raw and request.raw.embeds):
            reply = require_output(reply)
        if reply.stop == "error":
            billed = Reply(stop="error", usage=reply.usage, stated_usd=reply.stated_usd)
            detail = self._shown(reply.detail)
            return FailedReplyError(f"{self._who}: {detail}", replace(billed, detail=detail))
        return replace(
            reply, raw=self._raw(response, body, partial(self._scrub.reply, request=request))
        )

    def _raw(self, response: Response, body: Any, scrub: Callable[[str], str]) -> RawReply | None:
        if not self._forwards or body is None or too_deep(body):
            return None
        return RawReply(response.status, map_text(body, scrub))

    def _shown(self, text: str) -> str:
        return quote(self._scrub.error(text))

    def _cleaned(self, reply: Reply, request: Request) -> Reply:
        def clean(text: str) -> str:
            return self._scrub.reply(well_formed(text), request)

        names = real_names(request) if reply.calls and not self._forwards else {}
        calls = [
            ToolCall(
                clean(call.id) or f"call_{index}",
                names.get(call.name) or clean(call.name),
                clean(call.arguments),
            )
            for index, call in enumerate(reply.calls)
        ]
        return replace(
            reply,
            text=without_reasoning(clean(reply.text)),
            calls=tuple(calls),
            model_version=clean(reply.model_version),
            detail=clean(reply.detail),
        )


def _serialised(body: Json) -> bytes:
    try:
        return to_json(body)  # three times as fast as `json` on a long history
    except ValueError:  # half of a surrogate pair, or very deep nesting
        return well_formed(json.dumps(body, ensure_ascii=False, separators=(",", ":"))).encode()


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
