"""The report in a terminal or a CI log."""

import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from context_rot.report import changes, requests, tables, wording
from context_rot.report.headline import headline
from context_rot.report.model import Report, SuiteReport
from context_rot.report.ranking import worst_suites
from context_rot.report.text import log_text, one_line

COLOURS = {"pass": "green", "regressed": "red", "error": "red"}
_CHANGES = 10
_ASCII = str.maketrans({"→": "->", "≥": ">=", "▼": "v", "▲": "^", "…": "..."})


def show(report: Report, console: Console) -> None:
    """Print the report. The verdict heads it, and ends it again so that it stays on the screen."""
    verdict = plain(console, headline(report), f"bold {COLOURS.get(report.verdict, 'yellow')}")
    if report.suites:
        console.print(verdict, end="\n\n")
    for name, suite in reversed(worst_suites(report)):
        _suite(report, name, suite, console)
    print_list(console, wording.TEST_CHANGES, report.changes)
    print_list(console, wording.CAVEATS, wording.caveats(report))
    print_list(console, wording.WARNINGS, wording.warnings(report))
    console.print(plain(console, wording.spend(report.spend), "dim"))
    console.print(verdict)
    print_bullets(console, report.reasons)
    for step in wording.next_steps(report):
        # Left for the terminal to wrap, so that a command can be copied in one piece.
        console.print(plain(console, f"Next: {step}"), soft_wrap=True)


def _suite(report: Report, name: str, suite: SuiteReport, console: Console) -> None:
    model = f" on {suite.model.head}" if suite.model.head else ""
    console.print(plain(console, f"Suite {name}{model}: {suite.verdict}", "bold"))
    print_bullets(console, wording.cause(suite))
    statement, detail = wording.effective_context(suite)
    console.print(plain(console, f"{statement} ({detail})" if detail else statement))
    if (table := tables.by_length(suite)).rows:
        print_table(table, console)
    print_bullets(console, [*wording.open_findings(report, suite), *wording.diagnoses(suite)])
    print_bullets(console, [*requests.other_findings(suite), *requests.coverage(suite)])
    if differences := changes.sentences(suite):
        console.print(plain(console, changes.TITLE, "bold"))
        print_bullets(console, differences[:_CHANGES])
        if more := differences[_CHANGES:]:
            print_bullets(console, [f"And {len(more):,} more, in `report.html`."])
    if (found := requests.first_new(suite)) and (outline := tables.outline(found)).rows:
        console.print(plain(console, outline.title, "bold"))
        print_table(outline, console)
    for line in suite.app.log.splitlines() if suite.app else ():
        console.print(plain(console, f"| {line}", "dim"))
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
    """One line of literal text: Rich reads nothing in it as markup or an emoji."""
    text = one_line(text, 2_000)
    if not console.encoding.startswith("utf"):
        text = text.translate(_ASCII).encode(console.encoding, "replace").decode(console.encoding)
    # A long word is folded anywhere, so a line could start at any pair of colons.
    return Text(re.sub(r":(?=[^\x00-\x7f]*+:)", ": ", log_text(text)), style=style)
