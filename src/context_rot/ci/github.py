"""Reads a job on GitHub from its variables and its event file."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from context_rot.ci.api import Api, text_at
from context_rot.ci.github_api import PullRequest, Repository, has_label
from context_rot.ci.job import Change, Job, Push, Remote, is_accept_label
from context_rot.core.errors import InputError
from context_rot.core.untyped_json import dig

_WITH_THE_OPENING = timedelta(seconds=30)


def github_job(env: Mapping[str, str], token: str) -> Job:
    name = env.get("GITHUB_EVENT_NAME", "")
    event = _read_event(env.get("GITHUB_EVENT_PATH"))
    slug = env.get("GITHUB_REPOSITORY", "")
    server = env.get("GITHUB_SERVER_URL", "").rstrip("/")
    repository = _repository(env, token)
    pull, earlier = event.get("pull_request"), event.get("workflow_run")
    source = dig(earlier, "head_repository") if earlier else dig(pull, "head", "repo")
    fork = bool(pull or earlier) and _is_fork(source, slug)
    # A `workflow_run` job reports for the run that it follows, so it takes that run's number.
    attempt = text_at(earlier, "run_attempt") or env.get("GITHUB_RUN_ATTEMPT", "1")
    run = text_at(earlier, "id") or env.get("GITHUB_RUN_ID", "")
    sha, default = env.get("GITHUB_SHA", ""), text_at(event, "repository", "default_branch")
    before = text_at(event, "before") if name == "push" else ""
    return Job(
        find_change=lambda: _change(name, event, sha, repository),
        find_merged=lambda: repository.merged_as(sha) if repository else None,
        push=Push(sha, env.get("GITHUB_REF_NAME", ""), default, before),
        github=repository,
        started_by=env.get("GITHUB_ACTOR", "") if name == "workflow_dispatch" else "",
        remote=Remote(server, f"{server}/{slug}", "x-access-token", token) if server else None,
        run=int(run) if run.isdecimal() else 0,
        rerun=attempt != "1",
        run_url=f"{server}/{slug}/actions/runs/{run}" if server and run else None,
        keyless=_keyless(fork, env.get("GITHUB_ACTOR", ""), text_at(pull, "user", "login")),
        untrusted=fork and name != "pull_request",
        relayed=bool(earlier),
        secrets=(token,),
    )


def _read_event(path: str | None) -> dict[str, Any]:
    if not path:
        return {}
    try:
        event = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        event = error
    if not isinstance(event, dict):
        cause = "the event cannot be read as a JSON object"
        raise InputError(path, cause, "Leave GITHUB_EVENT_PATH as the runner sets it.")
    return event


def _repository(env: Mapping[str, str], token: str) -> Repository | None:
    url, slug = env.get("GITHUB_API_URL"), env.get("GITHUB_REPOSITORY")
    if not (url and slug and token):
        return None
    headers = {
        "Authorization": f"Bearer {token}",
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    return Repository(Api(url, headers), f"/repos/{slug}", env.get("GITHUB_GRAPHQL_URL", ""))


def _is_fork(source: Any, slug: str) -> bool:
    """Whether the source is another repository. The `fork` flag is also set within a fork."""
    return text_at(source, "full_name").casefold() != slug.casefold()


def _keyless(fork: bool, *people: str) -> str:
    if fork:
        return "A pull request from a fork is not given the repository's secrets."
    if "dependabot[bot]" in people:
        return "A Dependabot run is given only the Dependabot secrets."
    return ""


def _came_with_the_opening(pull: Any) -> bool:
    """Whether the label was there at the opening, for which GitHub also sends `labeled`."""
    try:
        opened, now = (datetime.fromisoformat(pull[key]) for key in ("created_at", "updated_at"))
        return now - opened < _WITH_THE_OPENING
    except (LookupError, TypeError, ValueError):
        return False


def _change(
    name: str, event: Mapping[str, Any], sha: str, repository: Repository | None
) -> Change | None:
    def api(number: object) -> PullRequest | None:
        return PullRequest(repository, int(str(number))) if repository and number else None

    def of(pull: Any) -> Change:
        head, base = text_at(pull, "head", "sha"), text_at(pull, "base", "sha")
        return Change(head, base, api(pull.get("number") or event.get("number")))

    if group := event.get("merge_group"):
        queued = re.search(r"/pr-(\d+)-[^/]*$", text_at(group, "head_ref"))
        base = text_at(group, "base_sha")
        return Change("", base, api(queued and queued[1]), exact_base=True, queued=True)
    if pull := event.get("pull_request"):
        added = event.get("action") == "labeled" and is_accept_label(dig(event, "label", "name"))
        return replace(
            of(pull),
            merge="" if name == "pull_request_target" else sha,
            has_label=has_label(pull) or added,
            labelled=added and not _came_with_the_opening(pull),
        )
    if text_at(event, "workflow_run", "event").startswith("pull_request"):
        if not repository:
            remedy = "Pass `${{ github.token }}`."
            raise InputError("input github-token", "the pull request cannot be found", remedy)
        return of(repository.open_pull(event["workflow_run"]))
    return None
