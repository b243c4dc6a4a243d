"""One function of the team's, in one version of the repository."""

import json
import re
import threading
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from context_rot.core.errors import InputError, Where
from context_rot.core.settings import PromptSource
from context_rot.files.tree import Tree, join
from context_rot.hooks.process import EndedError, Process
from context_rot.hooks.sources import keepable

DEADLINE_SECONDS = 120.0

_TARGET = re.compile(r"(.+\.py|\w+(?:\.\w+)*):(\w+(?:\.\w+)*)")
_NOT_FOUND = (
    "Check the name. Modules are looked for in the config's folder, the repository's root and its "
    "`src`, and then where context-rot is installed, so install it beside your own packages."
)


class Hook:
    """Its process starts at first use, and ends when the hook is dropped or the program exits."""

    def __init__(self, tree: Tree, source: PromptSource, seconds: float = DEADLINE_SECONDS) -> None:
        target = _TARGET.fullmatch(source.python or "")
        if target is None:
            raise InputError(
                source.where,
                f"`{source.python}` does not name a function",
                "Write `package.module:function` or `path/to/file.py:function`.",
            )
        self._tree = tree
        self._source = source
        self._seconds = seconds
        self._module, self._function = target.groups()
        if self._module.endswith(".py"):
            self._module = join(source.folder, self._module, source.where)
            if not tree.exists(self._module):
                remedy = "Check the path; it is relative to the config."
                raise InputError(source.where, f"there is no file `{self._module}`", remedy)
        self._process: Process | None = None
        self._lock = threading.Lock()

    @property
    def parameters(self) -> Mapping[str, bool]:
        """The function's named parameters in order, and whether each is required."""
        return dict(self._about["parameters"])

    @property
    def where(self) -> Where:
        """Where the function is defined, or else where the config names it."""
        place = self._about["place"]
        return Where(*place) if place else self._source.where

    def call(self, /, **arguments: Any) -> Any:
        """The function's result, given those of `arguments` that it takes."""
        if not self._about["takes_any"]:
            arguments = {name: arguments[name] for name in self.parameters if name in arguments}
        return self._ask(arguments)

    @cached_property
    def _about(self) -> Any:
        return self._ask(None)

    def _start(self) -> Process:
        root = self._tree.folder()
        folder = root / self._source.folder
        module = str(root / self._module) if self._module.endswith(".py") else self._module
        arguments = [str(root), str(folder), module, self._function]
        return Process(folder if folder.is_dir() else root, arguments)

    def _ask(self, arguments: Mapping[str, Any] | None) -> Any:
        line = json.dumps(arguments, default=dict)
        name, where = f"`{self._source.python}`", self._source.where
        with self._lock:
            if self._process is None or not self._process.close.alive:
                self._process = self._start()
            try:
                answer = json.loads(self._process.ask(line, self._seconds))
            except TimeoutError:
                cause = f"{name} did not return within {self._seconds:g} seconds"
                raise InputError(where, cause, "Look for a loop, or a call that waits.") from None
            except EndedError as error:
                cause = f"{name} ended its process ({error})"
                raise InputError(where, cause, "Run it by itself to see why.") from None
        if answer["files"]:
            for path in keepable(self._tree.folder(), self._source.folder, answer["files"]):
                self._tree.text(path)
        if "error" in answer:
            raise self._failure(answer["error"], loading=arguments is None)
        return answer["value"]

    def _failure(self, error: Mapping[str, Any], *, loading: bool) -> InputError:
        lost = error["kind"] == "ModuleNotFoundError" or (loading and not error["place"])
        verb = "cannot be loaded" if loading else "failed"
        return InputError(
            Where(*error["place"]) if error["place"] else self._source.where,
            f"`{self._source.python}` {verb} ({error['kind']}: {error['message']})",
            _NOT_FOUND if lost else "Correct the function, or what the config passes to it.",
        )
