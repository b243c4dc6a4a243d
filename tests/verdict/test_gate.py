"""The gate on scripted results. Its error rates are measured by benchmarks/gate.py."""

from itertools import count, cycle

import pytest

from benchmarks.gate import ROWS, measure
from context_rot.core.settings import Budget
from context_rot.verdict.gate import Gate
from context_rot.verdict.pairs import Pair, Score
from context_rot.verdict.suspect import FirstLook

RIGHT, WRONG = Score(recall=True, cost=1, input_cost=1), Score(recall=False, cost=1, input_cost=1)


class Play:
    """Runs the gate. `first` and `fresh` give (base, head) for a length and a probe's number."""

    def __init__(self, first, fresh=None, *, rounds=None, bar=0.85, base_runs=True, **budget):
        self.clusters = count()
        self.calls = 0
        fresh = fresh or first
        pairs = self.pairs(first, {1000: 10, 8000: 10})
        gate = Gate({"suite": FirstLook(pairs, Budget(**budget), bar, base_runs)})
        for number in count():
            if number == rounds or not (asked := gate.wanted().get("suite")):
                break
            repeats = {
                r: self.pair(fresh, *map(int, r.case.split("/")), str(r)) for r in asked.repeats
            }
            measured = self.pairs(fresh, asked.contexts)
            self.calls += 2 * (len(measured) + len(repeats))
            gate.observe("suite", asked, measured, repeats)
        self.findings = gate.findings("suite")
        self.results = [(finding.metric, finding.status) for finding in self.findings]

    def pair(self, truth, length, number, cluster):
        return Pair(f"{length}/{number}", length, cluster, *truth(length, number))

    def pairs(self, truth, contexts):
        found = []
        for length, wanted in contexts.items():
            for context in range(wanted):
                cluster = str(next(self.clusters))
                found += [self.pair(truth, length, 5 * context + n, cluster) for n in range(5)]
        return found


def same(length, number):
    return RIGHT, RIGHT


def lost_when_long(length, number):
    return RIGHT, WRONG if length == 8000 else RIGHT


def test_no_difference_costs_nothing():
    play = Play(same)
    assert (play.findings, play.calls) == ([], 0)


def test_a_glaring_drop_is_confirmed_in_few_calls():
    play = Play(lost_when_long)
    assert play.results == [("recall", "confirmed")]
    assert play.findings[0].lengths == (8000,)
    assert play.calls <= 80


def test_a_length_that_was_only_unlucky_is_not_named_with_the_one_that_lost():
    def unlucky(length, number):
        return (RIGHT, WRONG) if number < 4 else lost_when_long(length, number)

    findings = Play(unlucky, lost_when_long).findings
    assert {finding.lengths for finding in findings if finding.status == "confirmed"} == {(8000,)}


def test_stored_replies_alone_never_block():
    assert Play(lost_when_long, lambda *_: (WRONG, WRONG)).results == [("recall", "cleared")]


def test_a_certain_drop_of_exactly_the_budget_passes():
    def one_in_five(length, number):
        return RIGHT, RIGHT if number % 5 else WRONG

    assert Play(one_in_five, recall_drop=0.2).findings == []
    assert Play(one_in_five, recall_drop=0.19).results[0] == ("recall", "confirmed")


def test_adherence_has_its_own_budget():
    def breaks(length, number):
        return Score(True, True), Score(True, False)

    assert Play(breaks).results[0] == ("adherence", "confirmed")
    assert Play(breaks, adherence_drop=1).findings == []


def test_running_out_of_money_on_a_likely_drop_is_not_a_pass():
    assert Play(lost_when_long, rounds=1).results == [("recall", "out_of_budget")]


def test_running_out_of_money_on_a_faint_one_is_inconclusive_and_says_what_would_settle_it():
    def noisy(length, number):
        return (RIGHT, WRONG) if number < 9 else (WRONG, RIGHT) if number < 15 else (RIGHT, RIGHT)

    play = Play(noisy, rounds=0)
    assert {status for _, status in play.results} == {"inconclusive"}
    assert "spend_usd" in play.findings[0].message


