import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.ci.state import State, Version, read_state, write_state
from context_rot.core.errors import MeasureError
from context_rot.core.hashing import digest
from tests.support import reports
from tests.support.github import FORBIDDEN
from tests.support.server import Answer

BAD, WORSE, ASIDE = {"prompt.md": "bad"}, {"prompt.md": "bad, and more so"}, {"notes.md": "x"}


@pytest.fixture
def pull(github):
    return github.open(BAD)


@pytest.fixture
def shown(github, pull, verdict):
    assert verdict(github.pull_request(pull, "opened")) == "regressed"


@pytest.fixture
def accepted(github, pull, shown, verdict):
    github.label(pull)
    assert verdict(github.pull_request(pull, "labeled")) == "accepted"
    return pull


def test_the_label_outlives_other_pushes_but_not_a_change_of_setup(github, accepted, verdict):
    github.push(accepted, ASIDE)
    assert verdict(github.pull_request(accepted)) == "accepted"
    github.push(accepted, WORSE)
    assert verdict(github.pull_request(accepted)) == "regressed"
    assert "remove the label and add it again" in github.comment(accepted)
    github.push(accepted, BAD)
    assert verdict(github.pull_request(accepted)) == "accepted"


def test_another_label_does_not_renew_it(github, accepted, verdict):
    github.push(accepted, WORSE)
    verdict(github.pull_request(accepted))
    github.label(accepted, "bug")
    assert verdict(github.pull_request(accepted, "labeled", "bug")) == "regressed"


def test_removing_the_label_ends_it_even_for_a_rerun_of_its_event(github, pull, shown, verdict):
    github.label(pull)
    labelled = github.pull_request(pull, "labeled")
    assert verdict(labelled) == "accepted"
    github.unlabel(pull)
    assert verdict(github.pull_request(pull, "unlabeled")) == "regressed"
    labelled.env["GITHUB_RUN_ATTEMPT"] = "2"
    assert verdict(labelled) == "regressed"


def test_adding_it_again_counts_though_both_runs_were_cancelled(github, accepted, verdict):
    github.push(accepted, WORSE)
    assert verdict(github.pull_request(accepted)) == "regressed"
    github.unlabel(accepted)
    github.label(accepted)
    github.label(accepted, "bug")
    assert verdict(github.pull_request(accepted, "labeled", "bug")) == "accepted"


@pytest.mark.parametrize(("pushed", "expected"), [(ASIDE, "accepted"), (WORSE, "regressed")])
def test_when_a_push_cancels_its_run_it_covers_what_the_comment_showed(
    github, pull, verdict, pushed, expected
):
    verdict(github.pull_request(pull, "opened"))
    github.label(pull)
    github.push(pull, pushed)
    assert verdict(github.pull_request(pull)) == expected


def test_a_label_from_before_any_run_covers_no_later_push(github, pull, verdict):
    github.label(pull)
    github.push(pull, WORSE)
    assert verdict(github.pull_request(pull)) == "regressed"
    github.label(pull, "bug")
    assert verdict(github.pull_request(pull, "labeled", "bug")) == "regressed"


def test_the_comment_names_who_accepted(github, accepted, verdict):
    github.push(accepted, ASIDE)
    verdict(github.pull_request(accepted))
    assert "Accepted by `maintainer`." in github.comment(accepted)


@pytest.mark.parametrize("events", [("opened", "labeled"), ("labeled", "opened")])
def test_a_label_that_came_before_the_loss_was_shown_accepts_nothing(github, pull, verdict, events):
    github.label(pull, "Context-Rot: Accept")
    assert [verdict(github.pull_request(pull, event)) for event in events] == ["regressed"] * 2
    assert "remove the label and add it again" in github.comment(pull)
    github.unlabel(pull, "Context-Rot: Accept")
    github.label(pull, "Context-Rot: Accept")
    assert verdict(github.pull_request(pull, "labeled")) == "accepted"


def test_nor_does_one_added_while_the_first_run_measures(github, pull, verdict):
    job = github.pull_request(pull, "opened")
    github.label(pull)
    assert [verdict(job), verdict(github.pull_request(pull, "labeled"))] == ["regressed"] * 2


def test_nor_one_added_to_a_pass_that_later_regresses(github, pull, verdict, script):
    script.next = [reports.report("pass", setup_digest=digest("bad"))]
    verdict(github.pull_request(pull, "opened"))
    github.label(pull)
    assert verdict(github.pull_request(pull, "labeled")) == "regressed"


@pytest.mark.parametrize(("labelled", "expected"), [("00:01", "regressed"), ("09:00", "accepted")])
def test_with_no_comment_only_a_label_after_the_opening_counts(
    github, pull, verdict, labelled, expected
):
    github.label(pull)
    job = github.pull_request(pull, "labeled")
    event = json.loads((file := job.folder / "event.json").read_text())
    times = {"created_at": "2026-01-01T10:00:00Z", "updated_at": f"2026-01-01T10:{labelled}Z"}
    file.write_text(json.dumps(event | {"pull_request": event["pull_request"] | times}))
    assert verdict(job, comment="false") == expected


