"""Reading `context-rot.yml`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from context_rot.config.node import Node
from context_rot.config.rules import read_rules
from context_rot.config.schemas import CONFIG_SCHEMA, MAX_LENGTH
from context_rot.config.setups import inherit, overlay, read_model, read_setup
from context_rot.core.errors import InputError
from context_rot.core.settings import Budget, Canaries, Config, Suite
from context_rot.core.units import format_tokens
from context_rot.files.schema import validate
from context_rot.files.tree import Tree, join
from context_rot.files.yamlfile import parse_yaml

CONFIG_VERSION = 1
_SHORTEST_LENGTH = 32
_CAPS = ("spend_usd", "spend_tokens")


def load_config(tree: Tree, path: str, checkout: Path = Path()) -> Config:
    """`tree` may be a commit, so `checkout` says where files of the machine's are looked for."""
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
    validate(root.file, CONFIG_SCHEMA)
    suites = root["suites"].entries()
    baseline = root["baseline"].value or ".context-rot/baseline.json"
    return Config(
        path,
        {name: _suite(name, root, node) for name, node in suites.items()},
        join(root.folder, baseline, root["baseline"].where),
        _run_budget([root, *suites.values()]),
        **root.given(
            effective_at=Node.share, seed=Node.whole, tokenizer=Node.text, concurrency=Node.whole
        ),
    )


def _suite(name: str, root: Node, node: Node) -> Suite:
    keys = overlay(root, node)
    ladder = {"lengths": _lengths, "samples": Node.whole}
    own = node.given(
        rules=read_rules,
        filler=_filler,
        shuffle_filler=Node.flag,
        canaries=lambda given: Canaries(**given.given(kinds=Node.texts, distractors=Node.whole)),
        judge=lambda judge: read_model(inherit(keys["model"], judge)),
        **ladder,
    )
    variants = node["variants"].entries().items()
    return Suite(
        name,
        node.where,
        read_setup(keys),
        node["sessions"].paths(),
        budget=Budget(**_budget(root) | _budget(node)),
        variants={label: read_setup(overlay(root, node, variant)) for label, variant in variants},
        **root.given(**ladder) | own,
    )


def _lengths(node: Node) -> tuple[int, ...]:
    # Reports name a length by its short form, so two that share one are the same to a reader.
    lengths = {format_tokens(item.tokens()): item.tokens() for item in node}
    for item in node:
        if not _SHORTEST_LENGTH <= item.tokens() <= MAX_LENGTH:
            raise item.error(
                f"is {item.tokens():,} tokens",
                f"Use {_SHORTEST_LENGTH} to {format_tokens(MAX_LENGTH)}, written like `12.5k`.",
            )
        if lengths[format_tokens(item.tokens())] != item.tokens():
            raise item.error("is too close to another length", "Remove one of them.")
    return tuple(sorted(lengths.values()))


def _filler(node: Node) -> str | tuple[str, ...]:
    return str(node.value) if node.value in ("auto", "sessions", "neutral") else node.paths()


def _budget(owner: Node) -> dict[str, Any]:
    return owner["budget"].given(
        recall_drop=Node.percent,
        adherence_drop=Node.percent,
        cost_increase=Node.percent,
        spend_usd=Node.number,
        spend_tokens=Node.tokens,
        min_recall=Node.share,
        min_adherence=Node.share,
        min_effective_context=Node.tokens,
        max_request_tokens=Node.tokens,
    )


def _run_budget(owners: list[Node]) -> Budget:
    """A run has one cap, and nobody who wrote a cap should see it passed."""
    budgets = [_budget(owner) for owner in owners]
    caps = {key: [budget[key] for budget in budgets if key in budget] for key in _CAPS}
    return replace(Budget(**budgets[0]), **{key: min(set_) for key, set_ in caps.items() if set_})
