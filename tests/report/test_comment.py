import re
import shlex
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_rot.report import COMMENT_LIMIT, SUMMARY_LIMIT, gfm, markdown
from context_rot.report.model import (
    Amounts,
    Answer,
    Cause,
    EffectiveContext,
    Finding,
    Rates,
    SpendReport,
)
from context_rot.report.text import one_line
from tests.report.formats import headline
from tests.report.rendering import Rendered
from tests.support import reports
from tests.support.reports import HOSTILE, drop, regressed_suite, report, suite, with_text

# What GitHub and GitLab act on after rendering, wherever it is not code.
LIVE = re.compile(r"@\w|[#!]\d|GH-\d|://|www\.|:\w+:|\$\D|[<>]\w")


def shown(built, **options):
    return Rendered(markdown(built, **options))


def alone(built_suite):
    return report(built_suite.verdict, {"support": built_suite})


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def test_a_regression_reads_from_verdict_to_next_step():
    page = shown(reports.regressed())
    assert in_order(
        page.text,
        "Regressed: recall fell from 90% to 36% at 128k tokens (also at 32k).",
        "Effective context fell: ≥ 128k → 8k tokens (base range 32k to ≥ 128k)",
        "92% → 56% ▼",
        "xychart-beta",
        "the grey bars are base",
        "Diagnosis: forgets the start",
        "context-rot: accept",
        "Recall by length and depth",
        "The worst cases",
        "Spend: $3.12 of a $10.00 cap",
    )
    assert "context-rot show c00002" in page.unfolded
    assert page.text.count(drop().message) == 1


def test_the_details_are_there_but_folded():
    page = shown(reports.regressed())
    folded = "".join(page.inside("details"))
    for part in (
        "Gap in points",
        "took a distractor",
        "no-promise",
        "Never reached the model",
        "seat-map",
        "home-airport",
        "310 of 1,240 turns",
        "18 points at 2k",
        "Your locker code is 4002.",
        "I can't find a locker code",
    ):
        assert part in folded
        assert part not in page.unfolded


def test_a_pass_is_three_lines():
    lines = shown(reports.passing()).unfolded.split("\n")
    assert [line.split(" ·")[0] for line in lines if line] == [
        "✅ Passed: no regression was found.",
        "Effective context: ≥ 128k tokens on base and head (range 32k to ≥ 128k)",
        "context-rot",
    ]


def test_a_pass_still_shows_edits_to_the_test_drift_warnings_and_notes():
    floor = Finding("floor", "warning", "The base misses the floor too.")
    drifted = suite(drift="The base lost 16 points.", findings=(floor,))
    built = report("pass", {"a": drifted}, changes=("A probe was removed.",), warnings=("Slow.",))
    text = shown(built, notes=["The label has lapsed."]).unfolded
    for part in ("A probe was removed.", "Slow.", "misses the floor too", "The label has lapsed."):
        assert part in text
    assert in_order(text, "Not caused by this change", "Drift: The base lost 16 points.")


def test_an_unconfirmed_difference_is_not_shown_as_a_change():
    context = EffectiveContext(32_000, 0, (8_000, 32_000), (0, 32_000), None, "below")
    cleared = (drop(status="cleared"),)
    text = shown(alone(suite((0.5,) * 4, effective_context=context, findings=cleared))).text
    assert "Effective context: no confirmed change (base 32k, head < 2k;" in text
    assert "head range < 2k to 32k" in text
    assert "▼" not in text
    assert "fell" not in text


@pytest.mark.parametrize(
    ("finding", "marked"),
    [
        (drop(lengths=(128_000,)), ["90% → 36% ▼"]),
        (drop(lengths=()), ["94% → 71% ▼"]),
        (drop(lengths=(8_000,), metric="adherence"), ["96% → 94% ▼"]),
        (drop(lengths=(32_000,), metric="floor", subject="min_recall"), ["92% → 56% ▼"]),
        (drop(lengths=(8_000,), metric="cost"), ["$0.0089 → $0.0089 ▲"]),
        (drop(lengths=(32_000,), metric="overflow"), ["92% → 56% ▼"]),
        (drop(lengths=(2_000,)), []),
        (drop(status="untested"), []),
    ],
)
def test_only_cells_that_a_confirmed_finding_covers_are_marked(finding, marked):
    page = shown(alone(regressed_suite(findings=(finding,))))
    assert [text for text in page.inside("td") if text[-1] in "▼▲"] == marked