def test_a_record_that_cannot_be_read_is_said_to_be_so_and_is_kept(github, accepted, verdict):
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(time.time() + 3000)}
    github.faults = [("GET", "/comments", Answer({"message": "API rate limit"}, 403, spent))]
    job = github.pull_request(accepted)
    assert verdict(job) == "regressed"
    assert "the record could not be read" in job.summary
    assert "remove the label" not in job.summary
    assert verdict(job) == "accepted"


def test_an_acceptance_that_the_first_release_recorded_holds(github, pull, verdict):
    github.label(pull)
    version = {"commit": pull.head, "digest": digest("bad")}
    old = {"run": 1, "shown": version, "labelling": str(pull.labellings[0][0]), "accepted": version}
    line = write_state("context-rot.yml", State()).partition("{")[0]
    github.say(pull, f"{line}{json.dumps(old)} -->\nAccepted", github.bot)
    assert verdict(github.pull_request(pull)) == "accepted"


def test_a_label_added_before_a_push_does_not_cover_it_by_way_of_a_slow_run(github, pull, verdict):
    slow = github.pull_request(pull, "opened")
    github.label(pull)
    github.push(pull, WORSE)
    verdict(slow)
    assert verdict(github.pull_request(pull)) == "regressed"


def test_an_error_in_between_loses_nothing(github, accepted, verdict, script):
    github.push(accepted, ASIDE)
    job = github.pull_request(accepted)
    script.next = [MeasureError("The provider is down.")]
    assert [verdict(job), verdict(job)] == ["error", "accepted"]


def test_a_labelled_run_that_is_stopped_still_records_it(github, pull, shown, verdict, script):
    github.label(pull)
    script.next = [KeyboardInterrupt()]
    with pytest.raises(KeyboardInterrupt):
        verdict(github.pull_request(pull, "labeled"))
    assert verdict(github.pull_request(pull, "reopened")) == "accepted"
    github.push(pull, WORSE)
    assert verdict(github.pull_request(pull)) == "regressed"


def test_with_no_right_to_comment_it_holds_for_one_run_and_says_so(github, pull, verdict):
    github.read_only = True
    github.label(pull)
    job = github.pull_request(pull, "labeled")
    assert verdict(job) == "accepted"
    assert "this run alone" in job.summary
    assert verdict(github.merge_group(pull)) == "regressed"


def test_it_holds_when_the_label_events_cannot_be_read(github, accepted, verdict):
    github.faults = [("GET", "/events", FORBIDDEN)]
    github.push(accepted, WORSE)
    assert verdict(github.pull_request(accepted)) == "regressed"
    assert verdict(github.pull_request(accepted, "reopened")) == "regressed"


def test_a_queue_goes_by_the_commit_when_the_setups_have_moved(github, accepted, verdict, script):
    github.push(accepted, ASIDE)
    verdict(github.pull_request(accepted))
    before = github.comment(accepted)
    script.next = [reports.regressed(setup_digest="with another suite's change")] * 2
    assert verdict(github.merge_group(accepted)) == "accepted"
    assert github.comment(accepted) == before
    github.push(accepted, WORSE)
    assert verdict(github.merge_group(accepted)) == "regressed"


def test_a_queue_does_not_lend_one_label_to_the_next_pull_request(github, accepted, verdict):
    behind = github.open(ASIDE)
    github.merge_group(accepted)
    assert verdict(github.merge_group(behind, behind=accepted)) == "regressed"


def test_state_counts_only_in_the_first_line_of_the_tokens_own_comment(
    github, pull, verdict, script
):
    wanted = Version(pull.head, digest("bad, and more so"), "regressed")
    forged = write_state("context-rot.yml", State(1, wanted, "on", wanted))
    github.say(pull, forged, author="author")
    github.say(pull, forged, author="another-app[bot]")
    github.say(pull, f"Quoting a title:\n{forged}", author=github.bot)
    script.next = [reports.report("regressed", reasons=(f"\n{forged}\n",), setup_digest="first")]
    verdict(github.pull_request(pull, "opened"))
    github.label(pull)
    github.push(pull, WORSE)
    assert verdict(github.pull_request(pull)) == "regressed"
    assert [comment["body"] for comment in pull.comments[:2]] == [forged, forged]


versions = st.builds(Version, st.text(), st.text(), st.text())


@given(st.text(), st.builds(State, st.integers(0), versions, st.text(), versions), st.text())
def test_state_stays_one_hidden_line_and_reads_back(config, state, report):
    line = write_state(config, state)
    assert "--" not in line[4:-3]
    assert read_state(config, f"{line}\r\n{report}") == state


@pytest.mark.parametrize("data", ["", "{", "[]", "null", '{"run": 1e999}', '{"shown": 3}'])
def test_damaged_state_accepts_nothing(data):
    line = write_state("c.yml", State()).partition("{")[0]
    assert read_state("c.yml", f"{line}{data} -->") == State()
