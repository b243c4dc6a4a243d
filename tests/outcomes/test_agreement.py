"""The graders against verdicts that others published. docs/grading.md explains each miss."""

import pytest

from benchmarks import grader_agreement as benchmark

# Types under the target, with how many verdicts differ.
MISSES = {
    "english_capital": 2,
    "english_lowercase": 1,
    "letter_frequency": 1,
    "nth_paragraph_first_word": 1,
    "response_language": 2,
}
SHORT_OF_TARGET = pytest.mark.xfail(reason="a known miss", strict=True)


@pytest.fixture(scope="module")
def instructions(corpus):
    return {row.name: row for row in benchmark.ifeval(corpus / "tables")}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(n, marks=[SHORT_OF_TARGET] if n in MISSES else [])
        for n in benchmark.INSTRUCTIONS
    ],
)
def test_checks_agree_with_ifeval(instructions, name):
    assert instructions[name].rate >= benchmark.IFEVAL_TARGET


def test_the_known_misses_get_no_worse(instructions):
    for name, allowed in MISSES.items():
        assert len(instructions[name].pairs) - instructions[name].agreed <= allowed


def test_no_reply_passes_for_another_language(corpus):
    verdicts = benchmark.wrong_languages(corpus / "tables")
    assert True not in verdicts
    assert verdicts.count(False) > 0.9 * len(verdicts)


def test_short_answers_agree_with_chroma_s_judge_and_longer_ones_earn_their_warning(corpus):
    short, *longer = benchmark.chroma(corpus / "tables")
    assert short.rate >= benchmark.CHROMA_TARGET
    assert all(row.rate < benchmark.CHROMA_TARGET for row in longer)