@pytest.mark.parametrize(
    ("finding", "words"),
    [
        (drop(metric="cost"), "cost rose past budget"),
        (drop(metric="critical", subject="pin"), "the critical check `pin` now fails at 32k and"),
        (drop(metric="overflow", lengths=(128_000,)), "no longer fit the model at 128k tokens"),
        (drop(metric="floor", subject="min_recall"), "the floor `min_recall` is missed"),
        (drop(metric="request_size"), "requests pass the size limit"),
        (
            drop(metric="adherence", lengths=reports.LADDER),
            "at 2k tokens (also at 3 other lengths)",
        ),
    ],
)
def test_the_headline_names_the_finding_that_blocks(finding, words):
    assert words in headline(alone(regressed_suite(findings=(drop(status="cleared"), finding))))


@pytest.mark.parametrize(
    ("kind", "parts"),
    [
        ("first_run", ["no base to compare with", "context-rot baseline", "128k\n88%"]),
        ("inconclusive", ["neither confirmed nor cleared", "raise samples"]),
        ("accepted", ["Accepted regression: recall fell", "92% → 56% ▼", "this setup only"]),
        ("error", ["could not be measured", "HTTP 401"]),
        ("skipped", ["was not measured", "gets no secrets"]),
        ("mixed", ["(also at 32k) in support.", "Drift in billing", "stale in search", "96% then"]),
    ],
)
def test_each_verdict_says_why_and_what_to_do(kind, parts):
    text = shown(reports.EVERY_KIND[kind]()).unfolded
    assert [part for part in parts if part not in text] == []


def test_more_samples_are_not_advised_where_they_would_not_help():
    text = shown(report("inconclusive", reasons=("A suite's files are gone.",))).text
    assert "could not be checked" in text
    assert "samples" not in text


def test_recording_a_baseline_does_not_ask_for_one():
    text = shown(replace(reports.first_run(), recorded="b.json", reasons=("Commit it.",))).unfolded
    assert in_order(text, "Measured a new baseline.", "Commit it.")
    assert "Next" not in text


def test_a_suspicion_is_listed_unless_a_confirmed_loss_covers_it():
    part = drop(status="untested", lengths=(32_000,), message="Part of it.")
    other = drop(status="untested", lengths=(8_000,), message="Another one.")
    text = shown(alone(regressed_suite(findings=(drop(), part, other)))).text
    assert ("Part of it." in text, "Another one." in text) == (False, True)


def test_an_unknown_price_is_never_zero():
    rows = tuple(replace(row, cost=Amounts(2_900, 3_000)) for row in suite().lengths)
    unpriced = regressed_suite(cost_unit="tokens", lengths=rows)
    text = shown(replace(alone(unpriced), spend=SpendReport(9, 900, 90, None, cap_usd=10))).text
    assert "Spend: price unknown" in text
    assert "2.9k → 3k" in text
    assert "$" not in text


def test_the_curve_follows_the_metric_at_fault_and_skips_what_was_not_measured():
    rows = list(regressed_suite().lengths)
    rows[1] = replace(rows[1], recall=Rates())
    (chart,) = shown(alone(regressed_suite(lengths=tuple(rows)))).inside("pre")
    assert in_order(chart, '["2k", "32k", "128k"]', "bar [98, 92, 90]", "line [98, 56, 36]")
    (chart,) = shown(alone(regressed_suite(findings=(drop(metric="adherence"),)))).inside("pre")
    assert in_order(chart, "Adherence", "line [94, 94, 94, 94]")


def test_the_worst_case_is_one_that_head_newly_fails_on_the_probe_at_fault():
    wrong = Answer("No idea.", "gave_up", recall=False)
    cases = (
        reports.case(0, lost=True, base=wrong, probe="pin"),
        reports.case(1, lost=True),
        reports.case(2, lost=True, probe="pin"),
    )
    findings = (drop(metric="critical", subject="pin", lengths=()),)
    built = replace(alone(regressed_suite(findings=findings)), config="bots/my bot.yml")
    built.suites["support"] = replace(built.suites["support"], cases=cases)
    assert "context-rot show c00002 --config 'bots/my bot.yml'" in shown(built).unfolded


@pytest.mark.parametrize(("metric", "case"), [("recall", "c00006"), ("adherence", "c00002")])
def test_the_case_to_look_at_fails_in_the_way_that_blocks(metric, case):
    rambling = Answer("Well...", "right", broken_rules=("brief",))
    cases = (reports.case(2, head=rambling), reports.case(6, lost=True))
    built = replace(regressed_suite(findings=(drop(metric=metric),)), cases=cases)
    assert f"context-rot show {case}" in shown(alone(built)).unfolded


