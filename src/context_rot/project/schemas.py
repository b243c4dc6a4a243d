"""The JSON Schemas of the config and of a fixture, generated from the models in `config`.

pydantic's schemas are flattened: no `$ref`, and alternatives as lists of types, never `anyOf`, so
that an error names one fault. Four keywords of the models' own are resolved on the way:
`registry` (names that another package owns), `inline`, `or_list` and `percent`.
"""

from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from context_rot.cases.canaries import KINDS
from context_rot.files.schema import is_valid, validate
from context_rot.files.yamlfile import YamlFile
from context_rot.grading import CHECKS, WHEN_SCHEMA
from context_rot.models.providers import PROVIDERS
from context_rot.project.node import adapter_of
from context_rot.targets.template.prompts import FORMATS

Schema = dict[str, Any]

_CHECK_KEYS = {name: {**spec.schema, "description": spec.doc} for name, spec in CHECKS.items()}
_VARIANT_ENV = {
    "description": "Variables to add to `app.env`.",
    "type": "object",
    "additionalProperties": {"type": ["string", "number", "boolean"]},
}
_REGISTRIES: dict[str, Schema] = {
    "providers": {"enum": list(PROVIDERS)},
    "prompt formats": {"enum": list(FORMATS)},
    "canary kinds": {"enum": list(KINDS)},
    "checks": {"properties": _CHECK_KEYS},
    "when": dict(WHEN_SCHEMA),
    "variant": {"properties": {"env": _VARIANT_ENV}},
}


def validate_as(file: YamlFile, model: type) -> None:
    """Raises `InputError` unless `file` fits the schema of `model`."""
    # Only a message needs the keys' docstrings, which pydantic is slow to read from the source.
    if not is_valid(file, _schema_without_docs(model)):
        validate(file, schema_of(model))


@cache
def _schema_without_docs(model: type) -> Schema:
    raw = adapter_of(model).json_schema()
    definitions = raw.pop("$defs")
    return _flatten(raw, definitions)


@cache
def schema_of(model: type) -> Schema:
    # pydantic takes no config for a bare dataclass, but hands a container's down to it.
    container: Any = list[model]  # type: ignore[valid-type]
    raw = TypeAdapter(container, config=ConfigDict(use_attribute_docstrings=True)).json_schema()
    return _flatten(raw["items"], raw["$defs"])


def _flatten(raw: Schema, definitions: Schema) -> Schema:
    own = {key: value for key, value in raw.items() if key not in ("title", "$ref", "anyOf")}
    if "$ref" in raw:
        return _flatten(definitions[raw["$ref"].rpartition("/")[2]] | own, definitions)
    if "anyOf" in raw:
        return _tidy(_union([_flatten(one, definitions) for one in raw["anyOf"]]) | own)
    for key in ("items", "additionalProperties"):
        if isinstance(own.get(key), dict):
            own[key] = _flatten(own[key], definitions)
    for name, inner in own.pop("properties", {}).items():
        flat = _flatten(inner, definitions)
        if flat.pop("inline", False):
            own["required"] = [*flat["required"], *(key for key in own["required"] if key != name)]
            own["properties"] = own.get("properties", {}) | flat["properties"]
        else:
            own["properties"] = own.get("properties", {}) | {name: flat}
    return _tidy(own)


def _union(choices: list[Schema]) -> Schema:
    """One schema for all of `choices`. `null` is left out: a key is optional by being absent."""
    choices = [choice for choice in choices if choice.get("type") != "null"]
    merged = {key: value for choice in choices for key, value in choice.items()}
    if len(choices) > 1:
        listed = [c["type"] if isinstance(c["type"], list) else [c["type"]] for c in choices]
        merged["type"] = list(dict.fromkeys(kind for kinds in listed for kind in kinds))
    return merged


def _tidy(flat: Schema) -> Schema:
    for key, value in _REGISTRIES.get(flat.pop("registry", ""), {}).items():
        flat[key] = flat.get(key, {}) | value if key == "properties" else value
    if "properties" in flat:
        flat["additionalProperties"] = False
    if "description" in flat:
        flat["description"] = " ".join(flat["description"].split())
    if flat.get("default") in (None, []) or isinstance(flat["default"], dict):
        flat.pop("default", None)
    if flat.pop("or_list", False):
        one = {key: value for key, value in flat.items() if key != "description"}
        flat |= {"type": ["object", "array"], "items": one, "minItems": 1}
    if flat.pop("percent", False) and "default" in flat:
        flat["default"] = round(flat["default"] * 100)
    return flat
