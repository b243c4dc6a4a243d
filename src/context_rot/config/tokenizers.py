"""Choosing and loading the tokenizer that lengths are measured in."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from context_rot.core.errors import MeasureError
from context_rot.core.settings import Model
from context_rot.core.tokens import Tokenizer, estimate_tokens

_PATIENCE_SECONDS = 10
_PINNED_PATIENCE_SECONDS = 120


class Tokenizers:
    """One tokenizer for each name, so that suites share its counts."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._loaded: dict[str, Tokenizer] = {}

    def choose(self, configured: str, pinned: str | None, model: Model) -> Tokenizer:
        """The config's choice, else the baseline's. Only with neither may it fall back."""
        name = pinned if configured == "auto" else configured
        if name is None and model.provider == "local":
            name = f"hf:{model.name}"
        key = name or "auto"
        if key not in self._loaded:
            self._loaded[key] = _load(name, model) if name else self._default()
            self._loaded.setdefault(self._loaded[key].name, self._loaded[key])
        return self._loaded[key]

    def _default(self) -> Tokenizer:
        try:
            return self._loaded.get("o200k_base") or _tiktoken("o200k_base", _PATIENCE_SECONDS)
        except MeasureError:
            self._warn(
                "The o200k_base vocabulary could not be downloaded, so lengths are estimated."
                " Set `tokenizer: estimate` to accept that, or TIKTOKEN_CACHE_DIR to a copy."
            )
            return Tokenizer("estimate", estimate_tokens)


def _load(name: str, model: Model) -> Tokenizer:
    if name == "estimate":
        return Tokenizer(name, estimate_tokens)
    if name.startswith("hf:"):
        from context_rot.providers.local import token_counter

        owner = Model("local", name.removeprefix("hf:"), config_dir=model.config_dir)
        return Tokenizer(name, token_counter(owner))
    return _tiktoken(name, _PINNED_PATIENCE_SECONDS)


def _tiktoken(name: str, seconds: float) -> Tokenizer:
    import tiktoken

    loaded: Future[tiktoken.Encoding] = Future()

    def load() -> None:
        try:
            loaded.set_result(tiktoken.get_encoding(name))
        except Exception as error:
            loaded.set_exception(error)

    # tiktoken's download has no timeout, and only a daemon thread can be walked away from.
    threading.Thread(target=load, daemon=True).start()
    try:
        encoding = loaded.result(seconds)
    except Exception as error:
        raise MeasureError(
            f"The {name} vocabulary, which the cases are measured in, could not be loaded"
            f" ({type(error).__name__}). Allow its download or set TIKTOKEN_CACHE_DIR to a copy;"
            " or set `tokenizer: estimate` and record the baseline again."
        ) from None
    return Tokenizer(name, lambda text: len(encoding.encode_ordinary(text)))
