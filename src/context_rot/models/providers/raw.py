"""Reads the settings in a request that an application wrote."""

from collections.abc import Iterator, Mapping
from typing import Any

from context_rot.core.chat import RawRequest
from context_rot.core.untyped_json import as_dict, as_list, first

_LIMITS = ("max_completion_tokens", "max_tokens", "max_output_tokens", "maxOutputTokens")


def generation_settings(raw: RawRequest) -> dict[str, Any]:
    """The object that holds sampling settings and limits."""
    body = dict(raw.body)
    return as_dict(first(body, "generationConfig", "generation_config")) or body


def reply_limit(raw: RawRequest) -> int | None:
    """The output limit of each reply that it asks for."""
    return _positive(first(generation_settings(raw), *_LIMITS))


def reply_count(raw: RawRequest) -> int:
    return _positive(first(generation_settings(raw), "n", "candidateCount", "candidate_count")) or 1


def common_params(raw: RawRequest) -> dict[str, Any]:
    """The settings that mean the same to any model, under their names in `params`."""
    settings = generation_settings(raw)
    found = {"max_tokens": reply_limit(raw), "temperature": settings.get("temperature")}
    return {name: value for name, value in found.items() if isinstance(value, int | float)}


def allows_truncation(raw: RawRequest) -> bool:
    """Whether it asks the vendor to shorten the history, which is then the application's doing."""
    body = raw.body
    plugins = map(as_dict, as_list(body.get("plugins")))
    return (
        body.get("truncation") == "auto"
        or any(map(body.get, ("context_management", "truncate_prompt_tokens", "transforms")))
        or any(p.get("id") == "context-compression" and p.get("enabled", True) for p in plugins)
    )


def cache_marks(raw: RawRequest) -> Iterator[tuple[int, Mapping[str, Any]]]:
    """Each cache mark, with the number of messages that come after the one that holds it."""
    body = raw.body
    messages = as_list(body.get("messages") or body.get("input"))
    holders = [(len(messages), as_list(body.get("tools")) + as_list(body.get("system")))]
    for index, message in enumerate(messages, 1):
        blocks = as_list(as_dict(message).get("content"))
        holders.append((len(messages) - index, [message, *blocks]))
    holders.append((0, [dict(body)]))
    for after, blocks in holders:
        for block in blocks:
            if mark := first(block, "cache_control", "prompt_cache_breakpoint"):
                yield after, as_dict(mark)


def _positive(value: Any) -> int | None:
    return int(value) if isinstance(value, int | float) and 1 <= value < 2**40 else None
