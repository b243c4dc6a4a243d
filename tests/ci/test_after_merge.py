"""The default branch's jobs, which fill the cache and offer a baseline."""

import json

import pytest

from tests.ci.measured import BASELINE, prompt, report_of
from tests.support import reports
from tests.support.github import FORBIDDEN

BRANCH = "context-rot/baseline"


@pytest.fixture(autouse=True)
def _few_cases(shop):
    shop.project.settings |= {"lengths": [1000], "samples": 10}
    shop.project.save()
    shop.push_main()


def offered(shop):
    return shop.origin.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{BRANCH}")


def test_with_no_baseline_a_push_fills_the_cache_for_the_next_pull_request(shop, model, step):
    cache = {"cache_dir": str(shop.folder / "cache")}
    assert step(shop.after_push(), mode="replay", **cache) == (0, None)
    one_side = len(model.calls)
    model.calls.clear()
    job = shop.pull_request(shop.open(prompt("Be kind.")))
    assert step(job, **cache) == (0, "pass")
    assert 0 < one_side == len(model.calls) == report_of(job)["spend"]["requests"]
    assert all(b"Be kind." in call.body for call in model.calls)


@pytest.mark.parametrize("mode", ["replay", "update"])
def test_a_push_that_changes_nothing_under_test_is_free_on_a_cold_cache(shop, model, step, mode):
    shop.push_main({"README.md": "A shop."})
    assert (step(shop.after_push(), mode=mode), model.calls) == ((0, None), [])
    assert not offered(shop)


def test_where_no_pull_request_may_be_opened_it_stays_green_and_links_to_the_branch(
    shop, model, step, capsys
):
    assert step(job := shop.after_push(), mode="update") == (0, "pass")
    assert f"/compare/main...{BRANCH}?expand=1>" in job.summary
    assert "::notice" in capsys.readouterr().out
    assert shop.origin.git("diff", "--name-only", "main", BRANCH) == BASELINE

    # Even by hand, on a cold cache, a baseline on offer is neither paid for nor pushed again.
    first = offered(shop)
    shop.push_main({"README.md": "A shop."})
    model.calls.clear()
    assert step(job := shop.by_hand(), mode="update") == (0, "pass")
    assert (offered(shop), model.calls, "on offer already" in job.summary) == (first, [], True)

    shop.origin.merge(BRANCH, "main", "main")
    assert step(job := shop.by_hand(), mode="update") == (0, "pass")
    assert (offered(shop), "/compare/" in job.summary) == (first, False)


def test_where_it_may_it_keeps_one_pull_request(shop, step):
    shop.may_open_pulls = True
    step(shop.after_push(), mode="update")
    shop.push_main(prompt("Be kind."))
    assert step(job := shop.after_push(), mode="update") == (0, "pass")
    assert [pull.branch for pull in shop.pulls.values()] == [BRANCH]
    assert "/pull/1>" in job.summary
    assert "Be kind." in shop.origin.git("show", f"{BRANCH}:{BASELINE}")


def test_a_push_that_is_refused_only_warns(shop, step, capsys):
    shop.read_only = True
    job = shop.after_push()
    job.checkout.git("remote", "remove", "origin")  # which is a folder, and refuses nothing
    assert step(job, mode="update") == (0, "pass")
    assert "contents: write" in capsys.readouterr().out


def test_a_loss_that_its_pull_request_accepted_is_recorded_and_any_other_is_not(
    shop, step, record, script
):
    shop.push_main(record())
    lost = "[forgets_instructions=1]"
    pull, script.next = shop.open(prompt(lost)), [reports.regressed()] * 2
    assert step(shop.pull_request(pull)) == (1, "regressed")
    shop.label(pull)
    assert step(shop.pull_request(pull, "labeled")) == (0, "accepted")
    shop.merge(pull)
    shop.faults = [("GET", "/pulls", FORBIDDEN)]
    assert step(shop.after_push(), mode="update") == (1, "regressed")
    assert step(shop.after_push(), mode="update") == (0, "pass")

    # The acceptance carries over while that baseline waits to be merged.
    shop.push_main(prompt(f"{lost} Be brief."))
    assert step(shop.after_push(), mode="update") == (0, "pass")

    accepted = offered(shop)
    shop.push_main(prompt(f"{lost} [misses=1]"))
    assert step(job := shop.after_push(), mode="update") == (1, "regressed")
    assert (offered(shop), "by hand with `accept`" in job.summary) == (accepted, True)


def test_each_config_has_its_own_branch(shop, step):
    settings = json.loads(json.dumps(shop.project.settings))
    settings["suites"]["support"] = {"prompt": "../prompt.md", "sessions": ["../logs/*"]}
    shop.push_main({"search/context-rot.yml": json.dumps(settings)})
    assert step(shop.after_push(), mode="update", config="search/context-rot.yml") == (0, "pass")
    assert (
        shop.origin.git("diff", "--name-only", "main", f"{BRANCH}-search") == f"search/{BASELINE}"
    )
