"""The gate on scripted results. Its error rates are measured by benchmarks/gate.py."""

from itertools import count, cycle

import pytest

from benchmarks.gate import ROWS, Simulation, World, measure
from context_rot.config.settings import Budget
from context_rot.core.units import FOCUSED
from context_rot.gate.candidate import InitialRun
from context_rot.gate.gate import Gate
from context_rot.gate.pairs import Pair, Score, Source
from context_rot.gate.power import detectable_drop

RIGHT, WRONG = Score(recall=True, cost=1, input_cost=1), Score(recall=False, cost=1, input_cost=1)


class Play:
    """Runs the gate. `first` and `new` give (base, head) for a length and a probe's number."""

    def __init__(self, first, new=None, *, rounds=None, bar=0.85, base_runs=True, **budget):
        self.clusters = count()
        self.calls = 0
        new = new or first
        pairs = [pair for length in (1000, 8000) for pair in self.pairs(first, length, 10)]
        focused = self.pairs(first, FOCUSED, 10)
        gate = Gate({"suite": InitialRun(pairs, Budget(**budget), bar, base_runs, focused)})
        for number in count():
            if number == rounds or not (asked := gate.wanted().get("suite")):
                break
            repeats = {
                r: self.pair(new, *map(int, r.case.split("/")), str(r)) for r in asked.repeats
            }
            measured = {s: self.pairs(new, s.length, n) for s, n in asked.contexts.items()}
            self.calls += 2 * (sum(map(len, measured.values())) + len(repeats))
            gate.observe("suite", asked, measured, repeats)
        self.findings = gate.findings("suite")
        self.results = [(finding.metric, finding.status) for finding in self.findings]

    def pair(self, truth, length, number, cluster):
        return Pair(f"{length}/{number}", length, cluster, *truth(length, number))

    def pairs(self, truth, length, contexts):
        found = []
        for context in range(contexts):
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
    gate = Gate({"s": InitialRun([Pair("a", 1000, "", Score(), Score(overflow=True))], Budget())})
    while asked := gate.wanted().get("s"):
        gate.observe("s", asked, {}, dict.fromkeys(asked.repeats))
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


def test_rules_that_each_slip_a_little_add_up_in_adherence():
    def score(broken):
        return Score(True, broken is None, rules={f"rule-{n}": n != broken for n in range(10)})

    slipped = count()

    def truth(length, number):
        return score(None), score(None if number % 5 else next(slipped) % 10)

    blocking = Play(truth).findings[0]
    assert (blocking.metric, blocking.subject, blocking.status) == ("adherence", "", "confirmed")


def test_a_rule_whose_grades_come_and_go_on_both_sides_is_no_finding():
    graded, ungraded = Score(True, True, rules={"de": True}), Score(True, ungraded={"de"})

    def truth(length, number):
        return {0: (graded, ungraded), 1: (ungraded, graded)}.get(number % 4, (graded, graded))

    assert Play(truth).findings == []


def test_a_critical_probe_that_fails_where_the_base_met_an_error_is_repeated():
    failed = Pair("1000/0", 1000, "", Score(error="The request failed."), critical(False))
    gate = Gate({"s": InitialRun([], Budget(), failed=[failed])})
    while asked := gate.wanted().get("s"):
        again = {
            r: Pair(r.case, 1000, str(r), critical(True), critical(False)) for r in asked.repeats
        }
        gate.observe("s", asked, {}, again)
    assert [(f.metric, f.status) for f in gate.findings("s")] == [("critical", "confirmed")]


def test_probes_that_fail_together_are_confirmed_on_more_contexts_with_fewer_probes():
    def first_round(correlation):
        world = World(correlation=correlation, lost={32_000: 0.4})
        asked = Gate({"s": Simulation(world, 0).initial_run()}).wanted()["s"]
        return asked.probes, asked.contexts[Source(32_000)]

    assert (first_round(0), first_round(0.8)) == ((None, 2), (1, 10))


def test_sessions_that_each_react_to_a_wording_block_only_if_they_agree():
    def statuses(reactions):
        simulation = Simulation(World(recall=0.7), 0)
        simulation.reactions = [(0, reaction) for reaction in reactions]
        gate = Gate({"s": simulation.initial_run()})
        while asked := gate.wanted().get("s"):
            gate.observe("s", asked, *simulation.measure(asked))
        return gate.findings("s")[0].status

    assert statuses([-0.15] * 10) == "confirmed"
    assert statuses([-0.35, -0.3, -0.3, -0.25, -0.2, -0.1, 0, 0.1, 0.1, 0.2]) == "inconclusive"


def test_fewer_sessions_make_the_smallest_drop_larger():
    drops = [detectable_drop(0.85, 50, 10, 0.05, sessions=n) for n in (1, 3, 10, None)]
    assert drops[0] > drops[1] > drops[2] >= drops[3]


@pytest.mark.parametrize(("rounds", "status"), [(None, "confirmed"), (1, "out_of_budget")])
def test_a_loss_everywhere_is_one_finding_about_the_real_lengths(rounds, status):
    findings = Play(lambda *_: (RIGHT, WRONG), rounds=rounds).findings
    assert [f.lengths for f in findings if f.status == status] == [(1000, 8000)]
