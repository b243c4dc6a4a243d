"""Reads tool declarations in any vendor's shape."""

from contextlib import suppress
from typing import Any

from context_rot.core.chat import Tool
from context_rot.core.errors import InputError, Where
from context_rot.core.untyped_json import (
    MAX_DEPTH,
    as_dict,
    as_list,
    as_str,
    as_text,
    first,
    map_text,
    storable,
    too_deep,
    unpacked,
)
from context_rot.sessions.model import Json

_GROUPS = ("functionDeclarations", "function_declarations", "tools", "functions")
_SCHEMAS = (
    "parameters",
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
)
_SUBSCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_NAMED_SUBSCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_FREE_TEXT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
# Gemini's hosted tools, like the others', declare nothing that another vendor could be given.
_HOSTED = ("google", "codeexecution", "urlcontext", "retrieval", "filesearch", "cachepoint")


def read_tools(raw: Any) -> tuple[Tool, ...]:
    """Read a list of declarations, or a mapping that holds one; else raise `ValueError`."""
    listed = first(raw, *_GROUPS) if isinstance(raw, dict) else raw
    if not isinstance(listed, list):
        raise ValueError("expected a list of tool declarations, or a mapping with a `tools` list")
    if too_deep(listed):
        raise ValueError(f"the tools are nested more than {MAX_DEPTH} levels deep")
    tools: list[Tool] = []
    for number, entry in enumerate(listed, 1):
        try:
            tools += _read_entry(entry)
        except ValueError as error:
            raise ValueError(f"tool {number} {error}") from None
    return _distinct(tools)


def read_tools_at(raw: Any, where: Where) -> tuple[Tool, ...]:
    """As `read_tools`, for declarations in a user's file: a fault is an `InputError`."""
    try:
        return read_tools(raw)
    except ValueError as error:
        remedy = "Give the list that you pass to your provider as `tools`."
        raise InputError(where, f"these are not tool declarations ({error})", remedy) from None


def declared_tools(raw: Any) -> tuple[Tool, ...]:
    """A log's tool declarations. An unreadable one is skipped, since its calls imply a stub."""
    listed = unpacked(raw)
    tools: list[Tool] = []
    for entry in [listed] if isinstance(listed, dict) else as_list(listed):
        with suppress(ValueError):
            tools += _read_entry(unpacked(entry))
    return _distinct(tools)


def _distinct(tools: list[Tool]) -> tuple[Tool, ...]:
    return tuple({tool.name: tool for tool in tools}.values())


def _read_entry(entry: Any) -> list[Tool]:
    if not isinstance(entry, dict):
        raise ValueError("is not a mapping with a `name`")
    if isinstance(group := first(entry, *_GROUPS), list):
        return [tool for member in group for tool in _read_entry(member)]
    body = as_dict(first(entry, "function", "custom", "toolSpec")) or entry
    is_hosted = as_str(entry.get("type")) not in ("", "function", "custom", "object")
    if is_hosted and first(body, *_SCHEMAS) is None:
        return []
    if name := as_str(body.get("name")):
        schema = _FREE_TEXT if _takes_text(entry, body) else _parameters(body, name)
        return [Tool(storable(name), storable(as_text(body.get("description"))), schema)]
    if any(str(key).replace("_", "").lower().startswith(_HOSTED) for key in entry):
        return []
    raise ValueError("has no `name`")


def _takes_text(entry: Json, body: Json) -> bool:
    return entry.get("type") == "custom" and first(body, *_SCHEMAS) is None


def _parameters(body: Json, name: str) -> Json:
    schema = unpacked(first(body, *_SCHEMAS)) or {}
    if not isinstance(schema, dict):
        raise ValueError(f"(`{name}`) has parameters that are not a JSON Schema object")
    if schema.keys() == {"json"}:
        schema = as_dict(unpacked(schema["json"]))
    schema = _lowered(map_text(schema, storable))
    # Some data sets list the properties with no schema around them.
    if schema and all(isinstance(v, dict) and "type" in v for v in schema.values()):
        schema = {"properties": {key: _lowered(value) for key, value in schema.items()}}
    return {"type": "object", "properties": {}, **schema}


def _lowered(schema: Any) -> Any:
    """The schema with Gemini's `STRING` in lower case. A `type` inside a default is kept."""
    if isinstance(schema, list):
        return [_lowered(member) for member in schema]
    if not isinstance(schema, dict):
        return schema
    result = dict(schema)
    for key, value in schema.items():
        if key == "type" and isinstance(value, str | list):
            result[key] = map_text(value, str.lower)
        elif key in _SUBSCHEMAS:
            result[key] = _lowered(value)
        elif key in _NAMED_SUBSCHEMAS and isinstance(value, dict):
            result[key] = {name: _lowered(member) for name, member in value.items()}
    return result
