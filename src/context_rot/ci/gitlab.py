"""Reads GitLab's CI variables and calls its merge request API."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from context_rot.ci.api import Api, ApiError, text_at
from context_rot.ci.job import (
    Change,
    Comment,
    Job,
    Labelling,
    Push,
    Remote,
    Status,
    is_accept_label,
)
from context_rot.core.untyped_json import dig


class MergeRequest:
    permission = (
        "Set GITLAB_TOKEN to a valid project or personal access token with the `api` scope."
    )

    def __init__(self, api: Api, project: str, number: str) -> None:
        self._api = api
        self._path = f"/projects/{project}/merge_requests/{number}"

    def status(self) -> Status:
        request = self._api.call("GET", self._path)
        return Status(
            text_at(request, "sha"), any(map(is_accept_label, dig(request, "labels") or ()))
        )

    def last_labelling(self) -> Labelling:
        added = [
            (event["id"], text_at(event, "user", "username"))
            for event in self._api.pages(f"{self._path}/resource_label_events")
            if dig(event, "action") == "add" and is_accept_label(dig(event, "label", "name"))
        ]
        return Labelling(*map(str, max(added, default=())))

    def fork_point(self, base: str, head: str) -> str:
        return base

    def own_comments(self, prefix: str) -> list[Comment]:
        notes = self._api.pages(f"{self._path}/notes", order_by="created_at", sort="asc")
        marked = [note for note in notes if text_at(note, "body").startswith(prefix)]
        author = dig(self._api.call("GET", "/user"), "id") if marked else None
        return [Comment(n["id"], n["body"]) for n in marked if dig(n, "author", "id") == author]

    def create(self, body: str) -> None:
        self._api.call("POST", f"{self._path}/notes", _note(body))

    def edit(self, comment: Comment, body: str) -> None:
        self._api.call("PUT", f"{self._path}/notes/{comment.id}", _note(body))

    def delete(self, comment: Comment) -> None:
        self._api.call("DELETE", f"{self._path}/notes/{comment.id}")


def _note(body: str) -> dict[str, str]:
    """A note's body, with a word joiner before any line that GitLab would run as `/merge`."""
    return {"body": re.sub(r"(?m)^([^\S\n]*)/", "\\1\u2060/", body)}


@dataclass(frozen=True)
class _Pipeline:
    env: Mapping[str, str]
    api: Api | None

    def __getitem__(self, name: str) -> str:
        return self.env.get(f"CI_{name}", "")

    @property
    def project(self) -> str:
        return self["MERGE_REQUEST_PROJECT_ID"] or self["PROJECT_ID"]

    def change(self) -> Change | None:
        if self["MERGE_REQUEST_IID"]:
            return self._of_merge_request()
        branch, default = self["COMMIT_BRANCH"], self["DEFAULT_BRANCH"]
        if not branch or default in ("", branch) or self["PIPELINE_SOURCE"] == "schedule":
            return None
        return self._of_branch(branch, default)

    def _of_merge_request(self) -> Change:
        number = self["MERGE_REQUEST_IID"]
        # The two `BRANCH_SHA` variables are set only when the pipeline runs on merged results.
        return Change(
            head=self["MERGE_REQUEST_SOURCE_BRANCH_SHA"] or self["COMMIT_SHA"],
            base=self["MERGE_REQUEST_TARGET_BRANCH_SHA"] or self["MERGE_REQUEST_DIFF_BASE_SHA"],
            api=MergeRequest(self.api, self.project, number) if self.api else None,
            exact_base=True,
            queued=self["MERGE_REQUEST_EVENT_TYPE"] == "merge_train",
            has_label=any(map(is_accept_label, self["MERGE_REQUEST_LABELS"].split(","))),
        )

    def _of_branch(self, branch: str, default: str) -> Change:
        """The change on a branch's pipeline.

        A branch is measured before its merge request exists: this pipeline will gate that.
        """
        change = Change(self["COMMIT_SHA"], "", target=default)
        if not self.api:
            return change
        path = f"/projects/{self.project}/merge_requests"
        try:
            requests = list(self.api.pages(path, state="opened", source_branch=branch))
        except ApiError as error:
            remedy = MergeRequest.permission if error.refused else ""
            return replace(change, why_no_api=f"{error}. {remedy}".rstrip(". "))
        own = [one for one in requests if text_at(one, "source_project_id") == self.project]
        if not own:
            return replace(change, why_no_api="no merge request is open yet", has_label=False)
        request = max(own, key=lambda one: dig(one, "target_branch") == default)
        return replace(
            change,
            target=text_at(request, "target_branch"),
            api=MergeRequest(self.api, self.project, text_at(request, "iid")),
            has_label=any(map(is_accept_label, dig(request, "labels") or ())),
        )

    def merged(self) -> MergeRequest | None:
        if not self.api:
            return None
        path = f"/projects/{self.project}/repository/commits/{self['COMMIT_SHA']}/merge_requests"
        merged = (one for one in self.api.pages(path) if dig(one, "state") == "merged")
        request = next(merged, None)
        return MergeRequest(self.api, self.project, text_at(request, "iid")) if request else None

    @property
    def from_fork(self) -> bool:
        if source := self["MERGE_REQUEST_SOURCE_PROJECT_ID"]:
            return source != self["MERGE_REQUEST_PROJECT_ID"]
        target = self["OPEN_MERGE_REQUESTS"].partition("!")[0]
        return target not in ("", self["PROJECT_PATH"])


def gitlab_job(env: Mapping[str, str], token: str) -> Job:
    url = env.get("CI_API_V4_URL")
    ci = _Pipeline(env, Api(url, {"PRIVATE-TOKEN": token}) if url and token else None)
    server, job_token, run = ci["SERVER_URL"].rstrip("/"), ci["JOB_TOKEN"], ci["JOB_ID"]
    remote = Remote(server, f"{ci['PROJECT_URL']}.git", "gitlab-ci-token", job_token)
    before = ci["COMMIT_BEFORE_SHA"] if ci["PIPELINE_SOURCE"] == "push" else ""
    in_parent = ci["MERGE_REQUEST_SOURCE_PROJECT_ID"] not in ("", ci["PROJECT_ID"])
    return Job(
        find_change=ci.change,
        find_merged=ci.merged,
        push=Push(ci["COMMIT_SHA"], ci["COMMIT_BRANCH"], ci["DEFAULT_BRANCH"], before),
        remote=remote if server else None,
        run=int(run) if run.isdecimal() else 0,
        run_url=env.get("CI_JOB_URL"),
        keyless="A pipeline in a fork is not given the project's variables." * ci.from_fork,
        untrusted=ci.from_fork and in_parent,
        secrets=(token, job_token),
    )
