"""The prompt in an agent's definition, as CrewAI, Semantic Kernel, ADK and others write it."""

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import Any

from context_rot.core.untyped_json import as_dict, as_list, children
from context_rot.files.yamlfile import Keys

# The most telling first, in lower case without separators.
_PROMPT_KEYS = (
    *("systemprompt", "systemmessage", "systemtemplate", "systeminstruction", "instructions"),
    *("systeminstructions", "instruction", "system", "template", "prompt"),
)
_SYNTAXES = {
    "semantic-kernel": "semantic-kernel",
    "handlebars": "handlebars",
    "mustache": "mustache",
    "jinja2": "jinja",
    "f-string": "python-format",
}


def prompt_of(value: Any) -> tuple[Keys, str] | None:
    """The key and the text of the prompt, if `value` defines an agent."""
    if not isinstance(value, dict):
        return None
    if all(isinstance(value.get(key), str) for key in ("role", "goal", "backstory")):
        role, goal, backstory = (value[key].strip() for key in ("role", "goal", "backstory"))
        # The frame in which CrewAI sends the three.
        return (), f"You are {role}. {backstory}\nYour personal goal is: {goal}"
    keys = {str(key).lower().replace("_", "").replace("-", ""): key for key in value}
    for key in (keys[name] for name in _PROMPT_KEYS if name in keys):
        text = value[key]
        if isinstance(text, list) and text and all(isinstance(line, str) for line in text):
            text = "\n".join(text)
        if isinstance(text, str):
            return (key,), text
    return None


def agents_in(value: Any, keys: Keys = ()) -> Iterator[Keys]:
    """The keys of every outermost agent in `value`."""
    if prompt_of(value):
        yield keys
    else:
        for key, item in children(value):
            yield from agents_in(item, (*keys, key))


def prompt_keys_in(data: Any) -> dict[str, int]:
    """The dotted key of each agent's prompt in a file, with its count of words."""
    found = {}
    for keys in agents_in(data):
        if prompt := prompt_of(reduce(getitem, keys, data)):
            own, text = prompt
            is_text = isinstance(reduce(getitem, (*keys, *own), data), str)
            found[".".join(map(str, (*keys, *own) if is_text else keys))] = len(text.split())
    return found


def declared_syntax(agent: Mapping[str, Any]) -> str | None:
    """The template language that the definition names, if it is one that can be rendered."""
    named = agent.get("template_format") or agent.get("template")
    while isinstance(named, dict):
        named = named.get("format") or named.get("kind")
    return _SYNTAXES.get(named.lower()) if isinstance(named, str) else None


def defaults(agent: Mapping[str, Any]) -> dict[str, Any]:
    """The values that the framework gives to variables that are not set."""
    listed = [v for v in as_list(agent.get("input_variables")) if isinstance(v, dict)]
    return {
        **{str(v.get("name")): "" for v in listed if v.get("is_required") is False},
        **{str(v.get("name")): v["default"] for v in listed if "default" in v},
        **as_dict(agent.get("partial_variables")),
    }
