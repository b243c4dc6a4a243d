"""The graders against verdicts that others published. docs/probes.md has the figures."""

import pytest

from benchmarks import grader_agreement as benchmark

# Types under the target, with how many verdicts differ.
MISSES = {
    "english_capital": 2,
    "english_lowercase": 1,
    "letter_frequency": 1,
    "nth_paragraph_first_word": 1,
}


@pytest.fixture(scope="module")
def instructions(corpus):
    return {row.name: row for row in benchmark.ifeval(corpus / "tables")}


@pytest.mark.parametrize("name", [name for name in benchmark.INSTRUCTIONS if name not in MISSES])
def test_checks_agree_with_ifeval(instructions, name):
    assert instructions[name].rate >= benchmark.IFEVAL_TARGET


def test_the_known_misses_get_no_worse(instructions):
    for name, allowed in MISSES.items():
        assert len(instructions[name].pairs) - instructions[name].agreed <= allowed


def test_no_reply_passes_for_another_language(corpus):
    verdicts = benchmark.wrong_languages(corpus / "tables")
    assert True not in verdicts
    assert verdicts.count(False) >= 0.99 * len(verdicts)


def test_short_answers_agree_with_chroma_s_judge(corpus):
    short, *_ = benchmark.chroma(corpus / "tables")
    assert short.rate >= max(benchmark.CHROMA_TARGET, 0.97)
