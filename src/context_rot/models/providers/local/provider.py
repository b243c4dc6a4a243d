"""Requests to a local model: one at a time, off the event loop."""

import threading
import time
from functools import cache
from typing import TYPE_CHECKING, Any

from context_rot.config.model import Model
from context_rot.core.chat import Reply, Request, ToolCall, Usage
from context_rot.core.errors import TransientError
from context_rot.core.reasoning import without_reasoning
from context_rot.models.providers.base import ProviderSpec
from context_rot.models.providers.local.files import require, source_of
from context_rot.models.providers.params import ParamMap, apply_params, unsupported, user_limit
from context_rot.models.providers.parsing import require_answer
from context_rot.models.providers.tools import calls_in_text, real_names

if TYPE_CHECKING:
    from concurrent.futures import Executor

# Small models often never stop by themselves.
_DEFAULT_LIMIT = 256
_PARAM_MAP = ParamMap("max_new_tokens", {})


class Local:
    def __init__(self, model: Model) -> None:
        self._model = model

    async def send(self, request: Request) -> Reply:
        import asyncio

        require("torch", "transformers")
        cancelled = threading.Event()
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(_worker(), self._answer, request, cancelled)
        finally:
            cancelled.set()

    async def close(self) -> None:
        """The weights stay, for the next provider that names them."""

    def _answer(self, request: Request, cancelled: threading.Event) -> Reply:
        from context_rot.models.providers.local.engine import load

        model, engine = self._model, load(source_of(self._model))
        # Neither the queue nor the loading counts against the timeout.
        started = time.monotonic()
        prompt = engine.encoder.tokens(request)
        window = model.context_window or engine.window
        if window and len(prompt) >= window:
            detail = f"The prompt has {len(prompt):,} tokens, and the window holds {window:,}."
            return Reply(stop="overflow", detail=detail, model_version=engine.version)
        room = min(_limit(model), window - len(prompt)) if window else _limit(model)
        options = _options(model, min(room, request.output_limit or room))
        stops = options.pop("stop", ())

        def text_of(tokens: list[int]) -> str:
            return str(engine.tokenizer.decode(tokens, skip_special_tokens=True))

        def late() -> bool:
            return time.monotonic() - started > model.timeout

        def done(tokens: list[int]) -> bool:
            return cancelled.is_set() or late() or any(s in text_of(tokens) for s in stops)

        tokens, reused = engine.generate(prompt, options, done)
        if late() or not tokens:
            raise TransientError(f"{model.label}: no whole reply came in time. Raise `timeout`.")
        text = text_of(tokens)
        end = min((text.index(stop) for stop in stops if stop in text), default=None)
        text, calls = _with_calls(without_reasoning(text[:end]), request)
        reply = Reply(
            text,
            calls,
            stop="done" if end is not None or tokens[-1] in engine.ends else "cut_off",
            usage=Usage(len(prompt), len(tokens), cached=reused),
            model_version=engine.version,
            seconds=time.monotonic() - started,
        )
        return require_answer(reply)


@cache
def _worker() -> "Executor":
    """One thread for all local models, since torch already spreads a request over every core."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1, "context-rot-local")


def _options(model: Model, limit: int | None) -> dict[str, Any]:
    """Arguments for transformers' `generate`, which rejects a temperature of 0."""
    options = apply_params({}, model.params, _PARAM_MAP, limit)
    temperature = options.pop("temperature", None)
    sampling = {"do_sample": True, "temperature": float(temperature)} if temperature else {}
    return {"do_sample": False, **sampling, **options}


def _with_calls(text: str, request: Request) -> tuple[str, tuple[ToolCall, ...]]:
    if not request.tools:
        return text.strip(), ()
    text, calls = calls_in_text(text)
    names = real_names(request)
    return text, tuple(ToolCall(c.id, names.get(c.name, c.name), c.arguments) for c in calls)


def _limit(model: Model) -> int:
    return user_limit(model) or _DEFAULT_LIMIT


def _problem(model: Model) -> str | None:
    if not isinstance(model.params.get("temperature") or 0, int | float):
        return "`temperature` is not a number. Write it like `temperature: 0.7`."
    # These two would have `generate` fetch and run code.
    return unsupported(
        model, "A local model", "reasoning_effort", "trust_remote_code", "custom_generate"
    )


SPEC = ProviderSpec(Local, self_hosted=True, limit=_limit, problem=_problem)
