"""The digests that a baseline keeps of the watched files, and the changes since they were taken.

A file is parsed only if it comes near a model, and at a check only if its text has changed too.
"""

import hashlib
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from context_rot.baseline.model import WatchedFile
from context_rot.config.settings import Config, Suite
from context_rot.core.errors import InputError
from context_rot.core.hashing import digest
from context_rot.core.untested import Untested
from context_rot.files.tree import Tree
from context_rot.project.watch import signs
from context_rot.project.watch.changes import REMEDY
from context_rot.project.watch.dependencies import lists_dependencies
from context_rot.project.watch.source import Edit, Source
from context_rot.project.watch.watcher import LISTED, Reason, Watcher, files_of, read_source

_DIGITS = 12
_REMOVED = (1, "loses something that was watched")


class WatchedFiles:
    """What `suite` watches in `tree`. `read` holds the files that the setups read."""

    def __init__(self, tree: Tree, suite: Suite, config: Config, read: Collection[str]) -> None:
        self._tree, self._folder, self._read = tree, posixpath.dirname(config.path), read
        self._files = files_of(tree, self._folder)
        self._code = self._files.code.near_a_model
        self._watcher = Watcher(self._files, self._code, suite, config, read)

    def digests(self, before: Mapping[str, WatchedFile] | None) -> Mapping[str, WatchedFile]:
        """`before`, if nothing watched has changed, so that other edits leave the baseline be."""
        if before is not None and not self.changes_since(before):
            return before
        now = {}
        for path in self._candidates():
            source = read_source(self._tree, path)
            parts = tuple(sorted(self._parts(source)))
            name = posixpath.relpath(f"/{path}", f"/{self._folder}")
            now[name] = WatchedFile(self._text(path), _meaning(source) if parts else "", parts)
        return now

    def changes_since(self, recorded: Mapping[str, WatchedFile]) -> list[Untested]:
        before = {
            posixpath.normpath(posixpath.join(self._folder, n)): recorded[n] for n in recorded
        }
        found = []
        for path in sorted({*self._candidates(), *filter(self._covers, before)}):
            if reason := self._reason(path, before.get(path, WatchedFile("", "", ()))):
                message = (
                    f"Since the baseline, `{path}:{reason[0]}` {reason[1]}. {REMEDY} To let it"
                    " stand, run `context-rot baseline`."
                )
                found.append(Untested(message, path, reason[0]))
        return found

    def _reason(self, path: str, old: WatchedFile) -> Reason | None:
        if old.text == self._text(path):
            return None
        source = read_source(self._tree, path)
        if old.meaning and old.meaning == _meaning(source) and not self._watcher.lists(path):
            return None
        parts = self._parts(source)
        gone = None if parts.keys() >= set(old.parts) else _REMOVED
        return next((reason for part, reason in parts.items() if part not in old.parts), gone)

    def _covers(self, path: str) -> bool:
        inside = not path.startswith(("/", "../"))
        return inside and (self._watcher.lists(path) or self._watcher.looks_into(path))

    def _candidates(self) -> Iterator[str]:
        """The files that may hold something watched."""
        near = {source.path for source in self._code.sources}
        code = {source.path: source for source in self._files.code.sources}

        def may_matter(path: str) -> bool:
            if path in near or lists_dependencies(path):
                return True
            if path.endswith(signs.TEXT):
                return path not in self._read and any(self._code.naming(path))
            text = (code.get(path) or read_source(self._tree, path)).text
            if len(text) > signs.LARGEST_SOURCE:
                return False
            if path in self._read or signs.may_name_a_model(text):
                return True
            if path in code:
                return bool(
                    near and (signs.TOOL_DECLARATION.search(text) or signs.ROLE.search(text))
                )
            keys = set(re.findall(r"([\w.-]++)[\"']? *(?:[:=]|$)", text, re.M))
            # `window` takes its meaning from the key above it.
            is_setting = "window" in keys or any(map(self._watcher.is_request_setting, keys))
            return is_setting or any(self._code.naming(path))

        for path in self._files.versions:
            if self._watcher.lists(path) or (self._watcher.looks_into(path) and may_matter(path)):
                yield path

    def _parts(self, source: Source) -> dict[str, Reason]:
        """By its digest, where each watched thing is and what a change to it does."""
        found = list(self._by_default(source)) if self._watcher.looks_into(source.path) else []
        if self._watcher.lists(source.path) and (text := self._text(source.path)):
            found.append((text, (1, LISTED)))
        return {digest(content)[:_DIGITS]: reason for content, reason in found}

    def _by_default(self, source: Source) -> Iterator[tuple[object, Reason]]:
        path, nothing = source.path, Source(source.path, "")
        if lists_dependencies(path):
            for library in self._watcher.libraries(nothing, source):
                yield (library.name, library.versions), (library.line, library.change)
        elif not 0 < len(source.text) <= signs.LARGEST_SOURCE:
            return
        elif path.endswith(signs.TEXT):
            if what := self._watcher.text(path):
                yield self._text(path), (1, what)
        else:
            groups = defaultdict(list)
            every = (Edit(source, line, line.number) for line in source.lines)
            for each in self._watcher.lines(nothing, source, every):
                groups[each.what].append(each)
            for what, group in groups.items():
                content = [
                    each.only or (each.edit.line.indent, each.edit.line.code) for each in group
                ]
                yield content, (group[0].edit.number, what)

    def _text(self, path: str) -> str:
        with suppress(InputError):
            data = self._tree.read(path).replace(b"\r\n", b"\n")
            return hashlib.sha256(data).hexdigest()[:_DIGITS]
        return ""


def _meaning(source: Source) -> str:
    is_data = source.path.endswith(signs.TEXT) or lists_dependencies(source.path)
    unparsed = is_data or len(source.text) > signs.LARGEST_SOURCE
    return "" if unparsed else digest(source.meaning)[:_DIGITS]
