"""A one-page result, such as a comparison, in every form: JSON, Markdown, HTML and the terminal."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from markupsafe import Markup
from rich.console import Console
from rich.text import Text

from context_rot.files.text import write_text
from context_rot.report import gfm, terminal, wording
from context_rot.report.forms import fit_to_publish
from context_rot.report.model import Interval, SpendReport, Verdict
from context_rot.report.page.shell import render_page
from context_rot.report.tables import Table
from context_rot.report.text import log_text, visible

_T = TypeVar("_T")


@dataclass(frozen=True)
class Section:
    title: str
    tables: Sequence[Table] = ()
    charts: Sequence[Markup] = ()
    """Only the page draws them."""
    sentences: Sequence[str] = ()
    in_terminal: bool = True


@dataclass(frozen=True)
class Sheet:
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


def write_sheet(result: _T, lay_out: Callable[[_T], Sheet], folder: Path, name: str) -> None:
    """Write `result`, a dataclass, as `name` with `.json`, `.md` and `.html`."""
    result = fit_to_publish(result)
    sheet = lay_out(result)
    data = json.dumps(result, default=vars, indent=1, ensure_ascii=False, allow_nan=False)
    page = render_page("sheet.html", title=sheet.title, sheet=sheet, wording=wording)
    write_text(folder / f"{name}.json", f"{data}\n")
    write_text(folder / f"{name}.md", _markdown(sheet))
    write_text(folder / f"{name}.html", page)


def print_sheet(result: _T, lay_out: Callable[[_T], Sheet], console: Console) -> None:
    """The conclusion comes last, where the eye is when a command ends."""
    sheet = lay_out(fit_to_publish(result))

    def line(text: str, style: str) -> None:
        console.print(terminal.plain(console, text, style))

    line(sheet.title, "bold")
    for section in (section for section in sheet.sections if section.in_terminal):
        for table in (table for table in section.tables if table.rows):
            console.print()
            line(table.title, "bold")
            terminal.print_table(table, console)
        terminal.print_bullets(console, section.sentences)
    console.print()
    terminal.print_list(console, wording.WARNINGS, sheet.warnings)
    line(wording.spend(sheet.spend), "dim")
    line(sheet.headline, f"bold {terminal.COLOURS.get(sheet.tone, 'yellow')}")
    terminal.print_bullets(console, sheet.reasons)
    if sheet.snippet:
        console.print(Text(f"\n{log_text(sheet.snippet)}"), soft_wrap=True)


def _markdown(sheet: Sheet) -> str:
    def bullets(sentences: Sequence[str]) -> str:
        return gfm.bullets(sentences, len(sentences))

    blocks = [
        f"### {wording.ICONS[sheet.tone]} {gfm.prose(sheet.headline)}",
        gfm.prose(sheet.title),
        bullets(sheet.reasons),
    ]
    if sheet.snippet:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", sheet.snippet))])
        blocks.append(f"{fence}yaml\n{visible(sheet.snippet)}{fence}")
    for section in sheet.sections:
        for table in (table for table in section.tables if table.rows):
            blocks += [f"#### {gfm.prose(table.title)}", gfm.table(table)]
        blocks.append(bullets(section.sentences))
    if sheet.warnings:
        blocks += [f"**{wording.WARNINGS}**", bullets(sheet.warnings)]
    blocks.append(gfm.small(gfm.prose(wording.spend(sheet.spend))))
    return "\n\n".join(filter(None, blocks)) + "\n"
