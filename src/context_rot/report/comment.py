"""The report as Markdown: the pull request's comment, the job summary and `report.md`."""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from urllib.parse import quote

from context_rot.core.units import count_of, format_tokens
from context_rot.report import changes, gfm, requests, tables, wording
from context_rot.report.gfm import Block, Frame, bullets, code, prose
from context_rot.report.headline import headline
from context_rot.report.model import Amounts, CaseRow, Rates, Report, SuiteReport
from context_rot.report.ranking import examples, worst_findings, worst_suites
from context_rot.report.text import ticked

COMMENT_LIMIT = 65_536 - 1_000
SUMMARY_LIMIT = 1_048_576 - 1_000

_OPEN_SUITES = 3
_EXAMPLES = 5
_CHANGES = 10
_PASSED = gfm.fold("Suites that passed")
_TRUNCATED = "_Shortened to fit. `report.html` has everything._"


class _Rank(IntEnum):
    """What is kept longest when the report is too large."""

    VERDICT = auto()
    REASONS = auto()
    WORST_SUITE = auto()
    TEST_CHANGES = auto()
    ADVICE = auto()
    OVERVIEW = auto()
    OPEN_SUITE = auto()
    FIRST_EXAMPLE = auto()
    FAILED_SUITE = auto()
    OPEN_DETAIL = auto()
    PASSED_SUITE = auto()
    DETAIL = auto()


def render(report: Report, limit: int, run_url: str | None, notes: Sequence[str]) -> str:
    title = f"### {wording.ICONS[report.verdict]} {prose(headline(report))}"
    blocks = [Block(_Rank.VERDICT, title), *_body(report, notes)]
    blocks.append(Block(_Rank.ADVICE, _footer(report, run_url)))
    return gfm.fit(blocks, limit, _TRUNCATED) or report.verdict[: max(limit, 0)]


def _body(report: Report, notes: Sequence[str]) -> Iterator[Block]:
    suites = worst_suites(report)
    reasons = report.reasons
    why = prose(reasons[0]) if len(reasons) == 1 else bullets(reasons, wording.LEADING_REASONS)
    yield Block(_Rank.REASONS, why)
    yield Block(_Rank.ADVICE, "\n>\n".join(f"> {prose(note)}" for note in notes[:5]))
    opened = [item for item in suites if item[1].verdict != "pass"][:_OPEN_SUITES]
    if len(suites) > 1:
        yield from _overview(report)
    elif suites and not opened:
        opened = suites if suites[0][1].base_state == "none" else []
        yield Block(_Rank.WORST_SUITE, "" if opened else _effective_context(suites[0][1]))
    for index, (name, suite) in enumerate(opened):
        heading = (Frame(f"#### Suite {code(name, 80)}"),) if len(suites) > 1 else ()
        rank = _Rank.OPEN_SUITE if index else _Rank.WORST_SUITE
        yield from _summary(report, suite, rank, heading)
    yield from _advice(report)
    for index, (name, suite) in enumerate(suites):
        yield from _folded(report, name, suite, is_open=index < len(opened))


def _overview(report: Report) -> Iterator[Block]:
    count = len(report.suites)
    frames = (gfm.fold(f"All {count_of(count, 'suite')}"),) if count > 6 else ()
    yield Block(_Rank.OVERVIEW, gfm.table(tables.overview(report)), frames)


def _effective_context(suite: SuiteReport) -> str:
    statement, detail = wording.effective_context(suite)
    return f"**{prose(statement)}**" + (f" ({prose(detail)})" if detail else "")


def _summary(
    report: Report, suite: SuiteReport, rank: _Rank, frames: tuple[Frame, ...]
) -> Iterator[Block]:
    """The blocks that a reviewer needs of one suite."""
    for sentence in wording.cause(suite):
        yield Block(rank, _bold_lead(sentence), frames)
    # A lone suite that passed has this line above its fold.
    if suite.lengths and (len(report.suites) > 1 or not frames):
        yield Block(rank, _effective_context(suite), frames)
    yield Block(rank, bullets(wording.open_findings(report, suite), 4), frames)
    if (found := requests.first_new(suite)) and (outline := tables.outline(found)).rows:
        yield Block(rank, f"**{prose(outline.title)}**\n\n{gfm.table(outline)}", frames)
    if suite.app and suite.app.log:
        yield Block(rank, gfm.code_block(suite.app.log), frames)
    yield Block(rank, bullets(requests.other_findings(suite), 8), frames)
    if (lengths := tables.by_length(suite)).rows:
        yield Block(rank, gfm.table(lengths), frames)
    later = max(rank, _Rank.OPEN_SUITE)
    yield Block(_Rank.DETAIL if later > _Rank.OPEN_SUITE else later, _curve(suite), frames)
    yield Block(
        _Rank.OPEN_DETAIL if later <= _Rank.OPEN_SUITE else _Rank.DETAIL,
        _retention_curve(suite),
        frames,
    )
    for sentence in (wording.setup_change(suite), *wording.diagnoses(suite)[:4]):
        yield Block(later, _bold_lead(sentence), frames)
    if differences := bullets(changes.sentences(suite), _CHANGES):
        yield Block(later, f"**{changes.TITLE}**\n\n{differences}", frames)


