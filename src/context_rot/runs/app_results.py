"""Turns the two sides' observations into evidence for the verdict and the suite's report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from context_rot.core.units import count_of, format_tokens, format_usd
from context_rot.core.untested import Untested
from context_rot.gate.findings import Finding
from context_rot.gate.verdict import Basis, Evidence, decide
from context_rot.inspection.changes import ConversationText, request_changes
from context_rot.inspection.comparison import (
    finding,
    in_order,
    request_findings,
    retention,
)
from context_rot.inspection.findings import RequestChange, RequestFinding
from context_rot.inspection.observation import Fault, Observation, Place
from context_rot.project.apps import LoadedApp
from context_rot.report.changes import size_change
from context_rot.report.model import (
    Amounts,
    AppReport,
    EffectiveContext,
    LengthRow,
    Names,
    Rates,
    SuiteReport,
)
from context_rot.runs.apps import Observed
from context_rot.targets.app.usage import is_priced, mean_cost


class _Costs:
    """The mean cost of a turn on each side, at the lengths that both were played to."""

    def __init__(self, base: Observation | None, head: Observation) -> None:
        self._sides = (base, head)
        self.in_usd = all(is_priced(side.usage) for side in self._sides if side)

    def at(self, lengths: Sequence[int]) -> Amounts:
        played = [n for n in lengths if all(n in s.turns_by_length for s in self._sides if s)]
        means = (
            mean_cost(side.usage, {n: side.turns_by_length[n] for n in played}, self.in_usd)
            if side
            else None
            for side in self._sides
        )
        return Amounts(*means)

    def show(self, cost: float) -> str:
        return format_usd(cost) if self.in_usd else f"{format_tokens(cost)} tokens"


def app_results(
    suite: LoadedApp, observed: Observed, label: str, basis: Basis | None = None
) -> tuple[Evidence, SuiteReport]:
    """`basis` is what a pass rests on when there is no base."""
    base, head = observed.base, observed.head
    if head is None:
        evidence = Evidence(label, failure=observed.failure.brief if observed.failure else None)
        if suite.removed:
            gone = f"Suite `{suite.name}` is not checked: this change removes what it runs."
            evidence = Evidence(label, untested=[Untested(gone)])
        return evidence, _report(suite, observed, evidence)
    costs, budget = _Costs(base, head), suite.settings.budget
    found = in_order(
        [*request_findings(base, head, budget.recall_drop), *_cost(suite, base, head, costs)]
    )
    new = [one for one in found if one.status == "new"]
    evidence = Evidence(
        label,
        "compared" if base else basis,
        [_blocking(one) for one in new],
        failure=None if head.checkpoints or new else _nothing_tested(head),
        untested=[] if new else [Untested(gap) for gap in _gaps(suite, observed, head)],
    )
    return evidence, _with_figures(_report(suite, observed, evidence), suite, base, head, found)


def with_request_check(
    measured: tuple[Evidence, SuiteReport], checked: tuple[Evidence, SuiteReport]
) -> tuple[Evidence, SuiteReport]:
    """A suite's results on a real model, with those of its request check beside them."""
    (own, report), (other, requests) = measured, checked
    evidence = replace(
        own,
        findings=[*other.findings, *own.findings],
        failure=other.failure or own.failure,
        untested=[*other.untested, *own.untested],
    )
    shares = {row.length: row.retention for row in requests.lengths}
    # A real summariser may lose what the stand-in keeps, so the model's own figure comes first.
    rows = (
        replace(row, retention=shares.get(row.length, Amounts()))
        if row.retention.head is None
        else row
        for row in report.lengths
    )
    return evidence, replace(
        report,
        verdict=decide(evidence).verdict,
        findings=tuple(evidence.findings),
        lengths=tuple(rows) or requests.lengths,
        request_findings=requests.request_findings,
        # The request check sees every call, and the model's count of the size is the true one.
        request_changes=(
            *(change for change in requests.request_changes if change.kind != "size"),
            *report.request_changes,
        ),
        cause=requests.cause or report.cause,
        app=requests.app,
    )


def app_warnings(observed: Observed) -> Iterator[str]:
    if head := observed.head:
        yield from (*head.warnings, *head.unused_replies)
        if head.untested_turns and not _has_more_untested(observed.base, head):
            yield _untested_turns(head)


def _blocking(found: RequestFinding) -> Finding:
    where = f" First on turn {found.turn}." if found.kind not in ("cost", "fact_lost") else ""
    sentence, lead, log = found.message.partition(" Its log ends:")
    message = f"{sentence}{where}{lead}{log}"
    return Finding("request", "confirmed", message, (found.length,), found.kind)


