"""Reads the versions of libraries from manifests and lock files."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase

from context_rot.core.sdks import sdk_of_package
from context_rot.project.watch.signs import MODEL_LIBRARY

_NAME = r"(?P<name>[\w.-]++)"
_NPM_NAME = r"(?P<name>(?:@[\w.-]++/)?[\w.-]++)"
_REQUIREMENT = rf"{_NAME}(?:\[[^\]\n]*\])? *(?P<version>\(?[=<>~!@][^\"'\n;#\\]*)?"
_REQUIREMENT_LINE = rf"^[ \t]*(?:- )?{_REQUIREMENT}(?=$|[\s;#\\])"
_REQUIREMENT_STRING = rf"(?:^|[\[,])[ \t]*[\"']{_REQUIREMENT}[\"';]"
_TOML_KEY = rf"^\"?{_NAME}\"? *= *(?P<version>[\"'][\d^~*<>=].*?[\"']|\{{.*\}})"
_TOML_LOCK = (
    rf"^name = \"{_NAME}\"\nversion = \"(?P<version>.*)\"(?:\nsource = .*(?P<commit>#\w+))?"
)
_JSON_LOCK = (
    rf"[\"/](?<!@types/){_NPM_NAME}\": \{{"
    r"(?=[^{}]*?\"(?:version|resolved)\": \"(?P<version>[^\"]*))"
)
_JSON_KEY = r"\"(?P<name>[\w@./-]++)\": *\"(?P<version>(?:[\d^~*<>=]|latest|\w+:)[^\"]*)\""
_XML = r"(?:Include|Update)=\"(?P<name>[\w.]+)\"\s+Version=\"(?P<version>[^\"]*)"
_MAVEN = (
    rf"<artifactId>{_NAME}</artifactId>\s*<version>(?P<version>[^<]*)",
    r"<(?P<name>[\w.-]+?)[.-]version>(?P<version>[^<]*)",
)


@dataclass(frozen=True)
class _Format:
    files: str
    language: str
    entries: tuple[str, ...]
    """Patterns of an entry, with the groups `name` and `version`."""


_FORMATS = (
    _Format("uv.lock poetry.lock pdm.lock pylock*.toml", "python", (_TOML_LOCK,)),
    _Format("Pipfile.lock", "python", (_JSON_LOCK,)),
    _Format(
        "pyproject.toml Pipfile pixi.toml setup.py", "python", (_REQUIREMENT_STRING, _TOML_KEY)
    ),
    _Format(
        "*requirements*.txt *requirements*.in requirements*.lock constraints*.txt setup.cfg"
        " environment.y*ml",
        "python",
        (_REQUIREMENT_LINE,),
    ),
    _Format("package.json", "javascript", (_JSON_KEY,)),
    _Format("package-lock.json npm-shrinkwrap.json", "javascript", (_JSON_LOCK,)),
    _Format(
        "yarn.lock", "javascript", (rf"^\"?{_NPM_NAME}@.*:\n +version:? \"?(?P<version>[^\"\n]*)",)
    ),
    _Format(
        "pnpm-lock.yaml", "javascript", (rf"^  ['\"]?/?{_NPM_NAME}[@/](?P<version>\d[\w.+-]*)",)
    ),
    _Format(
        "pnpm-workspace.yaml", "javascript", (rf"^ +['\"]?{_NPM_NAME}['\"]?: (?P<version>.+)",)
    ),
    _Format(
        "bun.lock deno.lock deno.json*",
        "javascript",
        (rf"\"(?:npm:)?{_NPM_NAME}@(?P<version>[\d^~][\w.+-]*)",),
    ),
    _Format("go.mod", "", (r"(?<!\S)(?P<name>[\w./-]++) (?P<version>v\d\S*)",)),
    _Format("Cargo.lock", "", (_TOML_LOCK,)),
    _Format("Cargo.toml", "", (_TOML_KEY,)),
    _Format("*.versions.toml", "", (_TOML_KEY, r"= \"(?P<name>[\w.:-]++)(?P<version>\",.*)")),
    _Format("Gemfile.lock", "", (rf"^    {_NAME} \((?P<version>.*)\)",)),
    _Format("Gemfile", "", (rf"^ *gem [\"']{_NAME}[\"'](?P<version>[^#\n]*)",)),
    _Format("composer.json", "", (_JSON_KEY,)),
    _Format("composer.lock", "", (r"\"name\": \"(?P<name>.*)\",\s*\"version\": (?P<version>.*)",)),
    _Format("*.csproj *.fsproj Directory.*.props", "", (_XML,)),
    _Format("packages.lock.json", "", (_JSON_LOCK,)),
    _Format("pom.xml", "", _MAVEN),
    _Format(
        "build.gradle* gradle.lockfile",
        "",
        (r"(?<![\w.-])(?P<name>[\w.-]++:[\w.-]++):(?P<version>[\w.${}-]+(?:\(\"\w+)?)",),
    ),
    _Format("mix.lock", "", (rf"^  \"{_NAME}\": \{{:hex, :\w+, (?P<version>[^,]*)",)),
)
_VARIABLE = re.compile(r"(?:\$[{(]?(?:property\(\")?|\.ref=\")([\w.-]+)")
_DEVELOPMENT = re.compile(r"(?<![a-z])(?:dev|tests?|docs?|lint)(?![a-z])")


def _format_of(path: str) -> _Format | None:
    # `requirements/base.txt` is read as `requirements-base.txt` is.
    name = posixpath.basename(path.replace("requirements/", "requirements-"))
    return next((f for f in _FORMATS if any(fnmatchcase(name, p) for p in f.files.split())), None)


def lists_dependencies(path: str) -> bool:
    return _format_of(path) is not None


@dataclass(frozen=True)
class Library:
    name: str
    versions: tuple[str, ...]
    line: int
    change: str
    """What the new version of the file does to it."""


def libraries(
    path: str, old: str, new: str, hook_imports: Callable[[], Iterable[str]]
) -> Iterator[Library]:
    """The model libraries, and those that a hook imports, whose versions differ."""
    found = _format_of(path)
    if not found or _DEVELOPMENT.search(
        "/".join(re.findall("requirements.*|.*-requirements", path))
    ):
        return
    before, after = _versions(found, old), _versions(found, new)
    changed = [n for n in {**after, **before} if before[n].keys() != after[n].keys()]
    hooked = _needed_by(hook_imports(), {*before, *after}) if found.language == "python" else set()
    for name in changed:
        if name in hooked or _is_model_library(found.language, name):
            added = [place for version, place in after[name].items() if version not in before[name]]
            line = new.count("\n", 0, min(added or after[name].values(), default=0)) + 1
            verb = "adds" if old and not before[name] else "changes" if after[name] else "removes"
            what = (
                "a library that the suite's hook may use" if name in hooked else "a model library"
            )
            yield Library(name, tuple(sorted(after[name])), line, f"{verb} `{name}`, {what}")


def _versions(found: _Format, text: str) -> defaultdict[str, dict[str, int]]:
    """For each library, its versions and their offsets in `text`."""
    versions: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for pattern in found.entries:
        for entry in re.finditer(pattern, text, re.M):
            name = _normalised(entry["name"]) if found.language == "python" else entry["name"]
            version = "".join(part or "" for part in entry.groups()[1:]).replace(" ", "")
            place = entry.start("name")
            # Maven, Gradle and MSBuild often keep the number in a variable.
            for variable in map(re.escape, _VARIABLE.findall(version)):
                setting = rf"(?<![\w.-]){variable}[\"'\] ]*[=>,][\"' ]*(\d[\w.-]*)"
                if set_to := re.search(setting, text):
                    version, place = set_to[1], set_to.start()
            versions[name].setdefault(version, place)
    return versions


def _is_model_library(language: str, name: str) -> bool:
    if language == "python":
        return bool(sdk_of_package("python", name)) or name == "tiktoken"
    if language == "javascript":
        return bool(sdk_of_package("javascript", name)) or name.endswith("tiktoken")
    return bool(MODEL_LIBRARY.search(name))


def _needed_by(modules: Iterable[str], listed: set[str]) -> set[str]:
    """The packages that provide `modules`, with their own requirements."""
    from importlib import metadata

    modules = list(modules)
    providers = metadata.packages_distributions() if modules else {}
    if any(module not in providers and _normalised(module) not in listed for module in modules):
        return listed  # any of them may be the one
    queue = [name for module in modules for name in providers.get(module, [module])]
    needed = set()
    while queue:
        if (name := _normalised(queue.pop())) not in needed:
            needed.add(name)
            with suppress(metadata.PackageNotFoundError):
                required = [line for line in metadata.requires(name) or () if "extra" not in line]
                queue += (re.split(r"[^\w.-]", line)[0] for line in required)
    return needed


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
