"""Writes `report.json`, reads one that may be untrusted, and gives its schema."""

import json
from functools import cache
from typing import TYPE_CHECKING, Any

from context_rot.core.errors import InputError, Where
from context_rot.report.model import REPORT_VERSION, Report
from context_rot.report.text import one_line, ticked

if TYPE_CHECKING:
    from pydantic import TypeAdapter

MAX_REPORT_CHARACTERS = 100_000_000
_REMEDY = "Give the `report.json` that `context-rot check` wrote, unedited."


def render(report: object) -> str:
    """A report, or any other dataclass, as JSON."""
    return json.dumps(report, default=vars, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def read_report(text: str, path: str) -> Report:
    """The report in `text`, which may come from a fork. `path` is named in errors."""
    from pydantic import ValidationError

    text = text.removeprefix("\ufeff")
    data = _parse(text, path)
    version = data.get("version") if isinstance(data, dict) else None
    if type(version) is not int:
        raise InputError(path, "this is not a context-rot report: it has no `version`", _REMEDY)
    if version > REPORT_VERSION:
        raise InputError(
            path,
            f"this report is version {version}, and only {REPORT_VERSION} can be read",
            "Use the same release of context-rot in every job.",
        )
    try:
        # Strictly, or a number in quotes would get past the check of its range.
        return _adapter().validate_json(f"[{text}]", strict=True)[0]
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        field = ticked(".".join(map(str, first["loc"][1:])) or "report", 200)
        raise InputError(path, f"{field}: {one_line(first['msg'], 200)}", _REMEDY) from None


def _parse(text: str, path: str) -> Any:
    if len(text) > MAX_REPORT_CHARACTERS:
        cause = f"the report is over {MAX_REPORT_CHARACTERS:,} characters long"
        raise InputError(path, cause, "Split the suites over several configs.")

    def number(digits: str) -> float:
        value = float(digits)
        # Nothing in a report is negative but by rounding. Wilder numbers would not format.
        if not -1 <= value <= 1e15:
            raise InputError(path, f"the number {ticked(digits, 30)} is out of range", _REMEDY)
        return value

    try:
        return json.loads(
            text,
            parse_float=number,
            parse_constant=number,
            parse_int=lambda digits: int(number(digits)),
        )
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg})"
        raise InputError(Where(path, error.lineno), cause, _REMEDY) from None
    except RecursionError:
        raise InputError(path, "this JSON is nested too deeply", _REMEDY) from None


def report_schema() -> dict[str, Any]:
    """The JSON Schema of `report.json`."""
    definitions = _adapter().json_schema()["$defs"]
    report = definitions.pop("Report")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **report,
        "title": "context-rot report",
        "description": "Rates run from 0 to 1, intervals are 95%, and null means not measured.",
        "required": [*report["required"], "version"],
        "$defs": definitions,
    }


@cache
def _adapter() -> "TypeAdapter[tuple[Report]]":
    from pydantic import ConfigDict, TypeAdapter

    # pydantic takes no config for a bare dataclass, but hands a container's down to it.
    return TypeAdapter(tuple[Report], config=ConfigDict(use_attribute_docstrings=True))