def _cost(
    suite: LoadedApp, base: Observation | None, head: Observation, costs: _Costs
) -> Iterator[RequestFinding]:
    lengths, allowed = suite.settings.lengths, 1 + suite.settings.budget.cost_increase
    old, new = (
        next((f for f in s.faults if f.kind == "cost"), None) if s else None for s in (base, head)
    )

    def rose(cost: Amounts) -> bool:
        return bool(cost.base and cost.head and cost.head > allowed * cost.base)

    mean = costs.at(lengths)
    if rose(mean) and mean.base and mean.head:
        length = next((n for n in lengths if rose(costs.at([n]))), lengths[-1])
        turn = next(step.turn for step in suite.check.scripts[0].steps if step.length == length)
        message = (
            f"The mean cost of a turn rose by {mean.head / mean.base - 1:.0%}, from"
            f" {costs.show(mean.base)} to {costs.show(mean.head)}, with the vendor's prefix cache"
            f" and side calls counted. {new.message if new and not old else ''}"
        )
        rows = new.outline if new and not old else ()
        yield finding(Fault("cost", "", Place("1", turn, length), message.strip(), rows), "new")
    elif new and (old or not base):
        yield finding(new, "standing")
    elif old and not new:
        yield finding(old, "fixed")


def _nothing_tested(head: Observation) -> str:
    crash = next((fault.message for fault in head.faults if fault.kind == "crash"), None)
    return f"No probe reached the model. {crash or _untested_turns(head)}"


def _gaps(suite: LoadedApp, observed: Observed, head: Observation) -> Iterator[str]:
    base = observed.base
    if not base and observed.base_problem:
        yield f"There is no base to compare with. {observed.base_problem}"
    if _has_more_untested(base, head):
        yield _untested_turns(head)
    # With nothing retained, no loss could show.
    if head.has_idle_memory or not any(row.base or row.head for row in retention(base, head)):
        yield from head.unused_replies
    models = suite.settings.setup.models
    overridden = any(model.name and model.name not in head.models for model in models)
    if base and base.models != head.models and (overridden or not models):
        old, new = (", ".join(side.models) for side in (base, head))
        remedy = (
            "Remove `model.name`, which overrides both" if models else "Give the suite a `model`"
        )
        yield (
            f"The model changes from `{old}` to `{new}`, and how well it recalls was not measured."
            f" {remedy}."
        )
    sessions = len(suite.check.scripts)
    for name, side in (("this change", head), ("the base", base)):
        points = [c.place.length for c in side.checkpoints if not c.new_session] if side else []
        short = [n for n in suite.settings.lengths if side and points.count(n) < sessions]
        if short:
            yield (
                f"On {name}, not every session got as far as {format_tokens(short[0])} tokens, so"
                " longer histories were not tested."
            )
            break


def _has_more_untested(base: Observation | None, head: Observation) -> bool:
    most = min(base.untested_turns if base else head.turns, head.turns // 2)
    return head.untested_turns > most


def _untested_turns(head: Observation) -> str:
    first = f", first on turn {head.first_untested.turn}" if head.first_untested else ""
    return (
        f"On {head.untested_turns:,} of {count_of(head.turns, 'turn')}{first}, the model's reply"
        " did not come back to the user, so those were not tested. If a guard refuses them, give"
        " its answer under `app.side_calls`."
    )


def _report(suite: LoadedApp, observed: Observed, evidence: Evidence) -> SuiteReport:
    base, head = observed.base, observed.head
    log = observed.failure.log if observed.failure else ""
    return SuiteReport(
        verdict=decide(evidence).verdict,
        base_state="current" if base or not head else "none",
        model=Names(*(", ".join(side.models) if side else None for side in (base, head))),
        effective_context=EffectiveContext(),
        lengths=(),
        recall=Rates(),
        adherence=Rates(),
        cost=Amounts(),
        cost_unit="tokens",
        focused_recall=Rates(),
        findings=tuple(evidence.findings),
        config_line=suite.settings.where.line,
        app=AppReport(len(suite.check.scripts), log=log),
    )


def _changes(suite: LoadedApp, base: Observation, head: Observation) -> Iterator[RequestChange]:
    """A baseline keeps no request's text, so against one only the size can be compared."""
    if base.calls and head.calls:
        steps = [step for script in suite.check.scripts for step in (*script.steps, *script.later)]
        texts = (text for step in steps for text in (step.text, step.reply))
        yield from request_changes(base.calls, head.calls, ConversationText(texts))
    if shared := base.turns_by_length.keys() & head.turns_by_length.keys():
        length = max(shared)
        sizes = (
            sum(u.usage.input for u in side.usage if u.length == length)
            / side.turns_by_length[length]
            for side in (base, head)
        )
        yield from size_change(length, Amounts(*sizes))


def _with_figures(
    report: SuiteReport,
    suite: LoadedApp,
    base: Observation | None,
    head: Observation,
    found: tuple[RequestFinding, ...],
) -> SuiteReport:
    costs = _Costs(base, head)
    shares = {(r.length, r.new_session): Amounts(r.base, r.head) for r in retention(base, head)}
    lengths = suite.settings.lengths
    rows = (
        LengthRow(
            n,
            Rates(),
            Rates(),
            input_tokens=Amounts(),
            cost=costs.at([n]),
            retention=shares.get((n, False), Amounts()),
        )
        for n in lengths
    )
    return replace(
        report,
        lengths=tuple(rows),
        cost=costs.at(lengths),
        cost_unit="usd" if costs.in_usd else "tokens",
        request_findings=found,
        request_changes=tuple(_changes(suite, base, head)) if base else (),
        app=AppReport(
            len(suite.check.scripts),
            head.turns,
            shares.get((lengths[-1], True), Amounts()),
            head.uncalled_tools,
            same_on_base=base is not None and base.requests == head.requests,
        ),
    )
