"""Synthetic reports. No model was asked: every figure and reply here is made up."""

from dataclasses import fields, is_dataclass, replace

from context_rot.report.model import (
    Amounts,
    Answer,
    CaseRow,
    CompactionRow,
    DepthRow,
    Diagnosis,
    EffectiveContext,
    Finding,
    KindRow,
    LengthRow,
    Names,
    Rates,
    Report,
    SpendReport,
    SuiteReport,
    TrendPoint,
    TurnsPastContext,
)

LADDER = (2_000, 8_000, 32_000, 128_000)
BASE = (0.98, 0.96, 0.92, 0.9)
DEPTHS = ("start", "middle", "end")

HOSTILE = (
    "@octocat </details> a|b \\| ::error::boom ##[error]boom #123 GH-7 owner/repo#9 "
    "https://evil.example/x www.evil.example me@evil.example ![img](https://evil.example/i.png) "
    "<img src=x onerror=alert(1)> </script><script>alert(1)</script> <!-- marker --> ]]> "
    "`tick` ``` **bold** [red]rich[/red] :tada: $x^2$ \x1b[31mansi\x00\x07\u202e \ud800"
    "\n::warning::line\r::notice::line\n\n# heading\n```\n/merge\n</sub>"
)


def rates(base, head, cases=50):
    def interval(rate):
        return None if rate is None else (max(rate - 0.09, 0.0), min(rate + 0.06, 1.0))

    return Rates(base, head, interval(base), interval(head), 0 if base is None else cases, cases)


def length_row(length, base, head, **changes):
    def shifted(by):
        return rates(base and min(base + by / 4, 1.0), min(max(head + by, 0.0), 1.0))

    def amounts(scale, head_scale=1.0):
        return Amounts(base and (length + 900) * scale, (length + 950) * scale * head_scale)

    row = LengthRow(
        length=length,
        recall=rates(base, head),
        adherence=rates(base and 0.96, 0.94),
        input_tokens=amounts(1.0),
        cost=amounts(1e-6),
        cost_per_right_answer=amounts(1.05e-6, 0.95 / max(head, 0.01)),
        session_cost=amounts(1e-6 * length / 800),
        depths=tuple(
            DepthRow(depth, shifted(by * (1 - head)))
            for depth, by in zip(DEPTHS, (-0.6, -0.2, 0.8), strict=True)
        ),
        rules={"brief": rates(base and 0.96, 0.94), "no-promise": rates(base and 1.0, 1.0)},
        kinds={"literal": shifted(0.02), "two_hop": shifted(-0.08)},
        foreign_share=1 - 1_500 / length,
        detectable_drop=0.18,
    )
    return replace(row, **changes)


