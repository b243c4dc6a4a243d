"""Guesses where a driver enters the application: a graph, an agent, a route or a function."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from context_rot.commands.init.find_app import Application
from context_rot.commands.init.repository import Repository, is_sample
from context_rot.targets.template.prompts.code import JAVASCRIPT_SUFFIXES

_MAX_FILES = 500
_MAX_BYTES = 200_000
_ROUTE = re.compile(r"(?:src/)?(?:app/(.*)/route|pages/(api/.*))\.[jt]s")
_CALLS_A_MODEL = re.compile(
    r"(stream|generate)Text|UIMessage|\.(stream|invoke)\(|completions\.create"
)
_NAMED = r"^(?:export (?:const|let) )?(\w+)(?:\s*:[^=\n]+)? = (?:await |new )?"
_GRAPH = re.compile(
    _NAMED + r"(?:[\w.]+\.compile(?<!re\.compile)|StateGraph\b[^;]*?\.compile"
    r"|create_?(?:react_?|deep_?)?agent)\(",
    re.M | re.I,
)
_AGENT = re.compile(_NAMED + r"Agent(?:\[.*\]|<.*>|\.create)?\(", re.M)
_FUNCTION = re.compile(
    r"^(?:(?:async )?def |export (?:async )?function |export const )"
    r"(\w*?(?:chat|reply|respond|answer|ask|converse|handle|send|message)\w*)"
    r"(?: = (?:async )?)?\(([^()]{1,400})\)",
    re.M | re.I,
)
_AGENT_KINDS = {"the OpenAI Agents SDK": "openai-agents", "Pydantic AI": "pydantic-ai"}
_MAIN = re.compile(r"triage|main|root|chat|assistant|^(agent|graph|app)$", re.I)
_SIDE = re.compile(r"guard|title|summar|judge|eval|classif|^_", re.I)
_ARGUMENTS = {
    "session": r"(session|thread|conversation|chat)(_?id)?|id",
    "user": r"(user|customer)(_?id)?",
    "history": r"(chat_?)?history|messages",
    "text": r"(user_?)?(text|message|msg|question|query|prompt|input|content)",
}


@dataclass(frozen=True)
class Entry:
    kind: str
    """`graph`, `openai-agents`, `pydantic-ai`, `route` or `function`."""
    path: str = ""
    """From the application's folder; empty if nothing was found. For a route, its URL's path."""
    name: str = ""
    arguments: tuple[str, ...] = ("session", "text")
    """What a function takes, in order: `session`, `user`, `history` or `text`."""


def find_entry(repo: Repository, app: Application) -> Entry:
    if declared := _declared_graph(repo, app):
        return declared
    suffixes = (".py",) if app.sdk.language == "python" else JAVASCRIPT_SUFFIXES
    inside = f"{app.folder}/".lstrip("/")
    own = [
        p.removeprefix(inside) for p in repo.files if p.startswith(inside) and p.endswith(suffixes)
    ]
    found = [
        entry
        for path in sorted((p for p in own if not is_sample(p)), key=len)[:_MAX_FILES]
        for entry in _entries(app, path, repo.text(inside + path, _MAX_BYTES))
    ]
    usual = "graph" if app.sdk.name == "LangGraph" else _AGENT_KINDS.get(app.sdk.name, "function")
    return min(found, key=_rank, default=Entry(usual))


def _rank(entry: Entry) -> tuple[bool, ...]:
    """A sort key that puts the outermost way in first, since it tests the most."""
    name = entry.name or entry.path
    is_inner = entry.kind not in ("route", "function") or "session" not in entry.arguments
    return bool(_SIDE.search(name)), is_inner, entry.kind == "function", not _MAIN.search(name)


def _declared_graph(repo: Repository, app: Application) -> Entry | None:
    with suppress(ValueError, LookupError, TypeError, AttributeError, StopIteration):
        graphs = json.loads(repo.text(posixpath.join(app.folder, "langgraph.json"), _MAX_BYTES))
        first = next(iter(graphs["graphs"].values()))
        path, name = (first["path"] if isinstance(first, dict) else first).split(":")
        if re.fullmatch(r"[\w./-]+", path) and name.isidentifier():
            return Entry("graph", posixpath.normpath(path), name)
    return None


def _entries(app: Application, path: str, text: str) -> Iterator[Entry]:
    if route := "next" in app.packages and _ROUTE.fullmatch(path):
        # A folder in parentheses is no part of the address.
        url = re.sub(r"\([^/]*\)/", "", route[1] or route[2])
        if re.fullmatch(r"[\w/-]+", url) and _CALLS_A_MODEL.search(text):
            yield Entry("route", f"/{url}")
        return
    is_python = path.endswith(".py")
    if not re.fullmatch(r"[\w/]+\.py" if is_python else r"[\w./-]+", path):
        return
    exported = "" if is_python else "export"
    kinds = {_GRAPH: "graph"} if app.sdk.name in ("LangGraph", "LangChain") else {}
    kinds |= {_AGENT: _AGENT_KINDS[app.sdk.name]} if app.sdk.name in _AGENT_KINDS else {}
    for pattern, kind in kinds.items():
        yield from (
            Entry(kind, path, m[1]) for m in pattern.finditer(text) if m[0].startswith(exported)
        )
    for name, parameters in _FUNCTION.findall(text):
        required = [p for p in re.sub(r"[\[<].*?[\]>]", "", parameters).split(",") if "=" not in p]
        arguments = tuple(_argument(p.partition(":")[0].strip()) for p in required if p.strip())
        if all(arguments) and {"text", "history"} & set(arguments):
            yield Entry("function", path, name, arguments)


def _argument(parameter: str) -> str:
    fits = (kind for kind, names in _ARGUMENTS.items() if re.fullmatch(names, parameter, re.I))
    return next(fits, "")
