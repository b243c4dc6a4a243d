"""Choosing and loading the tokenizer that lengths are measured in."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from context_rot.config.model import Model
from context_rot.core.errors import MeasureError
from context_rot.core.tokens import Tokenizer, estimate_tokens, in_pieces

if TYPE_CHECKING:
    import tiktoken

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
        from context_rot.models.providers.local import token_counter

        owner = Model("local", name.removeprefix("hf:"), config_dir=model.config_dir)
        return Tokenizer(name, in_pieces(token_counter(owner)))
    return _tiktoken(name, _PINNED_PATIENCE_SECONDS)


def _tiktoken(name: str, seconds: float) -> Tokenizer:
    """Loading takes half a second, so a vocabulary that is on disk waits for its first use."""
    encoding = cache(lambda: _encoding(name, seconds))
    if not _downloaded(name):
        encoding()
    return Tokenizer(name, in_pieces(lambda text: len(encoding().encode_ordinary(text))))


def _encoding(name: str, seconds: float) -> "tiktoken.Encoding":
    import tiktoken

    loaded: Future[tiktoken.Encoding] = Future()

    def load() -> None:
        try:
            loaded.set_result(tiktoken.get_encoding(name))
        except Exception as error:
            loaded.set_exception(error)

    # tiktoken's download has no timeout, and only a daemon thread can be walked away from.
    threading.Thread(target=load, daemon=True).start()
    while not wait([loaded], seconds).done and _downloaded(name):
        pass  # the limit is for the network: a busy machine must not change the tokenizer
    try:
        return loaded.result(0)
    except Exception as error:
        raise MeasureError(
            f"The {name} vocabulary, which the cases are measured in, could not be loaded"
            f" ({type(error).__name__}). Allow its download or set TIKTOKEN_CACHE_DIR to a copy;"
            " or set `tokenizer: estimate` and record the baseline again."
        ) from None


def _downloaded(name: str) -> bool:
    """Whether the vocabulary is in tiktoken's cache, which tiktoken has no function to tell."""
    default = os.environ.get("DATA_GYM_CACHE_DIR", Path(tempfile.gettempdir(), "data-gym-cache"))
    url = f"https://openaipublic.blob.core.windows.net/encodings/{name}.tiktoken"
    file = hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest()
    return Path(os.environ.get("TIKTOKEN_CACHE_DIR", default), file).exists()
