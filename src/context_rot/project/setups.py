"""Reading a setup: from a suite, from one of its variants, or from a baseline's snapshot."""

import re
from dataclasses import fields
from pathlib import Path
from typing import Any

from context_rot.config.model import Model
from context_rot.config.setup import Setup
from context_rot.core.fields import as_written
from context_rot.files.yamlfile import YamlFile
from context_rot.models.providers import PROVIDERS, settings_problem
from context_rot.project.node import Node
from context_rot.project.schemas import validate_as

_NOT_INHERITED_BY_ANOTHER_MODEL = ("price", "context_window")
_NAMES_A_VARIABLE = re.compile(r"([A-Za-z]{1,10} )?\$\{\w+\}")
_SECRET_IN_URL = re.compile(r"[?&][\w-]*(key|token|secret|sig|code)=", re.I)
_SECRET_PARAMETER = re.compile(r"api[_-]?key|(access|auth)[_-]?token|authorization|password", re.I)


def overlay(*layers: Node) -> Node:
    """A setup's keys, later layers over earlier ones. `model` and `vars` merge key by key."""
    keys: dict[str, Node] = {}
    for layer in layers:
        for key in (each.name for each in fields(Setup) if layer[each.name]):
            if key == "model" and key in keys:
                keys[key] = inherit(keys[key], layer[key])
            elif key == "vars" and key in keys:
                keys[key] = layer[key].with_entries(keys[key].entries() | layer[key].entries())
            else:
                keys[key] = layer[key]
        if layer["env"]:
            keys["app"] = _with_env(keys.get("app"), layer["env"])
    return layers[-1].with_entries(keys)


def _with_env(app: Node | None, env: Node) -> Node:
    if app is None:
        raise env.error("has no use in a suite without `app`", "Remove it, or set `vars`.")
    merged = env.with_entries(app["env"].entries() | env.entries())
    return app.with_entries(app.entries() | {"env": merged})


def inherit(parent: Node, child: Node) -> Node:
    """Fill in a model's keys from its parent.

    A model that names its provider stands alone, so no key goes to an endpoint by accident.
    """
    if child["provider"] or isinstance(child.value, list):
        return child
    parent = parent[0]
    renamed = child["name"] and child["name"].value != parent["name"].value
    dropped = _NOT_INHERITED_BY_ANOTHER_MODEL if renamed else ()
    kept = {key: node for key, node in parent.entries().items() if key not in dropped}
    return child.with_entries(kept | child.entries())


def read_setup(node: Node) -> Setup:
    written = {k: as_written(v) if k == "vars" else v for k, v in node.value.items()}
    if node["history"]["summarize"]["model"]:
        node = _with_inherited_model(node, node["model"], "history", "summarize", "model")
    entries = list(node["model"])
    if entries[1:] and not node["app"]:
        raise node["model"].error("is a list, which only an `app` suite takes", "Give one model.")
    if entries:
        node = node.with_entries(node.entries() | {"model": entries[0]})
    more = tuple(entry.read(Model) for entry in entries[1:])
    setup = node.read(Setup, more_models=more, written=_without_secret_headers(written))
    places = entries if node["app"] else (node["model"], node["history"]["summarize"]["model"])
    for model, place in zip(setup.models, places, strict=False):
        check_model(model, place, named=not node["app"])
    return setup


def _with_inherited_model(node: Node, parent: Node, *keys: str) -> Node:
    if not keys:
        return inherit(parent, node)
    inner = _with_inherited_model(node[keys[0]], parent, *keys[1:])
    return node.with_entries(node.entries() | {keys[0]: inner})


def restore_setup(written: Any, config_path: str, root: Path = Path()) -> Setup:
    """The setup that `Setup.written` came from."""
    file = YamlFile(config_path, written, {})
    validate_as(file, Setup)
    return read_setup(overlay(Node.of(file, root)))


def check_model(model: Model, node: Node, named: bool = True) -> None:
    """Refuse a model's bad settings. `named` is false where an application may name it."""
    if not model.name and (named or not PROVIDERS[model.provider].serves):
        other = "or remove `provider` to inherit both" if named else "since the provider needs one"
        raise node.error("lacks `name`", f"Add it, {other}.")
    node.refuse(settings_problem(model))
    leaks = [node["params"][key] for key in model.params if _SECRET_PARAMETER.fullmatch(key)]
    if _SECRET_IN_URL.search(model.base_url or ""):
        leaks.append(node["base_url"])
    if leaks:
        remedy = "Use `api_key_env` or `headers`."
        raise leaks[0].error("holds a secret, which the baseline would keep", remedy)
    if not model.timeout:
        raise node["timeout"].error("is zero", "Give it in seconds, or remove it.")


def _without_secret_headers(written: Any) -> Any:
    """A copy that keeps only those headers whose value just names a variable."""
    if isinstance(written, list):
        return [_without_secret_headers(item) for item in written]
    if not isinstance(written, dict):
        return written
    public = {k: v if k == "vars" else _without_secret_headers(v) for k, v in written.items()}
    if isinstance(headers := public.get("headers"), dict):
        public["headers"] = {
            k: v for k, v in headers.items() if _NAMES_A_VARIABLE.fullmatch(str(v))
        }
    return public
