"""Follows a name from the file that defines it to code that calls a model."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property

from context_rot.project.watch import signs
from context_rot.project.watch.blocks import blocks_of
from context_rot.project.watch.imports import foreign_words, importable_names, imported_names
from context_rot.project.watch.source import Source

_MAX_STEPS = 4
_WORD = re.compile(r"\w+")
_EMBED = re.compile(r"(//go:embed .*\s)\s*(?:var )?(\w+)")


class Codebase:
    """The source files of the new version, linked by the names in them."""

    def __init__(self, sources: Iterable[Source], paths: Iterable[str]) -> None:
        self._unread = sources
        self._local = frozenset(part.removesuffix(".py") for p in paths for part in p.split("/"))
        self.library = cache(self._library)
        self._imported = cache(imported_names)
        self._names = cache(importable_names)
        self.calls_a_model = cache(self._calls_a_model)

    def _library(self, source: Source) -> str | None:
        return signs.model_library(source.path, source.text, self._local)

    @cached_property
    def sources(self) -> list[Source]:
        return list(self._unread)

    @cached_property
    def _clients(self) -> list[Source]:
        return [source for source in self.sources if self.library(source)]

    @property
    def has_clients(self) -> bool:
        return bool(self._clients)

    @cached_property
    def request_words(self) -> frozenset[str]:
        """The folded names from which the code that calls a model builds its requests."""
        callers = filter(self.calls_a_model, self.sources)
        return frozenset(word for each in callers for word in signs.request_words(each.text))

    def _calls_a_model(self, source: Source) -> bool:
        """Whether it uses a model library, itself or through a file that it imports."""
        return bool(self.library(source)) or any(self._refers(source, c) for c in self._clients)

    def user_of(self, name: str, home: Source) -> str | None:
        """A file that calls a model and uses `name`, itself or inside another prompt."""
        wanted, seen = {(name, home)}, {(name, home)}
        for _ in range(_MAX_STEPS):
            holders = set()
            for word, source in sorted(wanted, key=lambda pair: (pair[0], pair[1].path)):
                for user in self._mentioning(word, source):
                    if self.calls_a_model(user):
                        return user.path
                    holders |= {(holder, user) for holder in _holders(word, user)}
            wanted = holders - seen
            seen |= holders
        return None

    def reader_of(self, path: str) -> str | None:
        """A file that names the data file at `path`, and calls a model or feeds one that does."""
        for source, quoted in self.naming(path):
            lines = [line for line in source.lines if quoted.search(line.code)]
            names = {d.name for line in lines for d in source.definitions_at(line)[:1]}
            # Go's directive is a comment, above the variable that it fills.
            embeds = _EMBED.findall(source.text)
            names |= {name for directive, name in embeds if quoted.search(directive)}
            if (lines or names) and self.calls_a_model(source):
                return source.path
            if any(self.user_of(name, source) for name in names):
                return source.path
        return None

    def naming(self, path: str) -> Iterator[tuple[Source, re.Pattern[str]]]:
        """Each file that names the data file at `path`, and the pattern that finds the name."""
        folder, name = posixpath.split(path)
        words = {name}
        if "prompt" in path.lower():  # code often builds such a path from parts
            words.add(name.partition(".")[0])
        if "prompt" in folder.lower():
            words.add(posixpath.basename(folder))
        either = "|".join(map(re.escape, words))
        quoted = rf"[\"'`/\\](?:{either})(?:[\"'`]|/[\"'{{$*])|go:embed .*\b(?:{either})[\s/]"
        for source in self.sources:
            if any(word in source.text for word in words) and re.search(quoted, source.text):
                yield source, re.compile(quoted)

    @cached_property
    def near_a_model(self) -> "Codebase":
        """The files that call a model, and those that `user_of` could lead from to one of them.

        No file is parsed to find them, so that a large repository stays cheap.
        """
        # For each file, the words that it passes on, and a file that calls a model with them.
        users = {
            source: dict.fromkeys(_WORD.findall(source.text), source.path)
            for source in self.sources
            if self.calls_a_model(source)
        }
        near, used = set(users), set[tuple[Source, str]]()
        blocks = cache(lambda source: blocks_of(source, self.request_words))
        seen_by = defaultdict[str, list[Mapping[str, str]]](list)
        for step in range(_MAX_STEPS):
            holders = defaultdict[Source, dict[str, str]](dict)
            for user, words in users.items():
                foreign, anyone = (
                    {"", *foreign_words(user, set(words))},
                    min(words.values(), default=""),
                )
                for home in (user, *self._seen_from(user)):
                    seen_by[home.path].append(words)
                    for name in sorted(blocks(home).keys() & (words if home == user else foreign)):
                        block, caller = blocks(home)[name], words.get(name, anyone)
                        # Most classes lead to most of a repository.
                        if (home, name) not in used and not (step and block.kind == "class"):
                            used.add((home, name))
                            near.add(home)
                            passed = _WORD.findall("" if block.kind == "function" else block.text)
                            if not name:
                                seen_by[home.path].append({"default": caller})
                            holders[home] = dict.fromkeys(passed, caller) | holders[home]
            users = {holder: words for holder, words in holders.items() if words}
        return _NearAModel((s for s in self.sources if s in near), self._local, seen_by)

    def _seen_from(self, user: Source) -> list[Source]:
        found = {home for name in self._imported(user) for home in self._by_name.get(name, ())}
        return sorted(found, key=lambda home: home.path)

    @cached_property
    def _by_name(self) -> dict[str, list[Source]]:
        found = defaultdict(list)
        for source in self.sources:
            for name in self._names(source.path, or_folder=True):
                found[name].append(source)
        return found

    def _mentioning(self, name: str, home: Source) -> Iterator[Source]:
        word = re.compile(rf"\b{re.escape(name)}\b")
        default = _is_default(name, home)
        for source in self.sources:
            named = default or (name in source.text and word.search(source.text))
            if named and (source.path == home.path or self._refers(source, home, or_folder=True)):
                yield source

    def _refers(self, source: Source, other: Source, or_folder: bool = False) -> bool:
        """Whether `source` seems to import `other`, or with `or_folder` the package around it."""
        if self._imported(source).isdisjoint(self._names(other.path, or_folder)):
            return False
        if or_folder or source.path.endswith(signs.SCRIPTS):
            return True
        # Elsewhere a package's files see each other, and a class is named after its file.
        folder, name = posixpath.split(other.path)
        stem, suffix = posixpath.splitext(name)
        return (suffix == ".go" and posixpath.dirname(source.path) == folder) or stem in source.text


class _NearAModel(Codebase):
    """Knows each name's users already, since following every name back would take minutes."""

    def __init__(
        self,
        sources: Iterable[Source],
        paths: Iterable[str],
        seen_by: Mapping[str, Sequence[Mapping[str, str]]],
    ) -> None:
        super().__init__(sources, paths)
        self._seen_by = seen_by

    def user_of(self, name: str, home: Source) -> str | None:
        wanted = "default" if _is_default(name, home) else name
        users = (words.get(name) or words.get(wanted) for words in self._seen_by.get(home.path, ()))
        return next(filter(None, users), None)


def _is_default(name: str, home: Source) -> bool:
    """Whether the file exports it by default, so that an importer may call it anything."""
    exported = rf"(?:export default|module\.exports =)[\w ]* {re.escape(name)}\b"
    return name == "default" or (
        home.path.endswith(signs.JAVASCRIPT) and bool(re.search(exported, home.text))
    )


def _holders(name: str, source: Source) -> Iterator[str]:
    """The constants in `source` that are made from `name`, and the functions that build prompts."""
    word = re.compile(rf"\b{re.escape(name)}\b")
    for line in source.lines:
        if word.search(line.code):
            for holder in source.definitions_at(line)[:1]:
                builds = signs.PROMPT_NAME.search(holder.name + source.path)
                if not holder.is_function or builds or signs.HISTORY_NAME.search(holder.name):
                    yield holder.name
