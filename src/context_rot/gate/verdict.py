"""The verdict. `decide` is the only place where a run passes, regresses or is anything else."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from context_rot.core.errors import CapReachedError, ContextRotError, SkippedError
from context_rot.core.untested import Untested
from context_rot.gate.findings import Finding

Verdict = Literal["pass", "accepted", "inconclusive", "skipped", "regressed", "error"]
WORST_FIRST: tuple[Verdict, ...] = (
    "regressed",
    "error",
    "inconclusive",
    "accepted",
    "skipped",
    "pass",
)
Basis = Literal["same_requests", "compared", "floors", "measurement"]
"""What a pass may rest on: both sides send the same requests; they were compared; head was held
to floors; or the command was only asked to measure, as `baseline` is."""

_BY_STATUS: dict[str, Verdict] = {
    "confirmed": "regressed",
    "out_of_budget": "error",
    "inconclusive": "inconclusive",
}
_NO_BASIS = "It was measured, but there is no base to compare it with, and no floor to hold it to."


@dataclass(frozen=True)
class Evidence:
    """What a run found out, about one suite or about the change as a whole."""

    suite: str = ""
    """The name to put before each reason."""
    basis: Basis | None = None
    findings: Sequence[Finding] = ()
    failure: str | None = None
    """Why the replies can bear no verdict, such as too many errors."""
    untested: Sequence[Untested] = ()
    drift: str | None = None
    """How the same requests now score under their record."""
    stopped_by: ContextRotError | None = None


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reasons: tuple[str, ...]
    """The weightiest first."""


def decide(*evidence: Evidence) -> Decision:
    """The worst verdict that any of the evidence calls for. A pass needs a basis in all of it."""
    if not evidence:
        return Decision("error", ("Nothing was measured.",))
    reasons: list[tuple[Verdict, str]] = []
    for part in evidence:
        found = list(_objections(part))
        if not found and part.basis is None:
            found = [("inconclusive", _NO_BASIS)]
        prefix = f"{part.suite}: " if part.suite else ""
        reasons += ((verdict, prefix + text) for verdict, text in found)
    reasons.sort(key=lambda reason: WORST_FIRST.index(reason[0]))
    texts = tuple(dict.fromkeys(text for _, text in reasons))
    return Decision(reasons[0][0] if reasons else "pass", texts)


def _objections(part: Evidence) -> Iterator[tuple[Verdict, str]]:
    yield from ((_BY_STATUS[f.status], f.message) for f in part.findings if f.status in _BY_STATUS)
    if part.failure:
        yield "error", part.failure
    if part.drift:
        yield "inconclusive", part.drift
    yield from (("inconclusive", gap.message) for gap in part.untested)
    if isinstance(part.stopped_by, SkippedError):
        yield "skipped", str(part.stopped_by)
    elif isinstance(part.stopped_by, CapReachedError) and part.basis == "same_requests":
        # The base's cap, if too low, must not block the change that would raise it.
        yield "inconclusive", str(part.stopped_by)
    elif part.stopped_by:
        yield "error", str(part.stopped_by)


def with_acceptance(verdicts: Iterable[Verdict], accepted: bool) -> Verdict:
    """The worst of `verdicts`, once a maintainer has accepted their regressions or has not."""
    loss: Verdict = "accepted" if accepted else "regressed"
    changed = (loss if verdict in ("regressed", "accepted") else verdict for verdict in verdicts)
    return min(changed, key=WORST_FIRST.index)
