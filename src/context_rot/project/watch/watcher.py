"""Decides which files and lines a suite watches, and why."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import filterfalse
from typing import NamedTuple

from context_rot.config.settings import Config, Suite
from context_rot.core.errors import InputError
from context_rot.files.git import file_versions
from context_rot.files.tree import Tree, matches
from context_rot.project.watch import signs
from context_rot.project.watch.codebase import Codebase
from context_rot.project.watch.dependencies import Library, libraries, lists_dependencies
from context_rot.project.watch.source import Definition, Edit, Source

Reason = tuple[int, str]
"""A line of the new version, and what the change does there."""

LISTED = "changes a file that `watch` lists"

_NOT_SHIPPED = re.compile(
    r"(?:^|/)(?:tests?|testdata|__\w+__|specs?|e2e|docs?|(?:ex|s)amples?|fixtures|evals?|notebooks"
    r"|benchmarks?|node_modules|vendor|third.party|site-packages|venv|dist|\.[\w-]+|\w[\w.]*\.Tests)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|(?-i:README|CHANGELOG|CONTRIBUTING|AGENTS|CLAUDE)[^/]*)$"
    r"|(?:^|/)(?:translations?|locales?|i18n)[/.]"
    r"|/meta/\w+_snapshot\.json$"  # Drizzle writes one with each migration
    r"|(?:[._](?:tests?|spec|stories|min|d)|(?-i:[a-z]Tests?))\.\w+$",
    re.I,
)
_SETTINGS = re.compile(
    r"\.(?:ya?ml|jsonc?|toml|ini|cfg|conf|properties|tf|tfvars|bicep)$|\.env(?:\.[\w.]+)?$|Dockerfile"
)
_MEMBER = re.compile(r"(?:\.|::)([A-Z]+_?\d\w*|[A-Z]+_\w+)")
_NUMBERED = re.compile(r"(?<![\w-])([\w-]++)[\"']? *[:=] *(\d[\d_.]*)")


class Watched(NamedTuple):
    edit: Edit
    what: str
    """What a change to the line does."""
    only: tuple[str, ...] = ()
    """The words that are watched, if the rest of the line is not."""


class Files:
    """The new version of a repository. `folder` is the config's."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self.tree, self._folder = tree, folder
        self.versions = file_versions(tree)
        code = [p for p in self.versions if p.endswith(signs.CODE) and self.is_shipped(p)]
        self.code = Codebase(self._searchable(code), code)

    def is_shipped(self, path: str) -> bool:
        # The config may itself lie in a folder such as `examples/bot`.
        return not _NOT_SHIPPED.search(path.removeprefix(f"{self._folder}/"))

    def _searchable(self, paths: Sequence[str]) -> Iterator[Source]:
        for path in paths:
            with suppress(InputError):
                if len(data := self.tree.read(path)) <= signs.LARGEST_SOURCE:
                    yield Source(path, data.decode("utf-8-sig", "replace"))  # only names matter


files_of = lru_cache(maxsize=1)(Files)  # every suite of a run asks about the same files


def read_source(tree: Tree, path: str) -> Source:
    try:
        return Source(path, tree.text(path))
    except InputError:  # absent on this side, a link that leads out, or no text
        return Source(path, "")


