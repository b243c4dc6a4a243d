import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.cases.canaries import KINDS
from context_rot.config.settings import Canaries, Suite
from context_rot.core.chat import Message
from context_rot.core.errors import InputError, Where
from context_rot.core.golden import Session
from context_rot.load import Workload
from context_rot.load.figures import latency
from context_rot.load.script import write_scripts

SESSION = Session("log", (Message("user", "Hello."), Message("assistant", "Hello to you.")))


def scripts_for(workload, kinds=(), seed=0):
    suite = Suite("s", Where("c"), None, (), canaries=Canaries(tuple(kinds)))
    return write_scripts(suite, [SESSION], workload, seed)


@given(
    st.integers(1, 60), st.integers(1, 12), st.sets(st.sampled_from(sorted(KINDS))), st.integers()
)
def test_a_canary_is_probed_only_once_all_of_it_is_said(turns, every, kinds, seed):
    (script,) = scripts_for(Workload(1, (turns, turns), every), kinds, seed)
    assert len(script.turns) == turns
    assert script.turns[0].plants
    said = ""
    for turn in script.turns:
        said += turn.says.text
        if turn.probe:
            places = [said.index(plant.messages[0].text) for plant in turn.probe.plants]
            assert places == sorted(places)  # an update follows what it replaces
    probed = sum(turn.probe is not None for turn in script.turns)
    assert probed >= max(1, turns // every - 2)


def test_lengths_cover_the_range_and_follow_the_seed():
    def lengths(seed):
        return [len(script.turns) for script in scripts_for(Workload(60, (3, 6)), seed=seed)]

    assert set(lengths(0)) == {3, 4, 5, 6}
    assert lengths(0) == lengths(0) != lengths(1)


def test_percentiles_are_times_that_were_seen():
    found = latency(reversed(range(1, 201)))
    assert (found.p50, found.p90, found.p99, found.most) == (100, 180, 198, 200)
    assert latency([]) is None


@pytest.mark.parametrize("wrong", [{"sessions": 0}, {"turns": (9, 8)}, {"min_recall": 95}])
def test_a_workload_that_cannot_be_run_is_refused(wrong):
    with pytest.raises(InputError):
        Workload(**wrong)
