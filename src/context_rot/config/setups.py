"""Reading a setup: from a suite, from one of its variants, or from a baseline's snapshot."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from context_rot.config.node import Node
from context_rot.config.schemas import SETUP_KEYS, SETUP_SCHEMA
from context_rot.core.settings import HistoryPolicy, Model, Price, PromptSource, Setup, Summarize
from context_rot.files.schema import validate
from context_rot.files.yamlfile import YamlFile
from context_rot.providers import settings_problem

_OF_ONE_MODEL = ("price", "context_window")
_NAMES_A_VARIABLE = re.compile(r"([A-Za-z]{1,10} )?\$\{\w+\}")
_SECRET_IN_URL = re.compile(r"[?&][\w-]*(key|token|secret|sig|code)=", re.I)
_SECRET_PARAMETER = re.compile(r"api[_-]?key|(access|auth)[_-]?token|authorization|password", re.I)


def overlay(*layers: Node) -> dict[str, Node]:
    """A setup's keys, later layers over earlier ones. `model` and `vars` merge key by key."""
    keys: dict[str, Node] = {}
    for layer in layers:
        for key in SETUP_KEYS:
            if not layer[key]:
                continue
            if key == "model" and key in keys:
                keys[key] = inherit(keys[key], layer[key])
            elif key == "vars" and key in keys:
                keys[key] = replace(layer[key], value={**keys[key].value, **layer[key].value})
            else:
                keys[key] = layer[key]
    return keys


def inherit(parent: Node, child: Node) -> Node:
    """A model that names its provider stands alone, so no key goes to an endpoint by accident."""
    if child["provider"]:
        if not child["name"]:
            raise child.error("lacks `name`", "Add it, or remove `provider` to inherit both.")
        return child
    renamed = child["name"] and child["name"].value != parent["name"].value
    kept = {k: v for k, v in parent.value.items() if not (renamed and k in _OF_ONE_MODEL)}
    return replace(child, value={**kept, **child.value})


def read_setup(keys: Mapping[str, Node]) -> Setup:
    readers: dict[str, Callable[[Node], Any]] = {
        "vars": Node.spelt,
        "bind": Node.raw,
        "reminder": _prompt,
        "tools": Node.path,
        "history": lambda node: _history(node, keys["model"]),
    }
    given = {key: read(keys[key]) for key, read in readers.items() if key in keys}
    written = {key: node.spelt() if key == "vars" else node.value for key, node in keys.items()}
    return Setup(
        read_model(keys["model"]), _prompt(keys["prompt"]), **given, written=_public(written)
    )


def restore_setup(written: Any, config_path: str, root: Path = Path()) -> Setup:
    """The setup that `Setup.written` came from."""
    file = YamlFile(config_path, written, {})
    validate(file, SETUP_SCHEMA)
    return read_setup(overlay(Node.of(file, root)))


def read_model(node: Node) -> Model:
    model = Model(
        **node.given(
            provider=Node.text,
            name=Node.text,
            base_url=Node.text,
            api_key_env=Node.text,
            params=Node.raw,
            price=_price,
            context_window=Node.tokens,
            api=Node.text,
            api_version=Node.text,
            region=Node.text,
            headers=lambda headers: {k: v.text() for k, v in headers.entries().items()},
            ca_bundle=Node.on_disk,
            timeout=Node.number,
        ),
        config_dir=str(node.root / node.folder),
    )
    node.refuse(settings_problem(model))
    leaks = [node["params"][key] for key in model.params if _SECRET_PARAMETER.fullmatch(key)]
    if _SECRET_IN_URL.search(model.base_url or ""):
        leaks.append(node["base_url"])
    if leaks:
        remedy = "Use `api_key_env` or `headers`."
        raise leaks[0].error("holds a secret, which the baseline would keep", remedy)
    if not model.timeout:
        raise node["timeout"].error("is zero", "Give it in seconds, or remove it.")
    return model


def _price(node: Node) -> Price:
    rates = dict.fromkeys(("input", "output", "cached_input", "cache_write"), Node.number)
    tiers = [(tier["tokens"].tokens(), _price(tier)) for tier in node["above"]]
    return Price(**node.given(**rates), above=tuple(sorted(tiers, key=lambda tier: tier[0])))


def _prompt(node: Node) -> PromptSource:
    if isinstance(node.value, str):
        return PromptSource(node.where, node.path(), folder=node.folder)
    if bool(node["file"]) == bool(node["python"]):
        raise node.error("needs exactly one of `file` and `python`", "Give one of them.")
    given = node.given(key=Node.text, format=Node.text, python=Node.text)
    path = node["file"].path() if node["file"] else None
    return PromptSource(node.where, path, **given, folder=node.folder)


def _history(node: Node, model: Node) -> HistoryPolicy:
    return HistoryPolicy(
        **node.given(
            drop_tool_results=Node.whole,
            summarize=lambda summarize: _summarize(summarize, model),
            retrieve=Node.whole,
            keep_last=Node.tokens,
            python=lambda hook: PromptSource(hook.where, python=hook.text(), folder=hook.folder),
        )
    )


def _summarize(node: Node, model: Node) -> Summarize:
    at = node["at"].tokens()
    keep = at // 4
    if node["keep"]:
        keep = 0 if node["keep"].value == 0 else node["keep"].tokens()
    if keep >= at:
        raise node["keep"].error("leaves nothing to compact", "Make it smaller than `at`.")
    given = node.given(prompt=_prompt, model=lambda other: read_model(inherit(model, other)))
    return Summarize(at, keep, **given)


def _public(written: Any) -> Any:
    """Without the values of headers, unless they only name a variable."""
    if not isinstance(written, dict):
        return written
    public = {key: value if key == "vars" else _public(value) for key, value in written.items()}
    if isinstance(headers := public.get("headers"), dict):
        public["headers"] = {
            k: v for k, v in headers.items() if _NAMES_A_VARIABLE.fullmatch(str(v))
        }
    return public