class Watcher:
    """`read` holds the files that the setups read. `code` is where their users are looked for."""

    def __init__(
        self, files: Files, code: Codebase, suite: Suite, config: Config, read: Collection[str]
    ) -> None:
        self._files, self._code, self._read = files, code, read
        self._suite, self._config = suite, config
        self._prompts = [p for each in config.suites.values() for p in each.setup.sources]

    def lists(self, path: str) -> bool:
        """Whether a glob of `watch` names the file, so that all of it is watched."""
        globs = (glob for glob in self._suite.watch if glob != "auto" and glob[0] != "!")
        listed = any(matches(path, glob) for glob in globs)
        return listed and path not in self._read and not self._is_left_out(path)

    def looks_into(self, path: str) -> bool:
        """Whether `auto` covers the file."""
        globs = self._suite.watch
        only_excludes = bool(globs) and all(glob[0] == "!" for glob in globs)
        known = path.endswith(signs.CODE + signs.TEXT) or _SETTINGS.search(path)
        return (
            ("auto" in globs or only_excludes)
            and self._files.is_shipped(path)
            and bool(known or lists_dependencies(path))
            and not self._is_left_out(path)
        )

    def _is_left_out(self, path: str) -> bool:
        globs = [glob for suite in self._config.suites.values() for glob in suite.sessions]
        globs += (glob[1:] for glob in self._suite.watch if glob[0] == "!")
        own = (self._config.path, self._config.baseline)
        return path in own or "context-rot" in path or any(matches(path, glob) for glob in globs)

    def libraries(self, old: Source, new: Source) -> Iterator[Library]:
        return libraries(new.path, old.text, new.text, lambda: self._hook_imports)

    def text(self, path: str) -> str | None:
        """What a change to a text file does."""
        return None if self._is_tested_whole(path) else self._read_by_code(path)

    def lines(self, old: Source, new: Source, changed: Iterable[Edit]) -> Iterator[Watched]:
        """Those of the changed lines that are watched, the most telling first."""
        path, keys = new.path, self._keys(new.path)
        rest = [edit for edit in changed if keys.isdisjoint(d.name for d in edit.definitions)]
        is_code = path.endswith(signs.CODE)
        yield from _model_changes(rest, is_code)
        if self._is_tested_whole(path):
            yield from (_setting(edit) for edit in rest if _sets_parameter(edit))
        elif rest:
            yield from self._code_lines(old, new, rest) if is_code else self._data_lines(path, rest)

    def _keys(self, path: str) -> set[str]:
        return {p.key.rpartition(".")[2] for p in self._prompts if p.key and p.path == path}

    def _is_tested_whole(self, path: str) -> bool:
        # A prompt in code reads only some constants of the modules that it imports.
        in_code = any(p.key and (p.path or "").endswith(signs.CODE) for p in self._prompts)
        in_part = self._keys(path) or (in_code and path.endswith(signs.CODE))
        return path in self._read and not in_part

    def _code_lines(self, old: Source, new: Source, changed: Sequence[Edit]) -> Iterator[Watched]:
        if library := self._code.library(new) or self._code.library(old):
            for edit in sorted(changed, key=lambda e: bool(signs.IMPORT_LINE.match(e.line.code))):
                yield Watched(edit, f"changes code that uses {library}")
        elif signs.TOOL_DECLARATION.search(new.text) and self._code.has_clients:
            yield from (Watched(edit, "changes code that declares a tool") for edit in changed)
        else:
            user_of = cache(lambda name: self._code.user_of(name, new))
            prompts = _system_prompts(old) | _system_prompts(new)
            for edit in changed:
                if name := next(filter(user_of, _request_parts(edit, self._code)), None):
                    where = "a model call" if user_of(name) == new.path else f"`{user_of(name)}`"
                    yield Watched(edit, f"changes `{name}`, which {where} uses")
                elif tuple(edit.definitions) in prompts and self._code.has_clients:
                    yield Watched(edit, f"changes the prompt `{edit.definitions[-1].name}`")

    def _data_lines(self, path: str, changed: Sequence[Edit]) -> Iterator[Watched]:
        def matters(edit: Edit) -> bool:
            names = " ".join([path, *(definition.name for definition in edit.definitions)])
            named = signs.PROMPT_NAME.search(names) or "tool" in path
            return bool(named or _sets_parameter(edit) or _feeds_request(edit, self._code))

        # A framework or the environment hands over settings from files that no code names.
        for edit in changed:
            key = ".".join(definition.name for definition in edit.definitions[-2:])
            if self.is_request_setting(key):
                yield _setting(edit)
        if (found := list(filter(matters, changed))) and (what := self._read_by_code(path)):
            yield from (Watched(edit, what) for edit in found)

    def is_request_setting(self, key: str) -> bool:
        """Whether a key in a settings file shapes requests, by its name alone."""
        # One word, such as `limit`, is the key of too many other things.
        is_compound = re.search(r"(?:[a-z][A-Z]|[^\W_][_-]\w)[^.]*$", key)
        used = is_compound and signs.folded(key) in self._code.request_words
        return bool(used or signs.REQUEST_SETTING.search(key)) and self._code.has_clients

    def _read_by_code(self, path: str) -> str | None:
        reader = self._code.reader_of(path)
        return reader and f"changes a file that `{reader}` reads"

    @cached_property
    def _hook_imports(self) -> set[str]:
        """The installed modules that the suite's hooks import, through any file of their own."""
        files = [path for path in self._files.versions if path.endswith(".py")]
        own = {part.removesuffix(".py") for path in files for part in path.split("/")}
        hooks = [source.python for source in self._suite.setup.sources if source.python]
        queue = [hook.partition(":")[0] for hook in hooks]
        modules: set[str] = set()
        while queue:
            module = queue.pop()
            if module not in modules:
                modules.add(module)
                names = _module_files(module)
                for path in (path for path in files if f"/{path}".endswith(names)):
                    queue += signs.imports(path, read_source(self._files.tree, path).text)
        return {name.partition(".")[0] for name in modules} - own - sys.stdlib_module_names - {""}


def _module_files(module: str) -> tuple[str, ...]:
    """How the paths end of the files that importing `module` may run."""
    parts = module.strip(".").split(".")
    prefixes = ("/".join(parts[: n + 1]) for n in range(len(parts)))
    return tuple(f"/{prefix}{end}" for prefix in prefixes for end in (".py", "/__init__.py"))


