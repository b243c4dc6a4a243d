"""A one-page result, such as a comparison, as JSON, Markdown, HTML or terminal text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from markupsafe import Markup
from rich.console import Console
from rich.text import Text

from context_rot.files.text import write_text
from context_rot.report import gfm, jsonfile, terminal, wording
from context_rot.report.html.shell import render_page
from context_rot.report.model import Interval, SpendReport, Verdict
from context_rot.report.output import sanitize
from context_rot.report.tables import Table
from context_rot.report.text import log_text

_T = TypeVar("_T")


@dataclass(frozen=True)
class Section:
    title: str
    tables: Sequence[Table] = ()
    charts: Sequence[Markup] = ()
    """Drawn in HTML only."""
    sentences: Sequence[str] = ()
    in_terminal: bool = True


@dataclass(frozen=True)
class Page:
    title: str
    tone: Verdict
    headline: str
    reasons: Sequence[str]
    sections: Sequence[Section]
    warnings: Sequence[str]
    spend: SpendReport
    snippet: str = ""
    """YAML for the reader to copy."""


def percent_range(rate: float | None, interval: Interval | None) -> str:
    """A rate, then its interval in brackets."""
    if rate is None or interval is None:
        return ""
    return f"{rate:.0%} ({interval[0] * 100:.0f}–{interval[1] * 100:.0f})"


def write_page(result: _T, lay_out: Callable[[_T], Page], folder: Path, name: str) -> None:
    """Write `result`, a dataclass, as `name` with `.json`, `.md` and `.html`."""
    result = sanitize(result)
    page = lay_out(result)
    html = render_page("page.html", title=page.title, page=page, wording=wording)
    write_text(folder / f"{name}.json", jsonfile.render(result))
    write_text(folder / f"{name}.md", _markdown(page))
    write_text(folder / f"{name}.html", html)


def print_page(result: _T, lay_out: Callable[[_T], Page], console: Console) -> None:
    """Print the page, with its conclusion last so that it stays on the screen."""
    page = lay_out(sanitize(result))

    def line(text: str, style: str) -> None:
        console.print(terminal.plain(console, text, style))

    line(page.title, "bold")
    for section in (section for section in page.sections if section.in_terminal):
        for table in (table for table in section.tables if table.rows):
            console.print()
            line(table.title, "bold")
            terminal.print_table(table, console)
        terminal.print_bullets(console, section.sentences)
    console.print()
    terminal.print_list(console, wording.WARNINGS, page.warnings)
    line(wording.spend(page.spend), "dim")
    line(page.headline, f"bold {terminal.COLOURS.get(page.tone, 'yellow')}")
    terminal.print_bullets(console, page.reasons)
    if page.snippet:
        console.print(Text(f"\n{log_text(page.snippet)}"), soft_wrap=True)


def _markdown(page: Page) -> str:
    def bullets(sentences: Sequence[str]) -> str:
        return gfm.bullets(sentences, len(sentences))

    blocks = [
        f"### {wording.ICONS[page.tone]} {gfm.prose(page.headline)}",
        gfm.prose(page.title),
        bullets(page.reasons),
    ]
    if page.snippet:
        blocks.append(gfm.code_block(page.snippet, "yaml"))
    for section in page.sections:
        for table in (table for table in section.tables if table.rows):
            blocks += [f"#### {gfm.prose(table.title)}", gfm.table(table)]
        blocks.append(bullets(section.sentences))
    if page.warnings:
        blocks += [f"**{wording.WARNINGS}**", bullets(page.warnings)]
    blocks.append(gfm.small(gfm.prose(wording.spend(page.spend))))
    return "\n\n".join(filter(None, blocks)) + "\n"
