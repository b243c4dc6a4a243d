"""Tool declarations: read from the suite's file, or inferred from its logs."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from context_rot.core.chat import Message, Tool
from context_rot.core.golden import Probe, Session
from context_rot.files.tree import Tree
from context_rot.files.yamlfile import parse_yaml
from context_rot.sessions import read_tools_at

_MOST_TOOLS = 128  # OpenAI's limit
_CALLS_TO_LEARN_FROM = 5
_TYPES = ((bool, "boolean"), (int | float, "number"), (list, "array"), (dict, "object"))


def load_tools(tree: Tree, path: str) -> tuple[Tool, ...]:
    file = parse_yaml(tree.text(path), path)
    return read_tools_at(file.data, file.where())


def infer_tools(
    session: Session, history: Sequence[Message], probes: Iterable[Probe] = ()
) -> tuple[Tool, ...]:
    """What the session declares, then stubs for all else that is called or expected.

    Only this context has a say, so a new log with a new tool changes no other context's requests.
    """
    examples: dict[str, list[dict[str, Any]]] = {}
    for probe in probes:
        if probe.expect and probe.expect.tool:
            examples.setdefault(probe.expect.tool, []).append(dict(probe.expect.args))
    for message in chain(session.messages, history):
        for call in message.calls:
            seen = examples.setdefault(call.name, [])
            if len(seen) < _CALLS_TO_LEARN_FROM:
                seen.append(call.args)
    declared = {tool.name for tool in session.tools}
    names = [name for name in examples if name not in declared]
    room = max(0, _MOST_TOOLS - len(declared))
    return (*session.tools, *(_stub(name, examples[name]) for name in sorted(names[:room])))


def _stub(name: str, examples: list[dict[str, Any]]) -> Tool:
    values = {key: value for example in reversed(examples) for key, value in example.items()}
    properties = {key: _schema(values[key]) for key in sorted(values)}
    return Tool(name, parameters={"type": "object", "properties": properties})


def _schema(value: Any) -> dict[str, Any]:
    kind = next((name for python, name in _TYPES if isinstance(value, python)), "string")
    if kind == "array":
        return {"type": kind, "items": _schema(value[0] if value else "")}
    return {"type": kind}
