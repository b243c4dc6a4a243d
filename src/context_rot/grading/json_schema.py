"""The `json_schema` check. No reference is ever fetched."""

import json
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any, NoReturn

from context_rot.grading.outcome import one_line, quote
from context_rot.grading.patterns import search

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def json_error(text: str, schema: Mapping[str, Any]) -> str | None:
    """Why `text`, bare or in one code fence, is not JSON that fits `schema`."""
    from jsonschema.exceptions import best_match

    fenced = _FENCED.fullmatch(text.strip())
    try:
        data = json.loads(fenced[1] if fenced else text, parse_constant=_not_json)
    except (ValueError, RecursionError):
        return "it is not JSON"
    try:
        error = best_match(_validator(schema, _keys(data)).iter_errors(data))
    except (RecursionError, OverflowError):
        return "its JSON is too deep or too large to check"
    if error is None:
        return None
    # The library would list the patterns as `_MatchedKeys` rewrote them.
    message = error.message.partition(" of the regexes: ")[0]
    message += "" if message == error.message else " of the patterns"
    return f"its JSON does not fit the schema at {one_line(f'{error.json_path}: {message}')}"


def schema_problem(schema: Mapping[str, Any]) -> str | None:
    from jsonschema.exceptions import SchemaError
    from referencing import Registry, Resource
    from referencing.jsonschema import DRAFT202012

    try:
        _dialect(schema).check_schema(schema)
    except SchemaError as error:
        place = one_line(f"{error.json_path}: {error.message}")
        return f"this is not a valid JSON Schema ({place}). Correct that keyword."
    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    for reference in _dangling(root, Registry().resolver_with_root(root)):
        return (
            f"the reference {quote(reference)} points to nothing in this schema, and nothing is "
            "ever fetched. Put its target under `$defs`."
        )
    try:
        _validator(schema, set()).is_valid(None)
    except RecursionError:
        return "this schema refers to itself without end. Remove the circular `$ref`."
    return None


def _dangling(resource: Any, resolver: Any) -> Iterator[str]:
    from referencing.exceptions import Unresolvable

    keywords = resource.contents if isinstance(resource.contents, dict) else {}
    for reference in filter(None, map(keywords.get, ("$ref", "$dynamicRef"))):
        try:
            resolver.lookup(reference)
        except (Unresolvable, ValueError):
            yield str(reference)
    for part in resource.subresources():
        yield from _dangling(part, resolver.in_subresource(part))


def _dialect(schema: Mapping[str, Any]) -> Any:
    from jsonschema.validators import Draft202012Validator, validator_for

    named = {"$schema": str(schema.get("$schema"))}
    return validator_for(named, default=Draft202012Validator)


def _validator(schema: Mapping[str, Any], keys: set[str]) -> Any:
    """A validator that runs every pattern under the time limit, for data with these keys."""
    from jsonschema.validators import extend
    from referencing import Registry, Resource
    from referencing.jsonschema import DRAFT202012

    timed = extend(_dialect(schema), {"pattern": _timed_pattern})  # type: ignore[no-untyped-call]
    body = deepcopy(dict(schema))
    parts = [Resource.from_contents(body, default_specification=DRAFT202012)]
    while parts:
        part = parts.pop()
        parts.extend(part.subresources())
        if isinstance(part.contents, dict):
            # With `$schema` left in, the library would go back to its own, untimed validator.
            part.contents.pop("$schema", None)
            patterns = part.contents.get("patternProperties")
            if patterns and not isinstance(patterns, _MatchedKeys):
                part.contents["patternProperties"] = _MatchedKeys(patterns, keys)
    # The default registry fetches remote references; an empty one does not.
    return timed(body, registry=Registry())


class _MatchedKeys(dict[str, Any]):
    """`patternProperties` with each pattern replaced by a list of the keys that it matches.

    Three keywords of jsonschema run these patterns with `re`, which has no time limit.
    """

    def __init__(self, patterns: Mapping[str, Any], keys: set[str]) -> None:
        self._patterns = patterns
        for number, (pattern, schema) in enumerate(patterns.items()):
            matched = [re.escape(key) for key in keys if search(pattern, key) is not None]
            self[rf"(?#{number})\A(?:{'|'.join(matched or ['(?!)'])})\Z"] = schema

    def __missing__(self, pattern: str) -> Any:
        """A `$ref` still names the pattern as it was written."""
        return self._patterns[pattern]


def _keys(data: Any) -> set[str]:
    children = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return set(data if isinstance(data, dict) else ()).union(*map(_keys, children))


def _timed_pattern(_validator: Any, pattern: str, instance: Any, _schema: Any) -> Iterator[Any]:
    from jsonschema.exceptions import ValidationError

    if isinstance(instance, str) and search(pattern, instance) is None:
        yield ValidationError(f"{quote(instance)} does not match {quote(pattern)}")


def _not_json(constant: str) -> NoReturn:
    raise ValueError(constant)
