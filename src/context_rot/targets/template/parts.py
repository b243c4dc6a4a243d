"""Splits a change of setup into parts, and builds the target that has only some of them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from context_rot.core.errors import Where
from context_rot.files.tree import MemoryTree
from context_rot.targets.parts import Part, apply_edits, by_line, split_edits
from context_rot.targets.template.target import TemplateTarget

_SETTINGS = ("history", "tools", "vars", "reminder", "bind", "prompt")
_MOST_LINES = 32
"""A change with more edited lines than this is split by hunk, not by line."""


def split_change(
    base: TemplateTarget, head: TemplateTarget, suite: Where, config_text: str
) -> list[Part]:
    """`suite` is the suite's place in head's config."""
    parts = [
        Part(kind, Where(suite.path, _line_of(word, config_text, suite.line or 1)))
        for kind, word in _settings(base, head)
    ]
    was, now = _files(base), _files(head)
    edits = [e for path in now if path in was for e in split_edits(path, was[path], now[path])]
    lines = [line for edit in edits for line in by_line(edit, was[edit.where.path])]
    return parts + (lines if len(lines) <= _MOST_LINES else edits)


def with_parts(base: TemplateTarget, head: TemplateTarget, parts: Sequence[Part]) -> TemplateTarget:
    """The base, with only these parts of head."""
    kinds = {part.kind for part in parts}
    model = (head if "model" in kinds else base).setup.model
    model = replace(model, params=(head if "params" in kinds else base).setup.model.params)
    taken = {key: getattr(head.setup, key) for key in _SETTINGS if key in kinds}
    files = _files(head) | _files(base)
    for path, lines in files.items():
        edits = (part for part in parts if part.kind == "edit" and part.where.path == path)
        files[path] = apply_edits(lines, edits)
    tree = MemoryTree({path: "\n".join(lines) for path, lines in files.items()})
    return TemplateTarget(replace(base.setup, model=model, **taken), tree, head.tokenizer)


def _settings(base: TemplateTarget, head: TemplateTarget) -> Iterator[tuple[str, str]]:
    """Each changed setting, with a word that its line in the config holds."""
    was, now = base.setup.model, head.setup.model
    if replace(was, params={}).digest != replace(now, params={}).digest:
        yield "model", now.name if now.name != was.name else "model"
    if was.params != now.params:
        yield "params", next((k for k, v in now.params.items() if was.params.get(k) != v), "model")
    for key in _SETTINGS:
        old, new = base.setup.written.get(key), head.setup.written.get(key)
        if old != new:
            before = old if isinstance(old, dict) else {}
            inner = (k for k in new if before.get(k) != new[k]) if isinstance(new, dict) else ()
            yield key, next(iter(inner), key)


def _line_of(word: str, text: str, start: int) -> int:
    """The first line with `word` from the suite's own on, else above it, else the suite's."""
    pattern = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])")
    found = [n for n, line in enumerate(text.split("\n"), 1) if pattern.search(line)]
    return min(found, key=lambda n: (n < start, n), default=start)


def _files(target: TemplateTarget) -> dict[str, list[str]]:
    folder = target.setup.prompt.folder or "."
    return {
        posixpath.normpath(f"{folder}/{name}"): text.split("\n")
        for name, text in target.sources.items()
    }
