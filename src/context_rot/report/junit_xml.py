"""The report as JUnit XML. Only what the gate confirmed fails: single cases are too noisy."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from context_rot.core.units import format_tokens
from context_rot.report import changes, tables, wording
from context_rot.report.headline import headline
from context_rot.report.model import Report, SuiteReport
from context_rot.report.ranking import worst_findings
from context_rot.report.text import log_text, one_line

_TAGS = {"regressed": "failure", "error": "error", "inconclusive": "skipped", "skipped": "skipped"}


def render(report: Report) -> str:
    root = Element("testsuites", name="context-rot")
    whole = SubElement(root, "testsuite", name="context-rot")
    lines = [headline(report), *report.reasons, *report.changes, *wording.caveats(report)]
    _test(whole, "verdict", _TAGS.get(report.verdict), [*lines, *wording.next_steps(report)])
    for name, suite in report.suites.items():
        title = log_text(f"context-rot.{one_line(name, 200)}")
        _suite(SubElement(root, "testsuite", name=title), suite)
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for tag, total in (("failure", "failures"), ("error", "errors"), ("skipped", "skipped")):
            element.set(total, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suite(parent: Element, suite: SuiteReport) -> None:
    """Add the same test cases on every run, so that a CI system can track each."""
    tag = _TAGS.get(suite.verdict)
    deciding = ("confirmed",) if tag == "failure" else ("inconclusive", "out_of_budget")
    findings = [finding for finding in worst_findings(suite) if finding.status in deciding]
    statement, _ = wording.effective_context(suite)
    why = [*wording.cause(suite), *wording.diagnoses(suite), *changes.sentences(suite)]
    _test(parent, "overall", tag, [*(finding.message for finding in findings), statement, *why])
    table = tables.by_length(suite)
    figures = {
        row[0].text: [f"{n}: {c.text}" for n, c in zip(table.header, row, strict=True) if c.text]
        for row in table.rows
    }
    for row in suite.lengths:
        length = format_tokens(row.length)
        messages = [finding.message for finding in findings if row.length in finding.lengths]
        # An error leaves no length passed: nothing graded is never a pass.
        result = tag if messages else "skipped" if suite.verdict in ("error", "skipped") else None
        _test(parent, f"at {length} tokens", result, [*messages, *figures.get(length, ())])


def _test(parent: Element, name: str, tag: str | None, lines: Sequence[str]) -> None:
    test = SubElement(parent, "testcase", classname=parent.attrib["name"], name=name)
    detail = SubElement(test, tag or "system-out")
    # Reporters copy these into logs.
    detail.text = log_text("\n".join(lines))
    if tag and lines:
        detail.set("message", log_text(one_line(lines[0], 500)))
