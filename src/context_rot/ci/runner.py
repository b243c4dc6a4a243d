"""What GitHub's runner reads from a step: its outputs, its summary and its annotations."""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping

from context_rot.core.errors import Where
from context_rot.report import log_text
from context_rot.report.model import Report, SuiteReport
from context_rot.runs.options import Watcher

_MOST_OF_A_LEVEL = 10
_LONGEST_MESSAGE = 4_000


class Runner:
    """Outside GitHub there is no such runner: warnings go to the log, and the rest nowhere."""

    def __init__(self, env: Mapping[str, str], watcher: Watcher) -> None:
        self._env = env
        self._watcher = watcher
        self._annotates = "GITHUB_ACTIONS" in env or "GITHUB_EVENT_NAME" in env
        self._annotations: Counter[str] = Counter()

    def warn(self, message: str) -> None:
        if self._annotates:
            self.annotate("warning", message)
        else:
            self._watcher.warn(message)

    def annotate(self, level: str, message: str, where: Where | None = None) -> None:
        self._annotations[level] += 1
        if not self._annotates or self._annotations[level] > _MOST_OF_A_LEVEL:
            return
        place = f"file={_property(where.path)},line={where.line or 1}," if where else ""
        text = _data(log_text(message)[:_LONGEST_MESSAGE])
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


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(log_text(text)).replace(":", "%3A").replace(",", "%2C")


def outputs_of(report: Report) -> dict[str, str]:
    """Each figure is the lowest among the suites, and empty when none was measured."""
    suites = report.suites.values()
    return {
        "verdict": report.verdict,
        "effective-context": _lowest(suite.effective_context.head for suite in suites),
        "recall": _lowest(suite.recall.head for suite in suites),
        "adherence": _lowest(suite.adherence.head for suite in suites),
        "cost-usd": figure(report.spend.usd),
    }


def _lowest(values: Iterable[float | None]) -> str:
    return figure(min((value for value in values if value is not None), default=None))


def figure(value: float | None) -> str:
    """Never with an exponent, which a shell cannot compare."""
    return "" if value is None else f"{value:.6f}".rstrip("0").rstrip(".")


def annotate_report(runner: Runner, report: Report, failed: bool) -> None:
    """Point at the changed file, where the author is looking."""
    level = "error" if failed else "warning"
    blamed = False
    for name, suite in report.suites.items():
        for finding in suite.findings:
            if finding.status in ("confirmed", "out_of_budget", "inconclusive"):
                blamed = True
                own = "warning" if finding.status == "inconclusive" else level
                runner.annotate(own, f"{name}: {finding.message}", _suspect(report, suite))
    if report.verdict == "error" or (not blamed and (failed or report.verdict != "pass")):
        drifts = [f"{name}: {suite.drift}" for name, suite in report.suites.items() if suite.drift]
        for reason in drifts if report.verdict == "pass" else report.reasons:
            runner.annotate(level, reason)


def _suspect(report: Report, suite: SuiteReport) -> Where:
    changed = [path for path in suite.changed_files if path != report.config]
    return Where(changed[0]) if changed else Where(report.config, suite.config_line)
