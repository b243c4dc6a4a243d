"""What GitLab's published rules ask of the template. `scripts.try_ci` runs it."""

import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

TEMPLATE = (Path(__file__).parents[2] / "gitlab/context-rot.yml").read_text()


def jobs(**given):
    """The jobs as a project gets them, with its inputs filled in and `extends` followed."""
    header, body = TEMPLATE.split("\n---\n")
    declared = YAML(typ="safe").load(header)["spec"]["inputs"]
    inputs = {name: about["default"] for name, about in declared.items()} | given
    body = re.sub(r"\$\[\[ inputs\.(\w+) \]\]", lambda found: inputs[found[1]], body)
    found = YAML(typ="safe").load(body)
    return {name: found.get(job.get("extends"), {}) | job for name, job in found.items()}


def test_no_job_can_start_a_merge_request_pipeline_that_would_hide_the_projects_tests():
    # CI_COMMIT_BRANCH is unset in a merge request pipeline.
    joining = {
        job["stage"]
        for job in jobs().values()
        for rule in job["rules"]
        if rule.get("when") != "never" and not rule["if"].startswith("$CI_COMMIT_BRANCH ")
    }
    assert joining == {".post"}
    assert jobs()["context-rot"]["stage"] == "test"


@pytest.mark.parametrize("name", ["context-rot", "context-rot:baseline"])
def test_the_projects_stages_and_defaults_do_not_break_a_job(name):
    job = jobs(stage="build")[name]
    assert (job["stage"], job["inherit"], job["needs"]) == ("build", {"default": ["tags"]}, [])


def test_checks_read_the_cache_that_the_default_branch_fills_and_never_write_it():
    found = jobs(name="search")
    [filled] = found["search:baseline"]["cache"]
    assert (filled["unprotect"], filled.get("policy")) == (True, None)
    for name in ("search", "search:merge-request"):
        [shared] = (cache for cache in found[name]["cache"] if cache["key"] == filled["key"])
        assert (shared["policy"], shared["unprotect"]) == ("pull", True)
        assert shared["paths"] == filled["paths"] == [found[name]["variables"]["INPUT_CACHE_DIR"]]