def case(index, *, lost=False, paired=True, **changes):
    code = 4_000 + index
    right = Answer(f"Your locker code is {code}.", "right", recall=True)
    wrong = Answer(
        "I'm sorry, I can't find a locker code in our conversation.\nCould you tell me again?",
        "gave_up",
        recall=False,
        why=(f"`{code}` is not in the reply.",),
    )
    row = CaseRow(
        id=f"c{index:05x}",
        session=f"golden/trip-{index % 7}.yml",
        probe=f"locker-{index // 4}",
        kind=("literal", "two_hop")[index // 4 % 2],
        length=LADDER[index % 4],
        depth=DEPTHS[index % 3],
        question="What do I type in to get my things back?",
        expected=str(code),
        base=right if paired else None,
        head=wrong if lost else right,
    )
    return replace(row, **changes)


def suite(head=(0.98, 0.94, 0.94, 0.88), *, paired=True, cases=40, **changes):
    """A suite that passes, unless `changes` say otherwise."""
    base = BASE if paired else (None,) * 4
    rows = tuple(map(length_row, LADDER, base, head))
    recall = rates(sum(BASE) / 4 if paired else None, sum(head) / 4, 200)
    top, reach = LADDER[-1], (32_000, LADDER[-1])
    context = EffectiveContext(None, top, None, reach, None, "at_least", bar=0.85)
    built = SuiteReport(
        verdict="pass",
        base_state="current" if paired else "none",
        model=Names("synthetic-1" if paired else None, "synthetic-1"),
        effective_context=(
            replace(context, base=top, base_range=reach, base_end="at_least") if paired else context
        ),
        lengths=rows,
        recall=recall,
        adherence=rates(0.96 if paired else None, 0.94, 200),
        cost=Amounts(0.0434 if paired else None, 0.0435),
        cost_unit="usd",
        focused_recall=rates(1.0 if paired else None, 1.0),
        changed_files=("prompts/support.j2",) if paired else (),
        kinds=tuple(
            KindRow(kind, rates(1.0 if paired else None, 1.0), recall)
            for kind in ("literal", "two_hop")
        ),
        cases=tuple(
            case(i, lost=i * 37 % 100 >= head[i % 4] * 100, paired=paired) for i in range(cases)
        ),
    )
    return replace(built, **changes)


def drop(head=0.46, **changes):
    message = f"On 60 new cases at 32k and 128k, recall was 91% on base and {head:.0%} on head."
    finding = Finding("recall", "confirmed", message, (32_000, 128_000), "", 0.91, head, 60)
    return replace(finding, **changes)


def regressed_suite(head=0.46, **changes):
    """A suite with something in every field."""
    filled = {
        "verdict": "regressed",
        "effective_context": EffectiveContext(
            128_000, 8_000, (32_000, 128_000), (8_000, 8_000), "at_least", None, 0.85, True
        ),
        "findings": (drop(head),),
        "changed_settings": ("history",),
        "model_version": Names("synthetic-1-0301", "synthetic-1-0301"),
        "failure_reasons": {"gave_up": Amounts(4, 49), "distractor": Amounts(8, 9)},
        "diagnoses": (
            Diagnosis(
                "forgets_the_start",
                "In 47 of 58 misses the answer was no longer in the request.",
                "Raise `history.keep_last`, or summarise what it drops.",
            ),
        ),
        "compactions": (CompactionRow(1, rates(0.9, 0.6), Amounts(1, 12), Amounts(3, 4)),),
        "exposure": TurnsPastContext(1_240, 310, 8_000),
        "broken_probes": ("seat-map",),
        "guessable_probes": ("home-airport",),
        "trend": tuple(
            TrendPoint(f"{0xA1B2C3D + i * 99_991:x}", f"2026-0{i + 1}-12", reach, recall, 0.96)
            for i, (reach, recall) in enumerate([(32_000, 0.88), (32_000, 0.9), (128_000, 0.94)])
        ),
    }
    return suite((0.98, 0.94, head + 0.1, head - 0.1), **(filled | changes))


def report(verdict="pass", suites=None, **changes):
    spend = SpendReport(412, 9_400_000, 8_200, 3.12, 7_100_000, 200, 10.0)
    built = Report(verdict, "context-rot.yml", spend=spend, suites=suites or {})
    return replace(built, **changes)


def passing(**changes):
    return report("pass", {"support": suite()}, **changes)


def regressed(**changes):
    return report("regressed", {"support": regressed_suite()}, reasons=(drop().message,), **changes)


def inconclusive():
    message = "Recall at 32k may have fallen from 91% to 83%; 300 new cases did not settle it."
    finding = drop(0.83, status="inconclusive", lengths=(32_000,), message=message)
    unsure = suite((0.98, 0.94, 0.8, 0.88), verdict="inconclusive", findings=(finding,))
    return report("inconclusive", {"support": unsure}, reasons=(message,))


def first_run():
    return report("pass", {"support": suite(paired=False)})


def failed():
    reason = "The provider refused the key in `MY_KEY` (HTTP 401). Check the secret's value."
    return report("error", reasons=(reason,), spend=SpendReport())


def skipped():
    reason = "`MY_KEY` is not set: a pull request from a fork gets no secrets."
    return report("skipped", reasons=(reason,), spend=SpendReport())


def large(suites=50, cases=10_000):
    """Every other suite regressed, each a little worse than the one before."""
    each = cases // suites
    built = {
        f"suite-{i}": regressed_suite(0.7 - i / 100, cases=each) if i % 2 else suite(cases=each)
        for i in range(suites)
    }
    reasons = [f"`{name}`: {s.findings[0].message}" for name, s in built.items() if s.findings]
    return report("regressed", built, reasons=tuple(reversed(reasons)))


def mixed():
    suites = {
        "billing": suite(drift="The base now recalls 78%, against 94% when it was recorded."),
        "support": regressed_suite(),
        "search": suite(base_state="stale", since_recorded="Recall was 96% then and is 94% now."),
    }
    return report(
        "regressed",
        suites,
        reasons=(f"`support`: {drop().message}",),
        changes=("`budget.recall_drop` goes from 5 to 50; the base's 5 was used.",),
        warnings=("Token counts are estimates: the vocabulary could not be loaded.",),
    )


def with_text(value, text):
    """`value` with `text` after every free string in it, names included."""
    if isinstance(value, str):
        return value + text
    if isinstance(value, tuple):
        return tuple(with_text(item, text) for item in value)
    if isinstance(value, dict):
        return {key + text: with_text(item, text) for key, item in value.items()}
    if is_dataclass(value):
        free = (field.name for field in fields(value) if "Literal" not in str(field.type))
        return replace(value, **{name: with_text(getattr(value, name), text) for name in free})
    return value


EVERY_KIND = {
    "pass": passing,
    "regressed": regressed,
    "accepted": lambda: regressed().accept(),
    "inconclusive": inconclusive,
    "first_run": first_run,
    "error": failed,
    "skipped": skipped,
    "mixed": mixed,
}