def test_a_base_that_cannot_run_is_judged_by_its_stored_replies_at_no_cost():
    play = Play(lost_when_long, base_runs=False)
    assert (play.results, play.calls) == ([("recall", "confirmed")], 0)
    assert "stored replies" in play.findings[0].message


def critical(kept):
    return Score(critical={"probe booking": kept})


def test_a_critical_probe_blocks_only_if_it_fails_again_and_not_on_the_base():
    def once(length, number):
        return critical(True), critical((length, number) != (8000, 0))

    assert Play(once).results == [("critical", "confirmed")]
    assert Play(once, lambda *_: (critical(True),) * 2).results == [("critical", "cleared")]
    assert Play(once, lambda *_: (critical(False),) * 2).results == [("critical", "cleared")]


def test_with_no_base_to_run_a_critical_probe_blocks_only_if_it_always_fails():
    def once(length, number):
        return critical(True), critical((length, number) != (8000, 0))

    flaky = cycle([False, False, True])
    always = Play(once, lambda *_: (None, critical(False)), base_runs=False)
    often = Play(once, lambda *_: (None, critical(next(flaky))), base_runs=False)
    assert (always.results, often.results) == (
        [("critical", "confirmed")],
        [("critical", "cleared")],
    )


def test_an_overflow_that_could_not_be_asked_again_does_not_block():
    gate = Gate({"s": FirstLook([Pair("a", 1000, "", Score(), Score(overflow=True))], Budget())})
    while asked := gate.wanted().get("s"):
        gate.observe("s", asked, [], dict.fromkeys(asked.repeats))
    assert [finding.status for finding in gate.findings("s")] == ["inconclusive"]


@pytest.mark.parametrize(
    ("base", "status"), [(RIGHT, "confirmed"), (None, "confirmed"), (WRONG, "warning")]
)
@pytest.mark.parametrize("floor", [{"min_recall": 0.8}, {"min_effective_context": 4000}])
def test_a_floor_blocks_unless_the_base_misses_it_too(base, status, floor):
    def truth(length, number):
        return (base, WRONG) if length == 8000 else (base and RIGHT, RIGHT)

    assert Play(truth, recall_drop=1, base_runs=bool(base), **floor).results == [("floor", status)]


def test_a_floor_on_effective_context_ignores_longer_lengths():
    assert Play(lost_when_long, recall_drop=1, min_effective_context=1000).findings == []


def test_a_new_overflow_blocks_unless_the_window_shrank_for_both():
    over = Score(overflow=True)

    def one(length, number):
        return Score(), over if (length, number) == (8000, 3) else Score()

    assert Play(one).results == [("overflow", "confirmed")]
    assert Play(one, lambda *_: (over, over)).results == [("overflow", "cleared")]


@pytest.mark.parametrize(("base", "status"), [(900, "confirmed"), (1100, "warning")])
def test_the_soft_limit_needs_no_confirmation(base, status):
    sizes = Score(request_tokens=base), Score(request_tokens=1200)
    play = Play(lambda *_: sizes, max_request_tokens=1000)
    assert (play.results, play.calls) == ([("request_size", status)], 0)


def test_a_longer_prompt_is_confirmed_at_once_and_longer_replies_only_beyond_noise():
    prompt = Play(lambda *_: (RIGHT, Score(True, cost=1.3, input_cost=1.3)))
    replies = Play(lambda *_: (RIGHT, Score(True, cost=1.3, input_cost=1)))
    assert prompt.results == replies.results == [("cost", "confirmed")]
    assert prompt.calls == 20 < replies.calls


def test_a_model_that_grew_wordy_on_both_sides_is_not_the_changes_fault():
    wordy = Score(True, cost=2, input_cost=1)
    assert Play(lambda *_: (RIGHT, wordy), lambda *_: (wordy, wordy)).results == [
        ("cost", "cleared")
    ]


def test_the_benchmark_still_tells_harmless_from_harmful():
    rows = {row.name: row for row in ROWS}
    assert measure(rows["Harmless"], 60)[0] <= 0.02
    assert measure(rows["20 points lost at one length"], 30)[0] >= 0.85
