"""GitHub's REST API, for a repository and for one of its pull requests."""

from dataclasses import dataclass
from typing import Any

from context_rot.ci.api import Api, ApiError, text_at
from context_rot.ci.job import ChangeGoneError, Comment, Labelling, Status, is_accept_label
from context_rot.core.untyped_json import dig

_ACTIONS_BOT = "github-actions[bot]"


@dataclass(frozen=True)
class Repository:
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

    def pull_at(self, commit: str) -> Any:
        """The open pull request whose last commit this is, or `None`."""
        pulls = self.api.pages(f"{self.path}/pulls", state="open")
        found = [pull for pull in pulls if dig(pull, "head", "sha") == commit]
        return max(found, key=_targets_default_branch, default=None)

    def merged_as(self, commit: str) -> "PullRequest | None":
        for pull in self.api.pages(f"{self.path}/commits/{commit}/pulls"):
            if dig(pull, "merge_commit_sha") == commit:
                return PullRequest(self, pull["number"])
        return None

    def offer(self, branch: str, target: str, title: str, body: str) -> str:
        """Open a pull request for `branch` unless it has one. Return its URL."""
        owner = self.path.split("/")[2]
        for pull in self.api.pages(f"{self.path}/pulls", state="open", head=f"{owner}:{branch}"):
            return text_at(pull, "html_url")
        new = {"head": branch, "base": target, "title": title, "body": body}
        return text_at(self.api.call("POST", f"{self.path}/pulls", new), "html_url")

    def set_status(self, commit: str, name: str, state: str, text: str, url: str | None) -> None:
        status = {"context": name, "state": state, "description": text[:140], "target_url": url}
        self.api.call("POST", f"{self.path}/statuses/{commit}", status)

    def run_again(self, commit: str, workflow: str) -> bool:
        """Repeat the named workflow's last pull request run for `commit`, if there is one."""
        query = f"head_sha={commit}&event=pull_request&per_page=100"
        runs = dig(self.api.call("GET", f"{self.path}/actions/runs?{query}"), "workflow_runs") or ()
        if ids := [run["id"] for run in runs if dig(run, "name") == workflow]:
            self.api.call("POST", f"{self.path}/actions/runs/{max(ids)}/rerun")
        return bool(ids)


def _targets_default_branch(pull: Any) -> bool:
    return text_at(pull, "base", "ref") == text_at(pull, "base", "repo", "default_branch")


class PullRequest:
    permission = "Give the job `pull-requests: write`."

    def __init__(self, repository: Repository, number: int) -> None:
        self._repository = repository
        self._api = repository.api
        self._root = repository.path
        self._number = number

    def status(self) -> Status:
        pull = self._api.call("GET", f"{self._root}/pulls/{self._number}")
        return Status(text_at(pull, "head", "sha"), has_label(pull))

    def last_labelling(self) -> Labelling:
        added = [
            (event["id"], text_at(event, "actor", "login"))
            for event in self._api.pages(f"{self._root}/issues/{self._number}/events")
            if dig(event, "event") == "labeled" and is_accept_label(dig(event, "label", "name"))
        ]
        return Labelling(*map(str, max(added, default=())))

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


def has_label(pull: Any) -> bool:
    return any(is_accept_label(dig(label, "name")) for label in dig(pull, "labels") or ())
