"""GitHub's events and its API."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from context_rot.ci.api import Api, ApiError, text_at
from context_rot.ci.job import Change, ChangeGoneError, Comment, Job, Remote, Status, is_label
from context_rot.core.errors import InputError
from context_rot.core.loose import dig

_ACTIONS_BOT = "github-actions[bot]"


@dataclass(frozen=True)
class _Repository:
    api: Api
    path: str
    graphql_url: str

    def author(self) -> str:
        """Who this token comments as. Only GraphQL tells that of an app's token."""
        try:
            return text_at(self.api.call("GET", "/user"), "login")
        except ApiError as error:
            if not error.refused:
                raise
        try:
            query = {"query": "{ viewer { login } }"}
            answer = self.api.call("POST", self.graphql_url, query) if self.graphql_url else None
        except ApiError:
            answer = None
        login = text_at(answer, "data", "viewer", "login") or _ACTIONS_BOT
        return login.removesuffix("[bot]") + "[bot]"

    def open_pull(self, run: Any) -> Any:
        """The pull request that a finished run was for. The event lists none for a fork."""
        source = text_at(run, "head_repository", "full_name")
        branch = f"{source.partition('/')[0]}:{text_at(run, 'head_branch')}"
        pulls = [
            pull
            for pull in self.api.pages(f"{self.path}/pulls", state="open", head=branch)
            if dig(pull, "head", "sha") == run.get("head_sha")
            and dig(pull, "head", "repo", "full_name") == source
        ]
        if not pulls:
            raise ChangeGoneError
        # One branch may be offered to several.
        return max(pulls, key=_targets_default_branch)


def _targets_default_branch(pull: Any) -> bool:
    return text_at(pull, "base", "ref") == text_at(pull, "base", "repo", "default_branch")


class PullRequest:
    permission = "Give the job `pull-requests: write`."

    def __init__(self, repository: _Repository, number: int) -> None:
        self._repository = repository
        self._api = repository.api
        self._root = repository.path
        self._number = number

    def status(self) -> Status:
        pull = self._api.call("GET", f"{self._root}/pulls/{self._number}")
        return Status(text_at(pull, "head", "sha"), _has_label(pull))

    def last_labelling(self) -> str:
        events = self._api.pages(f"{self._root}/issues/{self._number}/events")
        ids = [
            event["id"]
            for event in events
            if dig(event, "event") == "labeled" and is_label(dig(event, "label", "name"))
        ]
        return str(max(ids, default=""))

    def fork_point(self, base: str, head: str) -> str:
        compared = self._api.call("GET", f"{self._root}/compare/{base}...{head}")
        return text_at(compared, "merge_base_commit", "sha")

    def own_comments(self, prefix: str) -> list[Comment]:
        comments = self._api.pages(f"{self._root}/issues/{self._number}/comments")
        marked = [one for one in comments if text_at(one, "body").startswith(prefix)]
        author = self._repository.author() if marked else ""
        return [Comment(c["id"], c["body"]) for c in marked if dig(c, "user", "login") == author]

    def create(self, body: str) -> None:
        self._api.call("POST", f"{self._root}/issues/{self._number}/comments", {"body": body})

    def edit(self, comment: Comment, body: str) -> None:
        self._api.call("PATCH", f"{self._root}/issues/comments/{comment.id}", {"body": body})

    def delete(self, comment: Comment) -> None:
        self._api.call("DELETE", f"{self._root}/issues/comments/{comment.id}")


def github_job(env: Mapping[str, str], token: str) -> Job:
    name = env.get("GITHUB_EVENT_NAME", "")
    event = _read_event(env.get("GITHUB_EVENT_PATH"))
    slug = env.get("GITHUB_REPOSITORY", "")
    server = env.get("GITHUB_SERVER_URL", "").rstrip("/")
    repository = _repository(env, token)
    pull, earlier = event.get("pull_request"), event.get("workflow_run")
    source = dig(earlier, "head_repository") if earlier else dig(pull, "head", "repo")
    fork = bool(pull or earlier) and _is_fork(source, slug)
    # A relay speaks for the run that it follows, so it takes that run's place in the order.
    attempt = text_at(earlier, "run_attempt") or env.get("GITHUB_RUN_ATTEMPT", "1")
    run = text_at(earlier, "id") or env.get("GITHUB_RUN_ID", "")
    return Job(
        find_change=lambda: _change(name, event, env.get("GITHUB_SHA", ""), repository),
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


def _repository(env: Mapping[str, str], token: str) -> _Repository | None:
    url, slug = env.get("GITHUB_API_URL"), env.get("GITHUB_REPOSITORY")
    if not (url and slug and token):
        return None
    headers = {
        "Authorization": f"Bearer {token}",
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    return _Repository(Api(url, headers), f"/repos/{slug}", env.get("GITHUB_GRAPHQL_URL", ""))


def _is_fork(source: Any, slug: str) -> bool:
    """Not the `fork` flag, which also marks a pull request within a fork. A deleted one is null."""
    return text_at(source, "full_name").casefold() != slug.casefold()


def _keyless(fork: bool, *people: str) -> str:
    if fork:
        return "A pull request from a fork is not given the repository's secrets."
    if "dependabot[bot]" in people:
        return "A Dependabot run is given only the Dependabot secrets."
    return ""


def _has_label(pull: Any) -> bool:
    return any(is_label(dig(label, "name")) for label in dig(pull, "labels") or ())


def _change(
    name: str, event: Mapping[str, Any], sha: str, repository: _Repository | None
) -> Change | None:
    def thread(number: object) -> PullRequest | None:
        return PullRequest(repository, int(str(number))) if repository and number else None

    def of(pull: Any) -> Change:
        head, base = text_at(pull, "head", "sha"), text_at(pull, "base", "sha")
        return Change(head, base, thread(pull.get("number") or event.get("number")))

    if group := event.get("merge_group"):
        queued = re.search(r"/pr-(\d+)-[^/]*$", text_at(group, "head_ref"))
        base = text_at(group, "base_sha")
        return Change("", base, thread(queued and queued[1]), exact_base=True, queued=True)
    if pull := event.get("pull_request"):
        action, has_label = event.get("action"), _has_label(pull)
        added = action == "labeled" and is_label(dig(event, "label", "name"))
        return replace(
            of(pull),
            merge="" if name == "pull_request_target" else sha,
            has_label=has_label or added,
            labelled=added or (action == "opened" and has_label),
        )
    if text_at(event, "workflow_run", "event").startswith("pull_request"):
        if not repository:
            remedy = "Pass `${{ github.token }}`."
            raise InputError("input github-token", "the pull request cannot be found", remedy)
        return of(repository.open_pull(event["workflow_run"]))
    return None