def _bold_lead(sentence: str) -> str:
    """A sentence of ours, with the words before its colon in bold."""
    lead, colon, rest = prose(sentence).partition(": ")
    return f"**{lead}:** {rest}" if colon else lead


def _curve(suite: SuiteReport) -> str:
    findings = worst_findings(suite)
    about_rules = suite.recall.head is None or (findings and findings[0].metric == "adherence")
    metric = "Adherence" if about_rules else "Recall"
    points = [(row.length, row.adherence if about_rules else row.recall) for row in suite.lengths]
    meaning = "" if about_rules else wording.effective_context_meaning(suite)
    return _chart(metric, points, meaning)


def _retention_curve(suite: SuiteReport) -> str:
    points = [(row.length, row.retention) for row in suite.lengths]
    return _chart("Retention", points, "") if requests.shows_retention(suite) else ""


def _chart(metric: str, points: Sequence[tuple[int, Rates | Amounts]], meaning: str) -> str:
    """A Mermaid chart: base as bars and head as a line, since GitHub may draw no legend."""
    points = [point for point in points if point[1].head is not None]
    if not 2 <= len(points) <= 24:
        return ""
    lengths = ", ".join(f'"{format_tokens(length)}"' for length, _ in points)
    base = [f"{rates.base * 100:.0f}" for _, rates in points if rates.base is not None]
    head = [f"{rates.head * 100:.0f}" for _, rates in points if rates.head is not None]
    paired = len(base) == len(head)
    palette = "#8c959f66, #e8590c" if paired else "#e8590c"
    lines = [
        "```mermaid",
        '%%{init: {"xyChart": {"width": 700, "height": 260}, "themeVariables": {"xyChart": '
        f'{{"backgroundColor": "transparent", "plotColorPalette": "{palette}"}}}}}}}}%%',
        "xychart-beta",
        f'  x-axis "Tokens of history" [{lengths}]',
        f'  y-axis "{metric} (%)" 0 --> 100',
        *([f"  bar [{', '.join(base)}]"] if paired else []),
        f"  line [{', '.join(head)}]",
        "```",
    ]
    legend = f"{metric}: {'the grey bars are base, and ' if paired else ''}the orange line is head."
    legend = f"{legend} {meaning}".strip()
    return "\n".join(lines) + f"\n\n{gfm.small(legend)}"


def _advice(report: Report) -> Iterator[Block]:
    """The next steps and the caveats, which are never folded."""
    if steps := wording.next_steps(report):
        yield Block(_Rank.ADVICE, f"**Next:** {prose(' '.join(steps), 1200)}")
    if report.changes:
        title = (Frame(f"**{wording.TEST_CHANGES}**"),)
        yield Block(_Rank.TEST_CHANGES, bullets(report.changes, 20), title)
    caveats = wording.caveats(report)
    yield Block(_Rank.ADVICE, bullets(caveats, 5), (Frame(f"**{wording.CAVEATS}**"),))
    yield Block(
        _Rank.OVERVIEW, bullets(wording.warnings(report), 5), (Frame(f"**{wording.WARNINGS}**"),)
    )


def _folded(report: Report, name: str, suite: SuiteReport, *, is_open: bool) -> Iterator[Block]:
    several = len(report.suites) > 1
    failed = suite.verdict != "pass"
    of = f" of {ticked(name)}" if several else ""
    details = gfm.fold(f"Details{of}" + (f" ({suite.verdict})" if several and failed else ""))
    # With nothing to look into, one fold is enough for all the suites.
    outer = (_PASSED,) if several and not failed else ()
    frames = (*outer, details)
    if not is_open:
        rank = _Rank.FAILED_SUITE if failed else _Rank.PASSED_SUITE
        yield from _summary(report, suite, rank, frames)
    rank = _Rank.OPEN_DETAIL if is_open else _Rank.DETAIL
    for table in tables.breakdowns(suite):
        yield Block(rank, f"**{table.title}**\n\n{gfm.table(table)}", frames)
    yield Block(rank, bullets(wording.remarks(suite), 10), frames)
    title = f"The worst cases{of}"
    frames = (gfm.fold(title),) if failed else (*frames, Frame("**The worst cases**"))
    for index, case in enumerate(examples(suite, _EXAMPLES)):
        first = is_open and not index
        yield Block(_Rank.FIRST_EXAMPLE if first else rank, _case(report, case), frames)


def _case(report: Report, case: CaseRow) -> str:
    where = f"{wording.placement(case)}{', critical' if case.critical else ''}"
    lines = [
        f"{code(case.probe, 80)} ({prose(where)}): {prose(wording.show_command(report, case))}",
        "",
        f"- Asked: {code(case.question)}",
    ]
    if case.expected:
        lines.append(f"- Expected: {code(case.expected)}")
    for side, answer in (("Base", case.base), ("Head", case.head)):
        if answer:
            reply = code(answer.reply) if answer.reply.strip() else "_no text_"
            lines.append(f"- **{side}** {prose(wording.outcome(answer))}: {reply}")
    return "\n".join(lines)


def _footer(report: Report, run_url: str | None) -> str:
    parts = [f"context-rot · {code(report.config, 120)}", prose(wording.spend(report.spend))]
    if run_url and run_url.startswith(("https://", "http://")):
        parts.append(f"[Full report]({quote(run_url, safe=':/?=&%#')})")
    return gfm.small(" · ".join(part.removesuffix(".") for part in parts))
