"""Writes a GitHub Actions step's outputs, job summary and annotations."""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping

from context_rot.core.errors import Where
from context_rot.report import log_text
from context_rot.report.model import Report, SuiteReport
from context_rot.runs.options import ProgressListener

_MAX_ANNOTATIONS_PER_LEVEL = 10
_MAX_MESSAGE_LENGTH = 4_000


class StepOutput:
    """A step's output. Outside GitHub, warnings go to the log and the rest is dropped."""

    def __init__(self, env: Mapping[str, str], watcher: ProgressListener) -> None:
        self._env = env
        self._watcher = watcher
        self._annotates = "GITHUB_ACTIONS" in env or "GITHUB_EVENT_NAME" in env
        self._annotations: Counter[str] = Counter()

    def warn(self, message: str) -> None:
        if self._annotates:
            self.annotate("warning", message)
        else:
            self._watcher.note(f"Warning: {message}")

    def link(self, text: str, url: str) -> None:
        """Show a URL of the host's own, with a sentence of ours, in the log and the summary."""
        if self._annotates:
            self.annotate("notice", f"{text} {url}")
        self.add_summary(f"{text} <{url}>\n\n")

    def annotate(self, level: str, message: str, where: Where | None = None) -> None:
        self._annotations[level] += 1
        if not self._annotates or self._annotations[level] > _MAX_ANNOTATIONS_PER_LEVEL:
            return
        place = f"file={_escape_property(where.path)},line={where.line or 1}," if where else ""
        text = _escape_data(log_text(message)[:_MAX_MESSAGE_LENGTH])
        print(f"::{level} {place}title=context-rot::{text}", flush=True)

    def add_summary(self, text: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", text)

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        self._append("GITHUB_OUTPUT", "".join(_output(*pair) for pair in outputs.items()))

    def _append(self, variable: str, text: str) -> None:
        if path := self._env.get(variable):
            try:
                with open(path, "ab") as file:
                    file.write(text.encode("utf-8", "replace"))
            except OSError as error:
                self.warn(f"{variable} could not be written ({error.strerror}).")


def _output(name: str, value: str) -> str:
    if value.isprintable():
        return f"{name}={value}\n"
    end = secrets.token_hex(16)
    return f"{name}<<{end}\n{value}\n{end}\n"


def _escape_data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape_data(log_text(text)).replace(":", "%3A").replace(",", "%2C")


def outputs_of(report: Report) -> dict[str, str]:
    """The action's outputs. Each figure is the lowest among the suites, or empty."""
    suites = report.suites.values()
    return {
        "verdict": report.verdict,
        "effective-context": _lowest(suite.effective_context.head for suite in suites),
        "recall": _lowest(suite.recall.head for suite in suites),
        "adherence": _lowest(suite.adherence.head for suite in suites),
        "cost-usd": format_number(report.spend.usd),
    }


def _lowest(values: Iterable[float | None]) -> str:
    return format_number(min((value for value in values if value is not None), default=None))


def format_number(value: float | None) -> str:
    """A number without an exponent, which a shell cannot compare."""
    return "" if value is None else f"{value:.6f}".rstrip("0").rstrip(".")


def annotate_report(output: StepOutput, report: Report, failed: bool) -> None:
    """Annotate the changed file with each finding, where the author will see it."""
    level = "error" if failed else "warning"
    blamed = False
    for name, suite in report.suites.items():
        for finding in suite.findings:
            if finding.status in ("confirmed", "out_of_budget", "inconclusive"):
                blamed = True
                own = "warning" if finding.status == "inconclusive" else level
                output.annotate(own, f"{name}: {finding.message}", _likely_cause(report, suite))
    for gap in report.not_tested:
        blamed = True
        where = Where(gap.file, gap.line) if gap.file else None
        output.annotate("warning", f"Not tested: {gap.message}", where)
    if report.verdict == "error" or (not blamed and (failed or report.verdict != "pass")):
        drifts = [f"{name}: {suite.drift}" for name, suite in report.suites.items() if suite.drift]
        for reason in drifts if report.verdict == "pass" else report.reasons:
            output.annotate(level, reason)


def _likely_cause(report: Report, suite: SuiteReport) -> Where:
    if suite.cause:
        return Where(suite.cause.file, suite.cause.line)
    changed = [path for path in suite.changed_files if path != report.config]
    return Where(changed[0]) if changed else Where(report.config, suite.config_line)
