"""What a pull request does to the test itself, so that a reviewer sees it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields

from context_rot.config.golden import GoldenReader
from context_rot.core.errors import InputError
from context_rot.core.settings import Config, Suite
from context_rot.core.units import count_of, format_tokens
from context_rot.files.tree import Tree

_AFTER_MERGE = "the base's value applies until this is merged"
_PERCENTAGES = ("_drop", "_increase", "min_recall", "min_adherence", "effective_at")
_NAMES_SHOWN = 5


def list_changes(base_tree: Tree, base: Config, golden: GoldenReader, head: Config) -> list[str]:
    changes = list(_settings(base, head, ("effective_at", "seed", "tokenizer", "baseline")))
    changes += _settings(base.budget, head.budget, ("spend_usd", "spend_tokens"), "budget.")
    changes += _prices(base, head)
    if _content(base_tree, base.baseline) != _content(golden.tree, base.baseline):
        changes.append("The baseline file is changed; the base's is the one compared with.")
    changes += (f"Suite `{name}` is added." for name in head.suites if name not in base.suites)
    base_golden = GoldenReader(base_tree, golden.folder)
    # A change that all suites share is one change.
    by_suite: dict[str, list[str]] = {}
    for name, before in base.suites.items():
        if name not in head.suites:
            changes.append(f"Suite `{name}` is removed; it is checked until this is merged.")
            continue
        after = head.suites[name]
        for change in (*_suite(before, after), *_sessions(base_golden, before, golden, after)):
            by_suite.setdefault(change, []).append(name)
    for change, names in by_suite.items():
        changes.append(change if len(names) == len(base.suites) else f"In {_some(names)}: {change}")
    return changes


def _prices(base: Config, head: Config) -> Iterator[str]:
    before = {model.label: model.price for model in base.models}
    for label, price in {model.label: model.price for model in head.models}.items():
        if before.get(label, price) != price:
            yield f"The price of `{label}` is changed; {_AFTER_MERGE}."
        elif price and label not in before:
            rates = f"{price.input:g} in and {price.output:g} out"
            yield f"This change prices `{label}` itself, at {rates}, in USD per million tokens."


def _content(tree: Tree, path: str) -> bytes | None:
    return tree.read(path).replace(b"\r\n", b"\n") if tree.exists(path) else None


def _settings(
    before: object, after: object, keys: Sequence[str], prefix: str = ""
) -> Iterator[str]:
    for key in keys:
        old, new = getattr(before, key), getattr(after, key)
        if old != new:
            values = f"from {_show(key, old)} to {_show(key, new)}"
            yield f"`{prefix}{key}` is changed {values}; {_AFTER_MERGE}."


def _show(key: str, value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(format_tokens(n) if isinstance(n, int) else n for n in value) or "all"
    if isinstance(value, float):
        return f"{value * 100:g}" if key.endswith(_PERCENTAGES) else f"{value:g}"
    return "unset" if value is None else str(value)


def _suite(before: Suite, after: Suite) -> Iterator[str]:
    yield from _settings(before, after, ("lengths", "samples", "shuffle_filler"))
    yield from _settings(before.canaries, after.canaries, ("kinds", "distractors"), "canaries.")
    limits = [field.name for field in fields(before.budget) if not field.name.startswith("spend")]
    yield from _settings(before.budget, after.budget, limits, "budget.")
    for key in ("filler", "judge"):
        if getattr(before, key) != getattr(after, key):
            yield f"`{key}` is changed, for both sides."
    yield from _edits("Rule", {r.id: r for r in before.rules}, {r.id: r for r in after.rules})


def _sessions(old: GoldenReader, before: Suite, new: GoldenReader, after: Suite) -> Iterator[str]:
    was, now = old.paths(before.sessions, before.where), new.paths(after.sessions, after.where)
    kept = set(now)
    edited = [p for p in was if p in kept and _content(old.tree, p) != _content(new.tree, p)]
    removed = [path for path in was if path not in kept]
    for verb, paths in (
        ("Removed", removed),
        ("Edited", edited),
        ("Added", sorted(kept - set(was))),
    ):
        if paths:
            names = _some([new.name(path) for path in paths])
            yield f"{verb} {count_of(len(paths), 'session file')}: {names}."
    yield from _edits("Probe", _probes(old, edited + removed), _probes(new, edited))


def _probes(golden: GoldenReader, paths: Sequence[str]) -> dict[str, object]:
    probes: dict[str, object] = {}
    for path in paths:
        try:
            sessions = golden.read(path)
        except InputError:
            continue  # the base's file may be the very thing that this change repairs
        probes |= {f"{s.name}: {probe.id}": probe for s in sessions for probe in s.probes}
    return probes


def _edits(noun: str, before: Mapping[str, object], after: Mapping[str, object]) -> Iterator[str]:
    for name, old in before.items():
        if name not in after:
            yield f"{noun} `{name}` is removed."
        elif after[name] != old:
            yield f"{noun} `{name}` is edited, for both sides."


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(f"`{name}`" for name in names[:_NAMES_SHOWN]) + f" and {more} more" * (
        more > 0
    )