def _model_changes(changed: Sequence[Edit], is_code: bool) -> Iterator[Watched]:
    """The lines that bring in or take out a model's name, or a parameter beside it."""
    sides: dict[Source, set[tuple[str, ...]]] = {}
    named = []
    for edit in changed:
        # An SDK's constant, such as `Model.GPT_4O`, names one too.
        members = (each.replace("_", "-") for each in _MEMBER.findall(edit.line.code))
        text = '"'.join([edit.line.strings, *members]) if is_code else edit.line.code
        # A sentence about a model, as on a web page, chooses none.
        pieces = filterfalse(signs.PROSE.search, text.split('"'))
        names = [name for piece in pieces for name in signs.MODEL_NAME.findall(piece)]
        pairs = _NUMBERED.findall(edit.line.code) if names else []
        parameters = [f"{word}={value}" for word, value in pairs if signs.PARAMETER.search(word)]
        for name in names:
            key = (name, *(definition.name for definition in edit.definitions[-1:]), *parameters)
            sides.setdefault(edit.source, set()).add(key)
            named.append((edit, key))
    for edit, key in named:
        if sum(key in keys for keys in sides.values()) == 1:
            yield Watched(edit, f"changes a line that names the model `{key[0]}`", key)
    for edit in changed:
        path = ".".join(definition.name for definition in edit.definitions[-2:])
        is_constant = not any(definition.is_function for definition in edit.definitions)
        if signs.MODEL_SETTING.search(path) and is_constant and (edit.line.strings or not is_code):
            yield _setting(edit)


def _sets_parameter(edit: Edit) -> bool:
    named = any(signs.PARAMETER.search(definition.name) for definition in edit.definitions[-1:])
    # `model = User` belongs to a database.
    is_literal = edit.line.strings or re.search(r"\d", edit.line.code)
    return named and bool(is_literal or not edit.source.path.endswith(signs.CODE))


def _setting(edit: Edit) -> Watched:
    return Watched(edit, f"changes the setting `{edit.definitions[-1].name}`")


def _is_prose(edit: Edit) -> bool:
    """Whether the line is part of a text, which may be joined from several strings."""
    if edit.line.indent is None or signs.PROSE.search(edit.line.strings):
        return True
    if edit.line.code[0] not in "\"'`+f" or not edit.line.strings:
        return False
    return any(signs.PROSE.search(line.strings) for line in edit.source.lines_beside(edit.line))


def _system_prompts(source: Source) -> set[tuple[Definition, ...]]:
    """The places of the texts that are plainly system prompts, however far from a model call."""
    roles = (source.definitions_at(ln) for ln in source.lines if signs.ROLE.search(ln.strings))
    values = (tuple(place) for place in roles if place and not place[-1].is_function)
    return {place for place in values if signs.PROMPT_NAME.search(place[-1].name)}


def _feeds_request(edit: Edit, code: Codebase) -> bool:
    """Whether the line gives a number or a text to a name that a request is built from."""
    name = edit.definitions[-1].name if edit.definitions else ""
    is_used = signs.HISTORY_NAME.search(name) or signs.folded(name) in code.request_words
    is_literal = edit.line.strings or re.search(r"\b\d", edit.line.code)
    return bool(is_used and is_literal and edit.line.indent is not None)


def _request_parts(edit: Edit, code: Codebase) -> Iterator[str]:
    """The names around a changed line that seem to hold a prompt or to shape a request."""
    in_prompts = signs.PROMPT_NAME.search(edit.source.path)
    is_prose = _is_prose(edit)
    names = [definition.name.rpartition(".")[2] for definition in edit.definitions]
    if not names:
        yield from ["default"] if in_prompts and "export default" in edit.source.text else []
        return
    # What a function defines inside itself is not seen by other files.
    functions = [n for n, definition in enumerate(edit.definitions) if definition.is_function]
    visible = names[: functions[0] + 1] if functions else names
    for name in visible:
        if in_prompts or signs.PROMPT_NAME.search(name) or signs.HISTORY_NAME.search(name):
            yield name
    if not functions and (_sets_parameter(edit) or _feeds_request(edit, code)):
        yield names[-1]
    # Inside a function, most names that a request is built from are also used for other things.
    is_plain = re.search(r"\w ?= ?\d+;?$", edit.line.code) or signs.HISTORY_NAME.search(names[-1])
    is_limit = (is_plain and _feeds_request(edit, code)) or (
        _sets_parameter(edit) and re.search(r"\b\d", edit.line.code)
    )
    is_used = functions and signs.folded(visible[-1]) in code.request_words
    above = (line.code for line in edit.source.lines if 0 <= edit.line.number - line.number < 5)
    cuts = signs.CUT.search(edit.line.code) and any(map(signs.HISTORY.search, above))
    if is_limit or is_used or cuts:
        yield visible[-1]
    if is_prose:
        named = any(map(signs.PROMPT_NAME.search, names)) or signs.INSTRUCTION.search(
            edit.line.code
        )
        constant = not functions and not any(map(signs.NOT_FOR_A_MODEL.search, names))
        yield from visible if named or constant else ()
    for holder in edit.source.built_on(edit.definitions[0]):
        named = signs.PROMPT_NAME.search(holder.name) or signs.HISTORY_NAME.search(holder.name)
        if named or (holder.is_function and signs.folded(holder.name) in code.request_words):
            yield holder.name
