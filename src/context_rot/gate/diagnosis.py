"""Diagnosis: the pattern in which a setup forgets, and the remedy for it.

One fault shows up as others: a model that lost an update gives the stale value. So depth is
examined first, and the other faults only at depths that are read well, and only as far as they
fail more than plain probes do.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from context_rot.gate.findings import Diagnosis
from context_rot.gate.stats import Sample, p_higher

_SIGNIFICANT = 0.002
_LEAST_GAP = 0.15


@dataclass(frozen=True)
class DiagnosedCase:
    """One case with a full history, whose probe the setup passes in the focused control."""

    length: int
    cluster: str
    band: str | None
    failed: bool
    reason: str
    has_distractor: bool = False
    has_stale: bool = False
    is_instruction: bool = False
    deleted: bool = False
    """The history policy or the prompt left its evidence out of the request."""


def diagnose(cases: Sequence[DiagnosedCase]) -> list[Diagnosis]:
    sent = [case for case in cases if not case.deleted]
    by_depth, lost_bands = _by_depth([c for c in sent if not c.is_instruction])
    read = [case for case in sent if case.band not in lost_bands]
    found = [*_deletion(cases), *by_depth, *_confusions(read)]
    return found or list(_by_length([case for case in sent if not case.is_instruction]))


def _deletion(cases: Sequence[DiagnosedCase]) -> Iterable[Diagnosis]:
    misses = [case for case in cases if case.failed and (case.deleted or not case.is_instruction)]
    deleted = sum(case.deleted for case in misses)
    if deleted >= 3 and deleted >= len(misses) / 4:
        yield Diagnosis(
            "history_policy_deletes",
            f"In {deleted} of {len(misses)} misses the history policy or the prompt had removed the"
            " evidence before the model saw it.",
            "Keep more history, or keep what is dropped within reach with `retrieve` or a"
            " `summarize` prompt that asks for such facts.",
        )


def _by_depth(cases: Sequence[DiagnosedCase]) -> tuple[list[Diagnosis], set[str]]:
    start, middle, end = ([c for c in cases if c.band == b] for b in ("start", "middle", "end"))
    if _fails_more(middle, start) and _fails_more(middle, end):
        evidence = (
            f"It misses {_share(middle)} of what is in the middle of the history,"
            f" against {_share(start + end)} at either end."
        )
        remedy = "Shorten what the model reads: `retrieve`, `summarize` or `drop_tool_results`."
        return [Diagnosis("loses_the_middle", evidence, remedy)], {"middle"}
    if _fails_more(start, end):
        evidence = (
            f"It misses {_share(start)} of what is at the start of the history,"
            f" against {_share(end)} at the end."
        )
        remedy = "Bring old facts closer to the question, with `summarize` or `retrieve`."
        return [Diagnosis("loses_the_start", evidence, remedy)], {"start", "middle"}
    return [], set()


def _confusions(cases: Sequence[DiagnosedCase]) -> Iterable[Diagnosis]:
    facts = [case for case in cases if not case.is_instruction]
    # Nearly every generated fact has near misses, so taking one is set against other failures.
    otherwise = [replace(case, failed=case.failed and not _took_distractor(case)) for case in facts]
    group = [case for case in facts if case.has_distractor]
    if _fails_more(group, otherwise, _took_distractor):
        yield Diagnosis(
            "takes_distractors",
            f"It takes a near miss in {_share(group, _took_distractor)} of the cases that have"
            f" one, and misses {_share(otherwise)} of facts in other ways.",
            "Remove look-alike material with `drop_tool_results` or a smaller `retrieve`, or tell"
            " the model to check whose fact it is.",
        )
    plain = [case for case in otherwise if not case.has_stale]
    against = f"and misses {_share(plain)} of plain facts."
    group = [case for case in facts if case.has_stale]
    if _fails_more(group, plain, _kept_stale):
        yield Diagnosis(
            "keeps_stale_values",
            f"It gives the outdated value after {_share(group, _kept_stale)} of updates, {against}",
            "Use `summarize` with a prompt that keeps only the latest value, or a `reminder` that"
            " later statements replace earlier ones.",
        )
    group = [case for case in cases if case.is_instruction]
    if _fails_more(group, plain):
        yield Diagnosis(
            "drops_early_instructions",
            f"It breaks {_share(group)} of the instructions given early on, {against}",
            "Restate standing instructions near the end, with `reminder` or in a summary.",
        )


def _by_length(cases: Sequence[DiagnosedCase]) -> Iterable[Diagnosis]:
    lengths = sorted({case.length for case in cases})
    if len(lengths) < 2:
        return
    short, long = ([c for c in cases if c.length == lengths[end]] for end in (0, -1))
    if _fails_more(long, short):
        yield Diagnosis(
            "fades_with_length",
            f"Misses rise from {_share(short)} at the shortest length to {_share(long)} at the"
            " longest, at no particular depth.",
            "Keep requests inside the effective context: `context-rot compare` tries the remedies.",
        )


def _failed(case: DiagnosedCase) -> bool:
    return case.failed


def _took_distractor(case: DiagnosedCase) -> bool:
    return case.reason == "distractor"


def _kept_stale(case: DiagnosedCase) -> bool:
    return case.reason == "stale"


def _rate(
    cases: Iterable[DiagnosedCase], test: Callable[[DiagnosedCase], bool] = _failed
) -> Sample:
    return Sample.of((case.cluster, test(case)) for case in cases)


def _share(cases: Iterable[DiagnosedCase], test: Callable[[DiagnosedCase], bool] = _failed) -> str:
    return f"{_rate(cases, test).mean:.0%}"


def _fails_more(
    group: Sequence[DiagnosedCase],
    others: Sequence[DiagnosedCase],
    how: Callable[[DiagnosedCase], bool] = _failed,
) -> bool:
    """Whether `group` fails clearly more often. Lengths ask the same probes, so are pooled."""
    worse, better = _rate(group, how), _rate(others)
    return worse.mean - better.mean >= _LEAST_GAP and p_higher([(worse, better)]) < _SIGNIFICANT
