"""Calls one Python function from one version of the repository."""

import json
import re
import threading
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from context_rot.config.setup import PromptSource
from context_rot.core.errors import InputError, Where
from context_rot.files.tree import Tree, join
from context_rot.targets.template.hooks.process import Process, ProcessExitedError
from context_rot.targets.template.hooks.sources import storable_files

DEADLINE_SECONDS = 120.0

_TARGET = re.compile(r"(.+\.py|\w+(?:\.\w+)*):(\w+(?:\.\w+)*)")
_NOT_FOUND = (
    "Check the name. Modules are looked for in the config's folder, the repository's root and its "
    "`src`, and then where context-rot is installed, so install it beside your own packages."
)


class Hook:
    """A function in a child process, which starts at first use and ends with this object."""

    def __init__(self, tree: Tree, source: PromptSource) -> None:
        target = _TARGET.fullmatch(source.python or "")
        if target is None:
            raise InputError(
                source.where,
                f"`{source.python}` does not name a function",
                "Write `package.module:function` or `path/to/file.py:function`.",
            )
        self._tree = tree
        self._source = source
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
        return dict(self._description["parameters"])

    @property
    def where(self) -> Where:
        """Where the function is defined, or else where the config names it."""
        place = self._description["place"]
        return Where(*place) if place else self._source.where

    def call(self, /, **arguments: Any) -> Any:
        """The function's result, given those of `arguments` that it takes."""
        if not self._description["takes_any"]:
            arguments = {name: arguments[name] for name in self.parameters if name in arguments}
        return self._ask(arguments)

    @cached_property
    def _description(self) -> Any:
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
                answer = json.loads(self._process.ask(line, DEADLINE_SECONDS))
            except TimeoutError:
                cause = f"{name} did not return within {DEADLINE_SECONDS:g} seconds"
                raise InputError(where, cause, "Look for a loop, or a call that waits.") from None
            except ProcessExitedError as error:
                cause = f"{name} ended its process ({error})"
                raise InputError(where, cause, "Run it by itself to see why.") from None
        if answer["files"]:
            for path in storable_files(self._tree.folder(), self._source.folder, answer["files"]):
                self._tree.text(path)
        if "error" in answer:
            raise self._failure(answer["error"], loading=arguments is None)
        return answer["value"]

    def _failure(self, error: Mapping[str, Any], *, loading: bool) -> InputError:
        not_found = error["kind"] == "ModuleNotFoundError" or (loading and not error["place"])
        verb = "cannot be loaded" if loading else "failed"
        return InputError(
            Where(*error["place"]) if error["place"] else self._source.where,
            f"`{self._source.python}` {verb} ({error['kind']}: {error['message']})",
            _NOT_FOUND if not_found else "Correct the function, or what the config passes to it.",
        )
