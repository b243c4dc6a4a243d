"""Finds the application in a repository: by the libraries that its manifests name."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass

from context_rot.commands.init.repository import Repository, is_sample
from context_rot.core.sdks import SDKS, Language, Sdk, sdk_of_package
from context_rot.core.untyped_json import as_dict, as_list, dig

_MAX_MANIFESTS = 50
_MAX_BYTES = 1_000_000
_MANIFEST = re.compile(
    r"package\.json|pyproject\.toml|Pipfile|setup\.(py|cfg)|requirements(?!.*(dev|test|doc)).*\.txt"
)
_REQUIREMENT = re.compile(r"""(?:^|["'])\s*([A-Za-z][\w.-]*)\s*(?=[\[<>=!~;@#"']|$)""", re.M)
# A page that only talks to a server depends on these.
_BROWSER_ONLY = ("@ai-sdk/react", "@ai-sdk/vue", "@ai-sdk/svelte", "@langchain/langgraph-sdk")


@dataclass(frozen=True)
class Application:
    sdk: Sdk
    """The framework, or else the vendor's client."""
    manifest: str
    packages: frozenset[str]

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.manifest)


def find_apps(repo: Repository) -> list[Application]:
    """One for each folder and language, the likeliest first."""
    manifests = [
        path
        for path in repo.files
        if _MANIFEST.fullmatch(posixpath.basename(path)) and not is_sample(repo.from_config(path))
    ]
    apps: dict[tuple[str, Language], Application] = {}
    for path in sorted(manifests, key=lambda path: (path.count("/"), path))[:_MAX_MANIFESTS]:
        language: Language = "javascript" if path.endswith(".json") else "python"
        packages = frozenset(_packages(path, repo.text(path, _MAX_BYTES))).difference(_BROWSER_ONLY)
        sdks = [sdk for name in packages if (sdk := sdk_of_package(language, name))]
        if sdks:
            app = Application(min(sdks, key=SDKS.index), path, packages)
            apps.setdefault((app.folder, language), app)
    # Where both languages call a model, the Python is usually the server.
    return sorted(apps.values(), key=lambda a: (a.manifest.count("/"), SDKS.index(a.sdk)))


def _packages(path: str, text: str) -> Iterator[str]:
    """The packages that a manifest needs at run time. One that cannot be parsed names none."""
    try:
        if path.endswith(".json"):
            yield from as_dict(dig(json.loads(text), "dependencies"))
        elif path.endswith((".toml", "Pipfile")):
            data = tomllib.loads(text)
            extras = as_dict(dig(data, "project", "optional-dependencies"))
            optional = (n for name in extras if name not in ("dev", "test") for n in extras[name])
            for line in (*as_list(dig(data, "project", "dependencies")), *optional):
                yield from _REQUIREMENT.findall(line)[:1]
            yield from as_dict(dig(data, "tool", "poetry", "dependencies"))
            yield from as_dict(dig(data, "packages"))
        else:
            yield from _REQUIREMENT.findall(text)
    except (ValueError, TypeError, RecursionError):
        return
