"""The gateway's HTTP server. It routes by the end of a path, so any base URL reaches it."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import count
from typing import Self

from aiohttp import web

from context_rot.core.chat import Api, Message, Reply, Usage
from context_rot.core.prefixes import PrefixFold
from context_rot.core.tokens import Tokenizer
from context_rot.core.untyped_json import as_list, as_str, dig
from context_rot.sessions.model import MalformedError
from context_rot.targets.app.gateway import anthropic, embeddings, gemini, openai_chat
from context_rot.targets.app.gateway.bodies import BodyParser
from context_rot.targets.app.gateway.items import ItemReader
from context_rot.targets.app.gateway.openai_responses import Responses
from context_rot.targets.app.gateway.wire import (
    Answer,
    ChatApi,
    Event,
    HttpError,
    Json,
    Received,
)

_MOST_BYTES = 256 * 2**20
_MOST_PROBLEMS = 10
_LISTED_MODELS = ("gpt-4o", "gpt-4o-mini", "claude-sonnet-4-5", "gemini-2.5-flash")
_GENERATE: dict[str, Api] = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/messages": "anthropic",
    ":generateContent": "gemini",
    ":streamGenerateContent": "gemini",
}
_COUNT: dict[str, Api] = {
    "/responses/input_tokens": "responses",
    "/messages/count_tokens": "anthropic",
    ":countTokens": "gemini",
}
_EMBED: dict[str, Api] = {
    "/embeddings": "embeddings",
    ":embedContent": "gemini_embed",
    ":batchEmbedContents": "gemini_batch_embed",
}
_MODEL_IN_PATH = re.compile(r"/(?:models|deployments)/([^/:]+)")
_CONVERSATION_ITEMS = re.compile(r"/conversations/([^/]+)/items$")
# The official clients then fail at once, and others wait as little as they will.
_NO_RETRY = {"x-should-retry": "false", "retry-after-ms": "1", "retry-after": "0"}


class Gateway:
    """Listens on a free port of loopback while it is open."""

    def __init__(self, answer: Answer, tokenizer: Tokenizer) -> None:
        self._answer = answer
        self._tokenizer = tokenizer
        self._ids = count(1)
        self._bodies = BodyParser()
        self._system = PrefixFold[Message, tuple[str, ...]](
            (), lambda texts, more: (*texts, *(m.text for m in more if m.role == "system"))
        )
        reader = ItemReader()
        self._responses = Responses(reader, self.new_id)
        self._apis: dict[Api, ChatApi] = {
            "chat": openai_chat.ChatCompletions(reader, self.new_id),
            "responses": self._responses,
            "anthropic": anthropic.Messages(reader, self.new_id),
            "gemini": gemini.GenerateContent(reader, self.new_id),
        }
        self.url = ""
        self.problems: list[str] = []
        """A sentence for each route that it does not serve, and each request it could not read."""

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._ids):012d}"

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=_MOST_BYTES)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._runner.cleanup()

    async def _handle(self, request: web.Request) -> web.Response:
        path = request.path.rstrip("/")
        try:
            return await self._route(request, path)
        except HttpError as error:
            body = error.body or _error_format(path, request.headers)(error.status, str(error))
            return web.json_response(body, status=error.status, headers=_NO_RETRY)
        except ConnectionError:  # the application gave up on this request
            return web.Response(status=400)

    async def _route(self, request: web.Request, path: str) -> web.Response:
        if request.method == "POST":
            if api := _api(_GENERATE, path):
                return await self._generate(request, await self._read(request, api))
            if api := _api(_COUNT, path):
                tokens = self._tokenizer.request((await self._read(request, api)).request)
                key = "totalTokens" if api == "gemini" else "input_tokens"
                return web.json_response({key: tokens})
            if api := _api(_EMBED, path):
                received = await self._read(request, api)
                if real := (await self._answer(received)).raw:
                    return web.json_response(real.body, status=real.status)
                return web.json_response(embeddings.write(received, self._usage(received, Reply())))
        return web.json_response(await self._other(request, path))

    async def _other(self, request: web.Request, path: str) -> Json:
        posted = request.method == "POST"
        if posted and path.endswith("/moderations"):
            result = {"flagged": False, "categories": {}, "category_scores": {}}
            return {"id": self.new_id("modr-"), "model": "moderation", "results": [result]}
        if posted and path.endswith("/conversations"):
            return self._responses.start_conversation(await self._body(request))
        if found := _CONVERSATION_ITEMS.search(path):
            if posted:
                return self._responses.add_items(found[1], await self._body(request))
            return self._responses.list_items(found[1], request.query.get("order", "desc"))
        if request.method == "GET" and path.endswith("/models"):
            listed = [_describe_model(name) for name in _LISTED_MODELS]
            return {"object": "list", "data": listed, "models": listed, "has_more": False}
        if request.method == "GET" and (found := _MODEL_IN_PATH.search(path)):
            return _describe_model(found[1])
        raise self._problem(404, f"The gateway does not serve `{request.method} {path[:100]}`.")

    async def _body(self, request: web.Request) -> Json:
        try:
            body = self._bodies.parse(await request.read() or b"{}")
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise self._problem(400, f"The body sent to `{request.path[:100]}` is no JSON object.")
        return body

    async def _read(self, request: web.Request, api: Api) -> Received:
        body = await self._body(request)
        in_path = _MODEL_IN_PATH.search(request.path)
        model = (as_str(body.get("model")) or (in_path[1] if in_path else "")).removeprefix(
            "models/"
        )
        try:
            chat = self._apis.get(api)
            received = chat.read(body, model) if chat else embeddings.read(api, body, model)
        except (HttpError, MalformedError) as error:
            cause = f"A request to `{request.path[:100]}` was refused: {str(error)[:200]}"
            raise self._problem(getattr(error, "status", 400), cause) from None
        headers = {name.lower(): value for name, value in request.headers.items()}
        raw = replace(received.raw, headers=headers)
        return replace(received, raw=raw, system=self._system(received.messages))

    async def _generate(self, request: web.Request, received: Received) -> web.Response:
        api = self._apis[received.raw.api]
        reply = await self._answer(received)
        response = api.write(received, replace(reply, usage=self._usage(received, reply)))
        if reply.raw and reply.calls:
            _keep_signatures(received.raw.api, response, reply.raw.body)
        if received.raw.body.get("stream") or request.query.get("alt") == "sse":
            text = _event_stream(api.events(received, response))
            return web.Response(text=text, content_type="text/event-stream")
        if request.path.endswith(":streamGenerateContent"):
            return web.json_response([data for _, data in api.events(received, response)])
        return web.json_response(response)

    def _usage(self, received: Received, reply: Reply) -> Usage:
        """True counts, since some applications compact their history by them."""
        if reply.usage.input:
            return reply.usage
        count = self._tokenizer
        return Usage(count.request(received.request), count.message(reply.message))

    def _problem(self, status: int, sentence: str) -> HttpError:
        if sentence not in self.problems and len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(sentence)
        return HttpError(status, f"context-rot: {sentence}")


def _keep_signatures(api: Api, response: Json, real: Json) -> None:
    """These vendors refuse a tool's result unless their signed reasoning comes back with it."""
    if api == "anthropic":
        blocks = as_list(real.get("content"))
        response["content"][:0] = (b for b in blocks if "thinking" in as_str(dig(b, "type")))
    elif api == "gemini":
        response["candidates"][0]["content"] = real["candidates"][0]["content"]


def _api(routes: Mapping[str, Api], path: str) -> Api | None:
    if "/threads/" in path:  # the Assistants API, whose routes also end in `/messages`
        return None
    return next((api for end, api in routes.items() if path.endswith(end)), None)


def _error_format(path: str, headers: Mapping[str, str]) -> Callable[[int, str], Json]:
    if "anthropic-version" in headers:
        return anthropic.error_body
    return (
        gemini.error_body if ":" in path or "x-goog-api-key" in headers else openai_chat.error_body
    )


def _describe_model(name: str) -> Json:
    """With the keys of all three vendors, since they share the route."""
    return {
        "id": name,
        "object": "model",
        "created": 0,
        "owned_by": "context-rot",
        "type": "model",
        "display_name": name,
        "created_at": "1970-01-01T00:00:00Z",
        "name": f"models/{name}",
        "supportedGenerationMethods": ["generateContent"],
    }


def _event_stream(events: Iterable[Event]) -> str:
    return "".join(
        (f"event: {name}\n" if name else "")
        + f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
        for name, data in events
    )
