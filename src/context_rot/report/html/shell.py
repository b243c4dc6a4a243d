"""The layout of every page, with a content policy that allows only its own styles and script.

A page is a template that extends `shell.html` and imports the macros in `parts.html`.
"""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from context_rot.core.units import format_percent, format_tokens
from context_rot.report.text import split_code, visible


def render_page(template: str, *, title: str, script: str | None = None, **values: object) -> str:
    """Render a whole HTML page.

    `template` and `script` name files in `templates/`. Every value is escaped.
    """
    style, code = _read("page.css"), _read(script) if script else ""
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_hash(style)}"
    if code:
        policy += f"; script-src {_hash(code)}"
    page = _environment().get_template(template)
    return visible(
        page.render(title=title, policy=policy, style=Markup(style), script=Markup(code), **values)
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_read),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(prose=_prose, percent=format_percent, tokens=format_tokens)
    return environment


def _prose(sentence: str) -> Markup:
    """What stands between backticks is code."""
    return Markup().join(
        Markup("<code>{}</code>").format(run) if is_code else run
        for run, is_code in split_code(sentence)
    )


def _read(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
