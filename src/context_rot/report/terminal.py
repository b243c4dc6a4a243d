"""The report in a terminal or a CI log."""

import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from context_rot.report import tables, wording
from context_rot.report.model import Report, SuiteReport
from context_rot.report.ranking import worst_suites
from context_rot.report.text import log_text, one_line

COLOURS = {"pass": "green", "regressed": "red", "error": "red"}
_ASCII = str.maketrans({"→": "->", "≥": ">=", "▼": "v", "▲": "^", "…": "..."})


def show(report: Report, console: Console) -> None:
    """The verdict comes last, where the eye is when a command ends."""
    for name, suite in reversed(worst_suites(report)):
        _suite(report, name, suite, console)
    print_list(console, wording.TEST_CHANGES, report.changes)
    print_list(console, wording.CAVEATS, wording.caveats(report))
    print_list(console, wording.WARNINGS, wording.warnings(report))
    console.print(plain(console, wording.spend(report.spend), "dim"))
    colour = COLOURS.get(report.verdict, "yellow")
    console.print(plain(console, wording.headline(report), f"bold {colour}"))
    print_bullets(console, report.reasons)
    for step in wording.next_steps(report):
        # Left for the terminal to wrap, so that a command can be copied in one piece.
        console.print(plain(console, f"Next: {step}"), soft_wrap=True)


def _suite(report: Report, name: str, suite: SuiteReport, console: Console) -> None:
    model = f" on {suite.model.head}" if suite.model.head else ""
    console.print(plain(console, f"Suite {name}{model}: {suite.verdict}", "bold"))
    statement, detail = wording.effective_context(suite)
    console.print(plain(console, f"{statement} ({detail})" if detail else statement))
    if (table := tables.by_length(suite)).rows:
        print_table(table, console)
    print_bullets(console, [*wording.open_findings(report, suite), *wording.diagnoses(suite)])
    print_bullets(console, wording.probe_faults(suite))
    console.print()


def print_table(table: tables.Table, console: Console) -> None:
    grid = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, name in enumerate(table.header):
        grid.add_column(plain(console, name), justify="right" if index else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(plain(console, c.text, "bold red" if c.marked else "") for c in row))
    console.print(grid)
    if table.note:
        console.print(plain(console, table.note, "dim"))


def print_list(console: Console, title: str, sentences: Iterable[str]) -> None:
    if sentences := list(sentences):
        console.print(plain(console, title, "bold"))
        print_bullets(console, sentences)
        console.print()


def print_bullets(console: Console, sentences: Iterable[str]) -> None:
    for sentence in sentences:
        lines = plain(console, sentence).wrap(console, max(console.width - 2, 1))
        for index, line in enumerate(lines):
            line.rstrip()
            console.print(Text("  " if index else "- ") + line)


def plain(console: Console, text: str, style: str = "") -> Text:
    """As `Text`, nothing in it is read as markup or as an emoji's name."""
    text = one_line(text, 2_000)
    if not console.encoding.startswith("utf"):
        text = text.translate(_ASCII).encode(console.encoding, "replace").decode(console.encoding)
    # A long word is folded anywhere, so a line could start at any pair of colons.
    return Text(re.sub(r":(?=[^\x00-\x7f]*+:)", ": ", log_text(text)), style=style)
