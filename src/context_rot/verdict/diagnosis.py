"""Naming the way in which a setup forgets.

One fault shows up as others: a model that lost an update gives the stale value. So depth is
examined first, and the other faults only at depths that are read well, and only as far as they
fail more than plain probes do.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from context_rot.verdict.findings import Diagnosis
from context_rot.verdict.stats import Sample, p_higher

_SIGNIFICANT = 0.002
_LEAST_GAP = 0.15


@dataclass(frozen=True)
class Symptom:
    """One case at a length on the ladder, whose probe the setup passes when focused."""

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


def diagnose(symptoms: Sequence[Symptom]) -> list[Diagnosis]:
    sent = [symptom for symptom in symptoms if not symptom.deleted]
    by_depth, lost_bands = _depth([s for s in sent if not s.is_instruction])
    read = [symptom for symptom in sent if symptom.band not in lost_bands]
    found = [*_deletion(symptoms), *by_depth, *_confusions(read)]
    return found or list(_fading(sent))


def _deletion(symptoms: Sequence[Symptom]) -> Iterable[Diagnosis]:
    misses = [symptom for symptom in symptoms if symptom.failed]
    deleted = sum(symptom.deleted for symptom in misses)
    if deleted >= 3 and deleted >= len(misses) / 4:
        yield Diagnosis(
            "history_policy_deletes",
            f"In {deleted} of {len(misses)} misses the history policy or the prompt had removed the"
            " evidence before the model saw it.",
            "Keep more history, or keep what is dropped within reach with `retrieve` or a"
            " `summarize` prompt that asks for such facts.",
        )


def _depth(symptoms: Sequence[Symptom]) -> tuple[list[Diagnosis], set[str]]:
    start, middle, end = ([s for s in symptoms if s.band == b] for b in ("start", "middle", "end"))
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


def _confusions(symptoms: Sequence[Symptom]) -> Iterable[Diagnosis]:
    plain = [s for s in symptoms if not (s.has_distractor or s.has_stale or s.is_instruction)]
    against = f"and misses {_share(plain)} of plain facts."
    group = [symptom for symptom in symptoms if symptom.has_distractor]
    if _fails_more(group, plain, _took_distractor):
        yield Diagnosis(
            "takes_distractors",
            f"It takes a near miss in {_share(group, _took_distractor)} of the cases that have"
            f" one, {against}",
            "Remove look-alike material with `drop_tool_results` or a smaller `retrieve`, or tell"
            " the model to check whose fact it is.",
        )
    group = [symptom for symptom in symptoms if symptom.has_stale]
    if _fails_more(group, plain, _kept_stale):
        yield Diagnosis(
            "keeps_stale_values",
            f"It gives the outdated value after {_share(group, _kept_stale)} of updates, {against}",
            "Use `summarize` with a prompt that keeps only the latest value, or a `reminder` that"
            " later statements replace earlier ones.",
        )
    group = [symptom for symptom in symptoms if symptom.is_instruction]
    if _fails_more(group, plain):
        yield Diagnosis(
            "drops_early_instructions",
            f"It breaks {_share(group)} of the instructions given early on, {against}",
            "Restate standing instructions near the end, with `reminder` or in a summary.",
        )


def _fading(symptoms: Sequence[Symptom]) -> Iterable[Diagnosis]:
    lengths = sorted({symptom.length for symptom in symptoms})
    if len(lengths) < 2:
        return
    short, long = ([s for s in symptoms if s.length == lengths[end]] for end in (0, -1))
    if _fails_more(long, short):
        yield Diagnosis(
            "fades_with_length",
            f"Misses rise from {_share(short)} at the shortest length to {_share(long)} at the"
            " longest, at no particular depth.",
            "Keep requests inside the effective context: `context-rot compare` tries the remedies.",
        )


def _failed(symptom: Symptom) -> bool:
    return symptom.failed


def _took_distractor(symptom: Symptom) -> bool:
    return symptom.reason == "distractor"


def _kept_stale(symptom: Symptom) -> bool:
    return symptom.reason == "stale"


def _rate(symptoms: Iterable[Symptom], test: Callable[[Symptom], bool] = _failed) -> Sample:
    return Sample.of((symptom.cluster, test(symptom)) for symptom in symptoms)


def _share(symptoms: Iterable[Symptom], test: Callable[[Symptom], bool] = _failed) -> str:
    return f"{_rate(symptoms, test).mean:.0%}"


def _fails_more(
    group: Sequence[Symptom], others: Sequence[Symptom], how: Callable[[Symptom], bool] = _failed
) -> bool:
    """Lengths are pooled, as they ask the same probes and so are no independent witnesses."""
    worse, better = _rate(group, how), _rate(others)
    return worse.mean - better.mean >= _LEAST_GAP and p_higher([(worse, better)]) < _SIGNIFICANT
