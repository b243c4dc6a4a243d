"""The names under which files import each other.

Search paths and aliases are unknown, so a name is the end of a path, after the language's suffix.
A relative import gives the whole path, from `/`. Outside scripts, the suffix is all there is.
"""

import posixpath
import re

from context_rot.project.watch import signs
from context_rot.project.watch.source import Source

_PACKAGE_FILES = ("__init__", "index", "mod")
_STATEMENT = re.compile(
    r"^[ \t]*(?:from|import|export|(?:const|let|var)(?=[^=]{1,2000}= *(?:require|await import)))\b"
    r"[^\n({]*(?:[({][\w\s,:#$]*)?",
    re.M,
)
_DOTTED = re.compile(r"\b\w++(?:\.\w+)+")
_SCRIPT_SUFFIX = re.compile(r"\.(?:[cm]?[jt]sx?|vue|svelte|astro)$")


def importable_names(path: str, or_folder: bool) -> frozenset[str]:
    """Those of the file at `path`, and with `or_folder` of the package around it."""
    module, suffix = posixpath.splitext(f"/{path}")
    if not path.endswith(signs.SCRIPTS):
        return frozenset([suffix])
    folder, stem = posixpath.split(module)
    # A workspace's package is imported by the name of the folder above its `src`.
    package = module.rpartition("/src/")[0] if or_folder or folder.endswith("/src") else ""
    wholes = [module, folder, package] if or_folder or stem in _PACKAGE_FILES else [module]
    ends = (whole[slash.end() :] for whole in wholes for slash in re.finditer("/", whole))
    language = ".py" if suffix in signs.PYTHON else ".js"
    return frozenset(f"{language} {name}" for name in (*wholes, *ends) if name)


def imported_names(source: Source) -> frozenset[str]:
    folder = posixpath.dirname(f"/{source.path}")
    modules = signs.imports(source.path, source.text)
    if source.path.endswith(signs.PYTHON):
        # The last part may be a module, or a member of one.
        paths = [_python_path(module, folder) for module in modules]
        return frozenset(f".py {name}" for p in paths for name in (p, posixpath.dirname(p)) if name)
    if source.path.endswith(signs.JAVASCRIPT):
        return frozenset(f".js {_javascript_path(module, folder)}" for module in modules)
    return frozenset([posixpath.splitext(source.path)[1]])


def foreign_words(source: Source, words: set[str]) -> set[str]:
    """Those of `words` that may name, in `source`, something that another file defines."""
    statements = " ".join(_STATEMENT.findall(source.text))
    if not source.path.endswith(signs.SCRIPTS) or re.search(r"import \*(?! as)", statements):
        return words
    imported = set(re.findall(r"\w+", statements))
    chains = (chain.split(".") for chain in _DOTTED.findall(source.text))
    members = {name for first, *rest in chains if first in imported for name in rest}
    # A renamed import is used under another word.
    return (imported | members) & words | set(re.findall(r"(\w+) as \w", statements))


def _python_path(module: str, folder: str) -> str:
    rest = module.lstrip(".")
    if rest == module:
        return module.replace(".", "/")
    # `from . import a` is listed as `..a`, and `from .a import b` as `.a.b`.
    up = len(module) - len(rest) - 1 - ("." not in rest)
    return posixpath.normpath(posixpath.join(folder, *[".."] * up, *rest.split(".")))


def _javascript_path(module: str, folder: str) -> str:
    module = _SCRIPT_SUFFIX.sub("", module)
    if module.startswith("."):
        return posixpath.normpath(posixpath.join(folder, module))
    return module[2:] if module.startswith(("@/", "~/")) else posixpath.basename(module)
