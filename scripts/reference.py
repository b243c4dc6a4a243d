"""Writes the published schemas and the reference pages from the code.

python -m scripts.reference [--check]
"""

import json
import re
import sys
from pathlib import Path

import click

from context_rot.cli import main as commands
from context_rot.config.fixture import Fixture
from context_rot.config.settings import Config
from context_rot.grading import CHECKS
from context_rot.project.schemas import schema_of
from context_rot.report import report_schema

ROOT = Path(__file__).parents[1]
NOTICE = "<!-- Written by `python -m scripts.reference`. Edit the code, not this page. -->"
DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
CONFIG_SCHEMA = {**DIALECT, "title": "context-rot.yml", **schema_of(Config)}
FIXTURE_SCHEMA = {**DIALECT, "title": "A context-rot fixture", **schema_of(Fixture)}

CONFIG_OPENING = """\
# Config reference

`context-rot.yml` needs only a suite, and a model if the suite has a `prompt`. Paths are relative
to it. [Getting started](getting-started.md) has an example.

Token counts may be written `8k`, `8K`, `8,000` or `8000`, and percentages `5` or `5%`. For
completion in an editor, point it at [the schema](../schemas/config.schema.json). A suite's `budget`
overrides the top-level one key by key. The checks of a rule are listed in
[Probes and grading](probes.md#rules).
"""
SUITE_OPENING = "## Each suite\n\nThese keys go under `suites.NAME`."
FIXTURE_OPENING = """\
## Fixtures

A fixture is one session in a `.yml` file. [Probes and grading](probes.md) has an example, and
[the schema](../schemas/fixture.schema.json) gives an editor completion. An unquoted `no`, `007` or
`1.10` is read as it is spelt.
"""


def rows(schema, prefix, seen):
    """A table row for each key. A shape that was already spelt out is not repeated."""
    for name, inner in schema.get("properties", {}).items():
        path = prefix + name
        about = inner.get("description", "")
        choices = inner.get("enum") or inner.get("items", {}).get("enum") or ()
        if choices and True not in choices:
            about += f" Values: {', '.join(f'`{choice}`' for choice in choices)}."
        default = (
            f"`{json.dumps(inner['default'])}`".replace('"', "").replace(".0`", "`")
            if "default" in inner
            else ""
        )
        if name in CHECKS and prefix.endswith(("rules[].", "checks.", "when.")):
            continue
        if prefix == "variants.NAME." and name != "env":  # the suite's own rows describe the rest
            continue
        default = "required" if name in schema.get("required", ()) else default
        yield f"| `{path}` | {default} | {about} |"
        for suffix, child in children(inner):
            shape = tuple(child.get("properties", ()))
            if shape and shape not in seen:
                seen.add(shape)
                yield from rows(child, f"{path}{suffix}.", seen)


def children(schema):
    yield "", schema
    yield "[]", schema.get("items", {})
    if isinstance(schema.get("additionalProperties"), dict):
        yield ".NAME", schema["additionalProperties"]


def table(lines):
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *lines])


def config_page():
    keys = CONFIG_SCHEMA["properties"]
    top = {**CONFIG_SCHEMA, "properties": {key: keys[key] for key in keys if key != "suites"}}
    seen = set()
    first = table(rows(top, "", seen))
    suite = table(rows(keys["suites"]["additionalProperties"], "", seen))
    suite = re.sub(r"(?m)^(\| `(lengths|samples|budget)` \|)[^|]*", r"\1 the top level's ", suite)
    fixture = table(rows(FIXTURE_SCHEMA, "", set()))
    parts = ("## Top level", first, SUITE_OPENING, suite, FIXTURE_OPENING.strip(), fixture)
    return CONFIG_OPENING + "".join(f"\n{part}\n" for part in parts)


def commands_page():
    settings = commands.context_settings
    root = click.Context(commands, info_name="context-rot", terminal_width=96, **settings)
    sections = [f"# Commands\n\n```text\n{commands.get_help(root)}\n```\n"]
    for name, command in commands.commands.items():
        text = command.get_help(click.Context(command, parent=root, info_name=name))
        sections.append(f"## `{name}`\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


def files():
    schemas = {"config": CONFIG_SCHEMA, "fixture": FIXTURE_SCHEMA, "report": report_schema()}
    for name, schema in schemas.items():
        yield f"schemas/{name}.schema.json", json.dumps(schema, indent=2) + "\n"
    pages = {"config": config_page(), "commands": commands_page()}
    for name, page in pages.items():
        yield f"docs/{name}.md", f"{NOTICE}\n\n{page}"


def main():
    stale = {
        name: text
        for name, text in files()
        if not (ROOT / name).exists() or (ROOT / name).read_text(encoding="utf-8") != text
    }
    if stale and "--check" in sys.argv:
        sys.exit(f"Out of date: {', '.join(stale)}. Run `python -m scripts.reference`.")
    for name, text in stale.items():
        (ROOT / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
