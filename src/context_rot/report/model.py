"""`report.json` as types. Its published schema is generated from them, docstrings included.

Rates run from 0 to 1, intervals are 95% intervals, and `null` means not measured.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

from context_rot.core.errors import ContextRotError
from context_rot.core.untested import Untested
from context_rot.gate.findings import Diagnosis as Diagnosis
from context_rot.gate.findings import Finding as Finding
from context_rot.gate.findings import Metric as Metric
from context_rot.gate.findings import Miss as Miss
from context_rot.gate.findings import Status as Status
from context_rot.gate.verdict import Evidence, decide, with_acceptance
from context_rot.gate.verdict import Verdict as Verdict
from context_rot.inspection.findings import RequestChange as RequestChange
from context_rot.inspection.findings import RequestFinding as RequestFinding

REPORT_VERSION = 1

Interval = tuple[float, float]
Depth = Literal["start", "middle", "end"]
End = Literal["below", "at_least"]


@dataclass(frozen=True)
class Rates:
    """One rate on each side, with its interval and the number of cases behind it."""

    base: float | None = None
    head: float | None = None
    base_interval: Interval | None = None
    head_interval: Interval | None = None
    base_cases: int = 0
    head_cases: int = 0


@dataclass(frozen=True)
class Amounts:
    base: float | None = None
    head: float | None = None


@dataclass(frozen=True)
class Names:
    base: str | None = None
    head: str | None = None


@dataclass(frozen=True)
class EffectiveContext:
    base: int | None = None
    """Tokens; 0 when even the shortest length misses the bar."""
    head: int | None = None
    base_range: tuple[int, int] | None = None
    """The shortest and the longest value that the intervals allow."""
    head_range: tuple[int, int] | None = None
    base_end: End | None = None
    """`below` the shortest length, or `at_least` the longest."""
    head_end: End | None = None
    bar: float | None = None
    """The recall that a length must hold."""
    changed: bool = False
    """Whether the gate confirmed the difference. If not, it may be noise."""


@dataclass(frozen=True)
class DepthRow:
    depth: Depth
    recall: Rates


@dataclass(frozen=True)
class LengthRow:
    length: int
    recall: Rates
    adherence: Rates
    input_tokens: Amounts
    """Mean per request, by the provider's count."""
    cost: Amounts = Amounts()
    """Mean per request at list price, in the suite's `cost_unit`."""
    cost_per_right_answer: Amounts = Amounts()
    session_cost: Amounts = Amounts()
    """The cost of every turn of a session that grows to this length."""
    depths: tuple[DepthRow, ...] = ()
    rules: dict[str, Rates] = field(default_factory=dict)
    kinds: dict[str, Rates] = field(default_factory=dict)
    """Success by kind of probe."""
    overflows: Amounts = Amounts()
    errors: int = 0
    """Cases left out of both sides."""
    foreign_share: float = 0.0
    """Of the history's tokens, how many are filler."""
    repeated_share: float = 0.0
    detectable_drop: float | None = None
    """The smallest drop in recall at this length alone that the gate finds 4 times in 5."""
    retention: Amounts = Amounts()
    """The share of planted facts that reach the model, which is a ceiling on recall."""
    latency: Amounts = Amounts()
    """The median seconds that the model took over a turn. A stored reply keeps its own time."""


@dataclass(frozen=True)
class KindRow:
    kind: str
    focused: Rates
    """Success with the evidence alone."""
    full: Rates
    """Success over all lengths."""


@dataclass(frozen=True)
class CompactionRow:
    compactions: int
    recall: Rates
    deleted: Amounts
    """Misses where the answer was no longer in the request."""
    missed: Amounts
    """Misses where it still was."""
    lost_in_summary: Amounts = Amounts()
    """Of `deleted`, those that a summariser was shown and left out."""


@dataclass(frozen=True)
class TurnsPastContext:
    """How much of the team's own traffic already runs past head's effective context."""

    turns: int
    beyond: int
    limit: int
    """The length, in tokens, past which a turn is counted."""


@dataclass(frozen=True)
class Answer:
    reply: str
    """The text, then any tool calls. Long ones are clipped; `show` has them whole."""
    reason: str
    """`right`, `gave_up`, `distractor`, `stale`, `other_answer`, `tool_call`, `refused`,
    `overflow` or `error`."""
    recall: bool | None = None
    broken_rules: tuple[str, ...] = ()
    why: tuple[str, ...] = ()
    miss: Miss | None = None
    """What became of the evidence of a probe that failed, where that is known."""

    @property
    def failed(self) -> bool:
        return self.recall is False or bool(self.broken_rules) or self.reason == "overflow"


@dataclass(frozen=True)
class CaseRow:
    id: str
    """What `context-rot show` takes."""
    session: str
    probe: str
    kind: str
    length: int
    """0 for the focused control."""
    depth: Depth | None
    question: str
    expected: str
    base: Answer | None
    head: Answer | None
    critical: bool = False


@dataclass(frozen=True)
class TrendPoint:
    """One committed baseline."""

    commit: str
    """Empty where the checkout's history did not show it."""
    date: str
    effective_context: int | None
    recall: float | None
    adherence: float | None
    retention: float | None = None
    """At the longest length, for an application without a `model`."""


@dataclass(frozen=True)
class Cause:
    """The part of a blocked change that causes its loss."""

    message: str
    advice: str
    file: str
    """From the repository's root. Unless `found`, the first of the parts that remain."""
    line: int | None
    found: bool = False
    """Whether a single part was shown to cause the loss."""