def test_a_command_to_paste_keeps_a_forks_case_id_quoted():
    built = regressed_suite()
    built = replace(built, cases=(reports.case(2, lost=True, id="`; touch x; `' $(y)"),))
    command = next(text for text in shown(alone(built)).inside("code") if " show " in text)
    assert len(shlex.split(command)) == 3


@pytest.mark.parametrize("kind", reports.EVERY_KIND)
def test_every_string_in_a_report_stays_text(kind):
    plain = reports.EVERY_KIND[kind]()
    source = markdown(with_text(plain, HOSTILE), limit=SUMMARY_LIMIT, notes=[HOSTILE])
    page, tame = Rendered(source), shown(with_text(plain, "x"), notes=["x"])
    assert [tag for tag in page.tags if tag != "code"] == [t for t in tame.tags if t != "code"]
    assert not LIVE.search(page.outside("code"))
    assert page.inside("pre") == tame.inside("pre")
    assert "<!--" not in source
    assert not re.search(r"(?m)^\s*(::|/)|[\x00-\x09\x0b-\x1f\u202e]", source)
    source.encode()


def test_a_reply_is_shown_as_it_was_written():
    reply = "@name </details> a|b ::error::x ##[error] #123 ![i](https://x.test/i) `` ` \\"
    head = Answer(reply, "other_answer", recall=False)
    built = replace(regressed_suite(), cases=(reports.case(1, head=head),))
    assert reply in shown(alone(built)).inside("code")


SYNTAX = [*"`*_|\\<>[]()!#@$&~:/-+=.1aw \n", "www", "http", "```", "amp;", "<b>", "1. "]


@given(st.lists(st.sampled_from(SYNTAX), max_size=14).map("".join) | st.text(max_size=30))
def test_prose_loses_nothing_but_backticks_and_gains_no_markup(text):
    def bare(words):
        return re.sub(r"[`\s\u2060]", "", words)

    page = Rendered(gfm.prose(text))
    assert set(page.tags) <= {"p", "code"}
    assert bare(page.text) == bare(one_line(text, 700))
    assert not any(LIVE.search(run) for run in page.outside("code").split())


def test_only_a_web_address_is_linked():
    def links(url):
        return shown(reports.passing(), run_url=url).links

    assert links("https://ci.test/runs/1?a=b") == ["https://ci.test/runs/1?a=b"]
    assert links("https://ci.test/x) ![i](y") == ["https://ci.test/x%29%20%21%5Bi%5D%28y"]
    assert links("javascript:alert(1)") == []


@pytest.fixture(scope="module")
def large():
    return replace(reports.large(), changes=("A probe was removed.",) * 3_000)


@pytest.mark.parametrize("limit", [COMMENT_LIMIT, SUMMARY_LIMIT])
def test_fifty_suites_keep_the_verdict_and_the_worst_regressions(large, limit):
    source = markdown(large, limit=limit)
    assert len(source.encode()) <= limit
    page = Rendered(source)
    assert (
        "fell from 90% to 11% at 128k tokens (also at 32k) in suite-49, and 24 more"
        in page.unfolded
    )
    assert in_order(page.unfolded, "Suite suite-49", "Suite suite-47", "Next:", "And 2,980 more")
    assert all(f"suite-{i}" in page.inside("td") for i in range(50))
    assert "I can't find a locker code" in page.text
    assert ("Shortened to fit" in page.text) == (limit == COMMENT_LIMIT)


@settings(max_examples=25)
@given(st.integers(0, 400) | st.integers(400, 30_000))
def test_any_limit_is_kept_with_whole_markup_and_the_verdict(limit):
    built = with_text(reports.report("regressed", {"a": regressed_suite(cases=8)}), "界" * 150)
    source = markdown(built, limit=limit)
    assert len(source.encode()) <= limit
    assert "egressed" in Rendered(source).text or limit < len("regressed")


def test_the_cause_of_a_block_comes_before_any_table():
    cause = Cause("the edit at `prompt.md:3`.", "Undo it", "prompt.md", 3, found=True)
    built = reports.regressed()
    suites = {name: replace(one, cause=cause) for name, one in built.suites.items()}
    text = markdown(replace(built, suites=suites))
    assert text.index("**Cause:**") < text.index("|")
