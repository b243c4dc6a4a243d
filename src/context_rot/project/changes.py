"""Lists a pull request's edits to budgets, suites, probes and rules, for its reviewer."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields

from context_rot.config.settings import Config, Suite
from context_rot.core.errors import InputError
from context_rot.core.units import count_of, format_tokens, listed
from context_rot.files.tree import Tree, join
from context_rot.project.golden import GoldenReader

_AFTER_MERGE = "the base's value applies until this is merged"
_ALSO_APPLIES = "the base's applies too until this is merged"
_PERCENTAGES = ("_drop", "_increase", "min_recall", "min_adherence", "effective_at")
_NAMES_SHOWN = 5
# A NUL means UTF-16, in which this pattern could not find the key.
_LINKS_A_TRANSCRIPT = re.compile(rb"transcript[\"']?\s*:|\0")


def list_changes(
    base_golden: GoldenReader, base: Config, golden: GoldenReader, head: Config
) -> list[str]:
    changes = list(_settings(base, head, ("effective_at", "seed", "tokenizer", "baseline")))
    changes += _settings(base.budget, head.budget, ("spend_usd", "spend_tokens"), "budget.")
    changes += _prices(base, head)
    if _content(base_golden.tree, base.baseline) != _content(golden.tree, head.baseline):
        changes.append("The baseline file is changed; the base's is the one compared with.")
    changes += (f"Suite `{name}` is added." for name in head.suites if name not in base.suites)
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


def same_tests(old: GoldenReader, before: Suite, new: GoldenReader, after: Suite) -> bool:
    """Whether a suite has the same sessions, probes, rules and judge on both sides."""
    if (before.rules, before.judge) != (after.rules, after.judge):
        return False
    globs = [(before.sessions, after.sessions)]
    if not isinstance(before.filler, str) and not isinstance(after.filler, str):
        globs.append((before.filler, after.filler))
    elif before.filler != after.filler:
        return False
    for was, now in globs:
        files = _files(old, was, before)
        # A fixture's transcript is a file that the globs need not find.
        linked = any(_LINKS_A_TRANSCRIPT.search(data or b"") for data in files.values())
        if not linked and before.columns == after.columns and files == _files(new, now, after):
            continue
        try:
            sessions = old.sessions(was, before.where, before.columns)
            if sessions != new.sessions(now, after.where, after.columns):
                return False
        except InputError:
            return False
    return True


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
    if before.setup.models and not after.setup.models:
        yield "`model` is removed; it applies until this is merged."
    for key in ("filler", "judge"):
        if getattr(before, key) != getattr(after, key):
            yield f"`{key}` is changed; {_ALSO_APPLIES}."
    yield from _edits("Rule", {r.id: r for r in before.rules}, {r.id: r for r in after.rules})


def _sessions(old: GoldenReader, before: Suite, new: GoldenReader, after: Suite) -> Iterator[str]:
    was, now = _files(old, before.sessions, before), _files(new, after.sessions, after)
    edited = [name for name in was if name in now and was[name] != now[name]]
    removed = [name for name in was if name not in now]
    added = [name for name in now if name not in was]
    for verb, names in (("Removed", removed), ("Edited", edited), ("Added", added)):
        if names:
            yield f"{verb} {count_of(len(names), 'session file')}: {_some(names)}."
    yield from _edits("Probe", _probes(old, edited + removed), _probes(new, edited))


def _files(golden: GoldenReader, globs: Sequence[str], suite: Suite) -> dict[str, bytes | None]:
    """By their name from the config, which a move of its folder keeps."""
    paths = golden.paths(globs, suite.where)
    return {golden.name(path): _content(golden.tree, path) for path in paths}


def _probes(golden: GoldenReader, names: Sequence[str]) -> dict[str, object]:
    probes: dict[str, object] = {}
    for name in names:
        try:
            sessions = golden.read(join(golden.folder, name, name))
        except InputError:
            continue  # the base's file may be the very thing that this change repairs
        probes |= {f"{s.name}: {probe.id}": probe for s in sessions for probe in s.probes}
    return probes


def _edits(noun: str, before: Mapping[str, object], after: Mapping[str, object]) -> Iterator[str]:
    for name, old in before.items():
        if name not in after:
            yield f"{noun} `{name}` is removed; it applies until this is merged."
        elif after[name] != old:
            yield f"{noun} `{name}` is edited; {_ALSO_APPLIES}."


def _some(names: Sequence[str]) -> str:
    return listed([f"`{name}`" for name in names], _NAMES_SHOWN)
