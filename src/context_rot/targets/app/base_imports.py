"""Makes Python import the base's code where the environment was installed from head's.

The base's interpreter loads a copy of this file as `sitecustomize`. It may be any version of
Python 3, and has only the standard library.
"""

import glob
import importlib.machinery
import importlib.util
import json
import os
import sys
from typing import Any
from urllib.parse import unquote, urlparse


class BaseImports:
    """A finder that asks the others, and swaps a file of head's for the base's."""

    def __init__(self, head: str, base: str) -> None:
        self._head, self._base = head, base

    def moved(self, path: str) -> "str | None":
        """The base's counterpart of one of head's own files. It may not exist."""
        real = os.path.realpath(path)
        if not (real + os.sep).startswith(self._head + os.sep) or "site-packages" in real:
            return None
        return self._base + real[len(self._head) :]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        others = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        spec = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        own = self.moved(spec.origin) if spec and spec.has_location and spec.origin else None
        if own is None or not os.path.isfile(own):
            return spec  # a file that head's build made, such as a compiled module
        return importlib.util.spec_from_file_location(name, own)

    def install(self) -> None:
        for index, entry in enumerate(sys.path):
            own = self.moved(entry) if os.path.isabs(entry) else None
            if own and os.path.isdir(own):
                sys.path[index] = own
        sys.path[:0] = self._installed_copies()
        sys.meta_path.insert(0, self)

    def _installed_copies(self) -> "list[str]":
        """The base's source folders for what `pip install .` copied from head."""
        folders = []
        for entry in sys.path:
            for record in glob.glob(os.path.join(glob.escape(entry), "*-info", "direct_url.json")):
                with open(record, encoding="utf-8") as file:
                    origin = json.load(file)
                url = urlparse(origin.get("url", ""))
                own = self.moved(unquote(url.path)) if url.scheme == "file" else None
                if own and not origin.get("dir_info", {}).get("editable"):
                    source = os.path.join(own, "src")
                    folders.append(source if os.path.isdir(source) else own)
        return folders


def _run_other_sitecustomize() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    rest = [entry for entry in sys.path if os.path.abspath(entry) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", rest)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize" and "CONTEXT_ROT_CHECKOUTS" in os.environ:
    BaseImports(*json.loads(os.environ["CONTEXT_ROT_CHECKOUTS"])).install()
    _run_other_sitecustomize()
