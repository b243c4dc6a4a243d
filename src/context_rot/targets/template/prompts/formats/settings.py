"""Notes on the model settings that a prompt file carries, none of which is applied."""

from collections.abc import Mapping
from typing import Any

_PARAMETERS = "model.params"
# Where each belongs in the config, by its name in lower case without separators.
_CONFIG_KEYS = {
    "model": "model",
    "tools": "tools",
    "functions": "tools",
    **dict.fromkeys(("modelparameters", "parameters", "config", "executionsettings"), _PARAMETERS),
    **dict.fromkeys(("temperature", "topp", "maxtokens", "stop", "toolchoice"), _PARAMETERS),
    **dict.fromkeys(("responseformat", "jsonschema", "output", "outputs"), _PARAMETERS),
}


def ignored_settings(settings: Mapping[str, Any], path: str) -> tuple[str, ...]:
    found: dict[str, list[str]] = {}
    for key, value in settings.items():
        if config_key := _CONFIG_KEYS.get(key.lower().replace("_", "").replace("-", "")):
            found.setdefault(config_key, []).append(f"`{key}`")
        if key == "model" and isinstance(value, dict) and isinstance(value.get("parameters"), dict):
            found.setdefault(_PARAMETERS, []).extend(f"`{name}`" for name in value["parameters"])
    return tuple(
        f"{path}: not applied: {', '.join(keys)}. The config's `{config_key}` is used instead."
        for config_key, keys in found.items()
        if keys
    )
