"""The child process that calls a hook's function: a line of JSON in, a line of JSON out.

It runs as a script and imports nothing from context-rot, which leaves every name to the team.
"""

import dataclasses
import importlib
import importlib.util
import inspect
import json
import os
import re
import sys
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, reduce
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|_DSN|_PAT$|_PWD$", re.I)
_PASSWORD_IN_URL = re.compile(r"://[^/@:\s]*:([^/@\s]+)@")


def secrets_in(environment: Mapping[str, str]) -> list[str]:
    """The values that look secret, longest first. Shorter ones would match ordinary words."""
    found = [value.strip() for name, value in environment.items() if _SECRET_NAME.search(name)]
    found += [word for value in environment.values() for word in _PASSWORD_IN_URL.findall(value)]
    return sorted({value for value in found if len(value) >= 6}, key=len, reverse=True)


def scrub(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "***").replace(repr(secret)[1:-1], "***")
    return text


class CheckoutFinder:
    """An import finder that never loads a module from another checkout of the repository.

    An editable install points at the working copy, whichever version is being measured.
    """

    def __init__(self, root: Path) -> None:
        self._root = root

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        others = [f for f in sys.meta_path if f is not self and hasattr(f, "find_spec")]
        spec = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        if spec is None or not spec.has_location or not spec.origin:
            return spec
        if "site-packages" in spec.origin or spec.origin.startswith(os.path.dirname(os.__file__)):
            return spec
        file = Path(spec.origin).resolve()
        checkout = next((folder for folder in file.parents if (folder / ".git").exists()), None)
        if checkout is None or file.is_relative_to(self._root):
            return spec
        own_copy = self._root / file.relative_to(checkout)
        if own_copy.is_file():
            return importlib.util.spec_from_file_location(name, own_copy)
        if any(Path(folder).is_relative_to(self._root) for folder in path or ()):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec


class FunctionServer:
    def __init__(self, root: str, folder: str, module: str, function: str) -> None:
        self._root = Path(root)
        self._module_name = module
        self._function_name = function
        self._secrets = secrets_in(os.environ)
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._reported: set[str] = set()
        sys.path[:0] = dict.fromkeys([folder, root, os.path.join(root, "src")])
        sys.meta_path.insert(0, CheckoutFinder(self._root))
        sys.addaudithook(self._audit)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(args[0], str | bytes | os.PathLike):
            writes = args[2] & (os.O_WRONLY | os.O_RDWR)
            (self._written if writes else self._read).add(os.path.abspath(os.fsdecode(args[0])))

    def answer(self, line: bytes) -> str:
        """Describe the function for `null`, and call it for anything else."""
        arguments = json.loads(line)
        try:
            value = self._describe() if arguments is None else self._call(arguments)
            outcome = '"value": ' + json.dumps(value, default=_to_json)
        except BaseException as error:
            outcome = '"error": ' + json.dumps(self._explain(error))
        return f'{{{outcome}, "files": {json.dumps(self._new_files())}}}\n'

    @cached_property
    def _function(self) -> Any:
        name = self._module_name
        module = _import_file(Path(name)) if name.endswith(".py") else importlib.import_module(name)
        return reduce(getattr, self._function_name.split("."), module)

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self._function)

    def _describe(self) -> dict[str, Any]:
        every = self._signature.parameters.values()
        named = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        code = getattr(inspect.unwrap(self._function), "__code__", None)
        return {
            "parameters": {p.name: p.default is p.empty for p in named},
            "takes_any": any(p.kind is p.VAR_KEYWORD for p in every),
            "place": code and self._place(code.co_filename, code.co_firstlineno),
        }

    def _call(self, arguments: dict[str, Any]) -> Any:
        every = self._signature.parameters.values()
        by_place = [p for p in every if p.kind is p.POSITIONAL_ONLY and p.name in arguments]
        value = self._function(*[arguments.pop(p.name) for p in by_place], **arguments)
        return self._loop.run_until_complete(value) if inspect.isawaitable(value) else value

    @cached_property
    def _loop(self) -> Any:
        """The one event loop for all calls, since a client that the module keeps is tied to it."""
        import asyncio

        return asyncio.new_event_loop()

    def _inside(self, file: str) -> str | None:
        prefix = str(self._root) + os.sep
        return file.removeprefix(prefix).replace(os.sep, "/") if file.startswith(prefix) else None

    def _place(self, file: str, line: int | None) -> tuple[str, int | None] | None:
        path = self._inside(file)
        return (path, line) if path and "site-packages" not in path else None

    def _explain(self, error: BaseException) -> dict[str, Any]:
        frames = traceback.walk_tb(error.__traceback__)
        places = [self._place(frame.f_code.co_filename, line) for frame, line in frames]
        message = str(error)
        if isinstance(error, SyntaxError):
            places.append(self._place(error.filename or "", error.lineno))
            message = error.msg
        # The team's code may have loaded more secrets since, from a `.env` file.
        message = scrub(message, [*self._secrets, *secrets_in(os.environ)])
        return {
            "kind": type(error).__name__,
            "message": message[:500],
            "place": next(filter(None, reversed(places)), None),
        }

    def _new_files(self) -> list[str]:
        # A module that came from its cached bytecode was never opened.
        opened = set(self._read)
        for path in filter(lambda path: path.endswith(".pyc"), self._read.copy()):
            with suppress(ValueError):  # it is in no cache folder
                opened.add(importlib.util.source_from_cache(path))
        new = opened - self._written - self._reported
        self._reported |= new
        self._read -= opened
        return sorted(filter(None, map(self._inside, new)))


def _import_file(file: Path) -> ModuleType:
    """Import `file` within its package if it has one, and with its neighbours importable."""
    top = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    sys.path.insert(0, str(top))
    if top != file.parent:
        return importlib.import_module(".".join(file.relative_to(top).with_suffix("").parts))
    name = f"_{file.stem}" if file.stem in sys.modules else file.stem
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _to_json(value: Any) -> Any:
    """JSON for the objects that hold messages: pydantic models, dataclasses and generators."""
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_none=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"the result holds a {type(value).__name__}, which is not JSON")


def main() -> None:
    # The team's code gets no standard input, and what it prints goes to standard error.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    server = FunctionServer(*sys.argv[1:])
    del sys.argv[1:]
    for line in requests:
        answers.write(server.answer(line).encode())
        answers.flush()
    # A thread that the team's code left running must not keep this process alive.
    os._exit(0)


if __name__ == "__main__":
    main()
