"""Reading `context-rot.yml`: what suites inherit. The keys themselves are in `config`."""

import re
from dataclasses import replace
from pathlib import Path

from context_rot.config.settings import CONFIG_VERSION, Config, Suite
from context_rot.core.errors import InputError
from context_rot.core.hashing import digest
from context_rot.files.tree import Tree
from context_rot.files.yamlfile import parse_yaml
from context_rot.project.node import Node
from context_rot.project.rules import read_rules
from context_rot.project.schemas import validate_as
from context_rot.project.setups import check_model, inherit, overlay, read_setup

_TEMPLATE_KEYS = ("prompt", "bind", "reminder", "tools", "history")


def load_config(tree: Tree, path: str, checkout: Path = Path()) -> Config:
    """Read and validate the config at `path`.

    `tree` may be a commit, so `checkout` says where files of the machine's are looked for.
    """
    if not tree.exists(path):
        raise InputError(
            path, "there is no config here", "Run `context-rot init`, or pass `--config PATH`."
        )
    root = Node.of(parse_yaml(tree.text(path), path), checkout)
    version = root["version"].value
    if isinstance(version, int) and version != CONFIG_VERSION:
        raise root["version"].error(
            f"is {version}, and this release reads version {CONFIG_VERSION}",
            "Upgrade context-rot, or correct it.",
        )
    validate_as(root.file, Config)
    suites = {name: _suite(name, root, node) for name, node in root["suites"].entries().items()}
    return _with_smallest_caps(root.read(Config, path=path, suites=suites), root)


def short_name(path: str) -> str:
    """A name for the config at `path` that suits a cache, an artifact and a branch."""
    if path == "context-rot.yml":
        return "context-rot"
    folder = path.removesuffix("/context-rot.yml")
    name = re.sub(r"[^a-z0-9]+", "-", folder.lower())[-60:].strip("-")
    # Two paths may differ only in what the name leaves out.
    unique = name.replace("-", "/") == folder != path and name != "context-rot"
    return name if unique else f"{name}-{digest(path)[:6]}".lstrip("-")


def _suite(name: str, root: Node, node: Node) -> Suite:
    _check_what_is_tested(root, node)
    layers = (node,) if node["app"] else (root, node)
    setup = overlay(*layers)
    keys = {key: root[key] for key in ("lengths", "samples") if root[key]} | node.entries()
    keys["budget"] = node["budget"].with_entries(
        root["budget"].entries() | node["budget"].entries()
    )
    if node["judge"]:
        keys["judge"] = inherit(setup["model"], node["judge"])
    variants = node["variants"].entries().items()
    suite = node.with_entries(keys).read(
        Suite,
        name=name,
        setup=read_setup(setup),
        rules=read_rules(node["rules"]),
        variants={label: read_setup(overlay(*layers, variant)) for label, variant in variants},
    )
    if suite.judge:
        check_model(suite.judge, keys["judge"])
    return suite


def _check_what_is_tested(root: Node, suite: Node) -> None:
    if not suite["app"] and not suite["prompt"]:
        raise suite.error("lacks `prompt`", "Add it, or `app` to test your own application.")
    if not suite["app"] and not root["model"] and not suite["model"]["provider"]:
        raise suite.error("has no model", "Add `model` with a `provider` and a `name`.")
    for key in _TEMPLATE_KEYS if suite["app"] else ():
        if suite[key]:
            remedy = "List the tools that may run under `app.tools`." if key == "tools" else ""
            raise suite[key].error(
                "has no use beside `app`, whose code builds the requests", remedy or "Remove it."
            )


def _with_smallest_caps(config: Config, root: Node) -> Config:
    """The config with the smallest cap that any suite sets, since a run has only one."""
    budgets = [(config.budget, root)]
    budgets += [(suite.budget, root["suites"][name]) for name, suite in config.suites.items()]
    smallest = {}
    for cap in ("spend_usd", "spend_tokens"):
        if written := [getattr(budget, cap) for budget, node in budgets if node["budget"][cap]]:
            smallest[cap] = min(written)
    return replace(config, budget=replace(config.budget, **smallest))