@dataclass(frozen=True)
class AppReport:
    """What the request check played through head's application."""

    sessions: int
    turns: int = 0
    new_session_retention: Amounts = Amounts()
    """Of the facts asked for in a new session of the same user."""
    uncalled_tools: tuple[str, ...] = ()
    """Offered to the model, and never called."""
    log: str = ""
    """The end of its output, if it could not be tested."""
    same_on_base: bool = False
    """Both sides send the same models, instructions, tools and facts, with the same faults."""


@dataclass(frozen=True)
class SuiteReport:
    verdict: Verdict
    base_state: Literal["current", "stale", "stored_only", "none"]
    """`stale`: the baseline is older than the base, which was run. `stored_only`: the base could
    not be run. `none`: there is no base, so only floors apply."""
    model: Names
    effective_context: EffectiveContext
    lengths: tuple[LengthRow, ...]
    recall: Rates
    """Over all lengths, as are `adherence` and `cost`."""
    adherence: Rates
    cost: Amounts
    cost_unit: Literal["usd", "tokens"]
    focused_recall: Rates
    findings: tuple[Finding, ...] = ()
    sessions: int | None = None
    """How many sessions new cases come from; `null` when there are plenty."""
    cause: Cause | None = None
    unchanged: bool = False
    """Head sends the very requests that base does."""
    changed_files: tuple[str, ...] = ()
    """Files of the setup that differ from the base's, from the repository's root."""
    changed_settings: tuple[str, ...] = ()
    """Keys of the setup that differ, such as `history`."""
    request_changes: tuple[RequestChange, ...] = ()
    """What differs in the requests that were sent, besides `model`. Clocks and ids read as `#`."""
    config_line: int | None = None
    model_version: Names = Names()
    """As the provider returned it."""
    drift: str | None = None
    """Set when the base now scores under its own record: not the change's doing."""
    since_recorded: str | None = None
    """With a stale baseline: how head compares with what was recorded."""
    kinds: tuple[KindRow, ...] = ()
    failure_reasons: dict[str, Amounts] = field(default_factory=dict)
    diagnoses: tuple[Diagnosis, ...] = ()
    compactions: tuple[CompactionRow, ...] = ()
    exposure: TurnsPastContext | None = None
    broken_probes: tuple[str, ...] = ()
    """The base fails these even with the evidence alone."""
    guessable_probes: tuple[str, ...] = ()
    """These passed with no evidence."""
    trend: tuple[TrendPoint, ...] = ()
    """Oldest first."""
    cases: tuple[CaseRow, ...] = ()
    """The cases of the initial run."""
    request_findings: tuple[RequestFinding, ...] = ()
    """Each new one is also in `findings`, with the metric `request` and its kind as subject."""
    app: AppReport | None = None


@dataclass(frozen=True)
class SpendReport:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = 0.0
    """`null` when a model has no known price."""
    cached_input_tokens: int = 0
    reused_replies: int = 0
    """Taken from the baseline or the cache, at no cost."""
    cap_usd: float | None = None
    cap_tokens: int | None = None


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    config: str
    """Its path from the repository's root."""
    reasons: tuple[str, ...] = ()
    """Why the verdict is what it is, the weightiest first."""
    warnings: tuple[str, ...] = ()
    not_tested: tuple[Untested, ...] = ()
    """What the run could not test. With any, the verdict is at best `inconclusive`."""
    changes: tuple[str, ...] = ()
    """What the change does to the test itself: budgets, suites, probes, rules, the baseline."""
    setup_digest: str = ""
    """Identifies head's setups, so that an acceptance covers these and no later ones."""
    recorded: str | None = None
    """The baseline's path, when this run wrote it instead of comparing with it."""
    needs_acceptance: bool = False
    """`baseline` wrote nothing, as the figures have slid past the budget since their acceptance."""
    spend: SpendReport = SpendReport()
    suites: dict[str, SuiteReport] = field(default_factory=dict)
    version: int = REPORT_VERSION

    @property
    def drifted(self) -> bool:
        return any(suite.drift for suite in self.suites.values())

    @property
    def accepted(self) -> bool:
        return any(suite.verdict == "accepted" for suite in self.suites.values())

    @classmethod
    def stopped(cls, config: str, error: ContextRotError, same_setups: bool = False) -> "Report":
        """The report of a run that `error` ended."""
        decision = decide(
            Evidence(basis="same_requests" if same_setups else None, stopped_by=error)
        )
        return cls(decision.verdict, config, decision.reasons)

    def accept(self, accepted: bool = True) -> "Report":
        """Let a regression through, still shown, or take that back. Any other verdict stands."""
        suites = {
            name: replace(suite, verdict=with_acceptance([suite.verdict], accepted))
            for name, suite in self.suites.items()
        }
        verdicts = [self.verdict, *(suite.verdict for suite in suites.values())]
        # Accepting a loss that was shown accepts nothing that was left open beside it.
        statuses = {finding.status for suite in suites.values() for finding in suite.findings}
        if self.not_tested or "inconclusive" in statuses:
            verdicts.append("inconclusive")
        return replace(self, verdict=with_acceptance(verdicts, accepted), suites=suites)

    def exit_code(self, fail_on: frozenset[str] = frozenset()) -> int:
        """The command's exit code. `fail_on` holds any of `FAIL_ON`."""
        if self.verdict == "error":
            return 3
        failed = self.verdict in {"regressed", *fail_on} or ("drift" in fail_on and self.drifted)
        return int(failed)


FAIL_ON = ("inconclusive", "skipped", "drift")
