"""Runs a local model, reusing the last request's key-value cache. For one thread only."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import torch
import transformers

from context_rot.core.errors import MeasureError
from context_rot.models.providers.api_error import quote
from context_rot.models.providers.local.files import pretrained, version_of
from context_rot.models.providers.local.prompt import PromptEncoder

# A prompt is read in chunks, which bounds both the memory and the wait after a cancellation.
_CHUNK = 256


class Engine:
    def __init__(self, name: str) -> None:
        self._name = name
        self.tokenizer = pretrained(transformers.AutoTokenizer, name)
        self.encoder = PromptEncoder(name, self.tokenizer)
        device = torch.accelerator.current_accelerator(check_available=True)
        dtype = "auto" if device else torch.float32
        self._model = pretrained(transformers.AutoModelForCausalLM, name, dtype=dtype)
        self._model.to(device or "cpu").eval()
        config = self._model.config
        self.window: int | None = getattr(config.get_text_config(), "max_position_embeddings", None)
        self.version = version_of(name)
        ends = self._model.generation_config.eos_token_id
        self.ends = {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id}
        self.ends.discard(None)
        # transformers renamed this argument part way through version 5.
        renamed = "cache" in inspect.signature(self._model.forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"
        self._cache: Any = None
        self._seen: list[int] = []

    def generate(
        self, prompt: list[int], options: Mapping[str, Any], done: Callable[[list[int]], bool]
    ) -> tuple[list[int], int]:
        """The new tokens, and how many of the prompt's were reused.

        `done` is called between steps, with the new tokens so far.
        """
        try:
            with torch.inference_mode():
                reused = self._reuse_prefix(prompt)
                while len(self._seen) < len(prompt) - _CHUNK and not done([]):
                    self._prefill(prompt[len(self._seen) : len(self._seen) + _CHUNK])
                return ([] if done([]) else self._decode(prompt, options, done)), reused
        except (ValueError, TypeError, RuntimeError, MemoryError) as error:
            self._seen = []
            raise MeasureError(
                f'The model `{self._name}` failed: "{quote(str(error))}". '
                "Check its `params`; if memory ran out, use shorter `lengths`."
            ) from None

    def _reuse_prefix(self, prompt: list[int]) -> int:
        """Cut the cache back to what it shares with `prompt`, less a token to predict from."""
        pairs = enumerate(zip(self._seen, prompt[:-1], strict=False))
        most = min(len(self._seen), len(prompt) - 1)
        shared = next((index for index, (held, new) in pairs if held != new), most)
        if shared and not self._can_crop():
            shared = 0
        if not shared:
            self._cache = transformers.DynamicCache(config=self._model.config)
        elif shared < len(self._seen):
            self._cache.crop(shared - len(self._seen))
        self._seen = prompt[:shared]
        return shared

    def _can_crop(self) -> bool:
        """Whether the cache can be cut back, which sliding-window and recurrent layers cannot."""
        return all(type(layer) is transformers.DynamicLayer for layer in self._cache.layers)

    def _prefill(self, tokens: list[int]) -> None:
        # The base model stops short of the logits, which only the last position needs.
        self._model.base_model(self._tensor(tokens), **self._caching())
        self._seen += tokens

    def _decode(
        self, prompt: list[int], options: Mapping[str, Any], done: Callable[[list[int]], bool]
    ) -> list[int]:
        def stop(tokens: Any, scores: Any, **_: Any) -> Any:
            return torch.tensor([done(tokens[0, len(prompt) :].tolist())], device=tokens.device)

        options = {"eos_token_id": sorted(self.ends) or None, **options}
        if (seed := options.pop("seed", None)) is not None:
            torch.manual_seed(seed)
        given = self._tensor(prompt)
        tokens: list[int] = self._model.generate(
            given,
            attention_mask=torch.ones_like(given),
            stopping_criteria=transformers.StoppingCriteriaList([stop]),
            **self._caching(),
            **options,
        )[0].tolist()
        self._seen = tokens[:-1]
        return tokens[len(prompt) :]

    def _caching(self) -> dict[str, Any]:
        return {self._cache_argument: self._cache, "use_cache": True}

    def _tensor(self, tokens: list[int]) -> Any:
        return torch.tensor([tokens], device=self._model.device)


load = cache(Engine)
"""Base and head usually name the same model, and then share it."""
