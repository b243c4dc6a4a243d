"""One attempt over HTTP, for any vendor's wire format."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic_core import to_json

from context_rot.core.chat import Reply, Request, ToolCall
from context_rot.core.errors import MeasureError, TransientError
from context_rot.providers.credentials import Credentials, Scrubber
from context_rot.providers.faults import find_complaint, judge, quote
from context_rot.providers.reading import settled
from context_rot.providers.spec import Json, Wire
from context_rot.providers.tools import real_names, well_formed
from context_rot.providers.transport import Failure, Response, Transport

_HEADERS = {
    "content-type": "application/json",
    "accept": "application/json",
    "user-agent": "context-rot",
}


class Remote:
    def __init__(self, wire: Wire, credentials: Credentials, env: Mapping[str, str]) -> None:
        self._wire = wire
        self._key_env = credentials.key_env
        headers = {**_HEADERS, **wire.headers(credentials.key), **credentials.headers}
        self._transport = Transport(wire.url, headers, wire.model.ca_bundle, env)
        self._scrub = Scrubber([*credentials.secrets, *self._transport.secrets])
        self._who = f"{wire.model.label} at {self._transport.host}"

    async def send(self, request: Request) -> Reply:
        clock = asyncio.get_running_loop().time
        started = clock()
        outcome = await self._attempt(request, started + self._wire.model.timeout)
        # Raised here, so that no traceback or chained exception holds a body or a secret.
        if isinstance(outcome, Exception):
            raise outcome
        return replace(settled(self._cleaned(outcome, request)), seconds=clock() - started)

    async def close(self) -> None:
        await self._transport.close()

    async def _attempt(self, request: Request, deadline: float) -> Reply | Exception:
        wire, post = self._wire, self._transport.post
        response = await post(_serialised(wire.encode(request, "")), deadline)
        # A rejection is not billed, so trying a plainer form is part of the same attempt.
        rejected = isinstance(response, Response) and response.status >= 400 and response.text
        if rejected and wire.adapts_to and wire.adapts_to.search(rejected):
            response = await post(_serialised(wire.encode(request, rejected)), deadline)
        if isinstance(response, Response):
            return self._read(response, request)
        return self._failed(response)

    def _failed(self, failure: Failure) -> Exception:
        told = f"{self._who}: {self._shown(failure.cause)}. {failure.remedy}".strip()
        if failure.lasting:
            return MeasureError(told)
        return TransientError(told, maybe_billed=failure.sent)

    def _read(self, response: Response, request: Request) -> Reply | Exception:
        body = _parsed(response.text)
        if complaint := find_complaint(response.status, response.headers, response.text, body):
            said = self._shown(complaint.message)
            told = f"{self._who} answered {response.status}" + (f': "{said}".' if said else ".")
            return judge(complaint, request, told, self._key_env)
        try:
            return self._wire.decode(body)
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
            cause = f'the response is not a reply in this provider\'s format: "{response.text}"'
            return self._failed(Failure(cause))

    def _shown(self, text: str) -> str:
        return quote(self._scrub.error(text))

    def _cleaned(self, reply: Reply, request: Request) -> Reply:
        def clean(text: str) -> str:
            return self._scrub.reply(well_formed(text))

        names = real_names(request) if reply.calls else {}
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
            text=clean(reply.text),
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
