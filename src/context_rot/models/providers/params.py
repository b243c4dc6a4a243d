"""Maps a model's `params` from their common names to a vendor's."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from context_rot.config.model import Model

_LIMITS = (
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "max_new_tokens",
    "maxOutputTokens",
    "maxTokens",
    "num_predict",
)
_GROUPS = ("generationConfig", "generation_config", "inferenceConfig", "options")
_RESERVED = ("model", "messages", "input", "contents", "system", "tools", "stream")


@dataclass(frozen=True)
class ParamMap:
    """Where a vendor's request body keeps each parameter, as dotted paths."""

    limit: str
    paths: Mapping[str, str]
    rest: str = ""
    """The object that takes any other parameter, unless that is one of `top_level`."""
    top_level: tuple[str, ...] = ()

    def path(self, name: str) -> list[str]:
        if name in self.paths:
            return self.paths[name].split(".")
        return [self.rest, name] if self.rest and name not in self.top_level else [name]


def user_limit(model: Model) -> int | None:
    """The output limit in `params`, under any vendor's spelling. Below 1 means none."""
    return min((n for n in _limits(model.params).values() if n > 0), default=None)


def apply_params(
    body: dict[str, Any], params: Mapping[str, Any], param_map: ParamMap, *limits: int | None
) -> dict[str, Any]:
    """Add `params` and the lowest of the output `limits` to `body`, replacing what is there."""
    for name, value in params.items():
        if value is None or name in _LIMITS:
            continue
        if name in _GROUPS and isinstance(value, Mapping):
            value = {key: inner for key, inner in value.items() if key not in _LIMITS}
        elif name == "stop" and isinstance(value, str):
            value = [value]
        _put(body, param_map.path(name), value)
    if limit := min(filter(None, limits), default=None):
        _put(body, param_map.limit.split("."), limit)
    return body


def params_problem(params: Mapping[str, Any]) -> str | None:
    for name in _RESERVED:
        if params.get(name):
            return f"`params.{name}` cannot be set: each request brings its own. Remove it."
    for name, limit in _limits(params).items():
        if not isinstance(limit, int) or isinstance(limit, bool):
            return f"`{name}` is not a whole number. Write it like `{name}: 1024`."
    try:
        json.dumps(dict(params), allow_nan=False)
    except (TypeError, ValueError):
        return "`params` holds a value that JSON cannot carry. Put it in quotes."
    return None


def unsupported(model: Model, api: str, *names: str) -> str | None:
    """The error message for a common parameter that is set but that `api` does not have."""
    for name in names:
        if model.params.get(name) is not None:
            return f"{api} has no `{name}` parameter. Remove it from `params`."
    return None


def _limits(params: Mapping[str, Any]) -> dict[str, int]:
    groups = [params, *(params[name] for name in _GROUPS if isinstance(params.get(name), Mapping))]
    return {
        name: group[name] for group in groups for name in _LIMITS if group.get(name) is not None
    }


def _put(body: dict[str, Any], path: list[str], value: Any) -> None:
    """Set a nested value. Objects are merged into copies, so the settings never change."""
    name, *deeper = path
    if not deeper and not isinstance(value, Mapping):
        body[name] = value
        return
    if not isinstance(body.get(name), dict):
        body[name] = {}
    if deeper:
        _put(body[name], deeper, value)
    else:
        for key, inner in value.items():
            _put(body[name], [key], inner)
