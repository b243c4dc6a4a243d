"""GitLab's variables and its API."""

import re
from collections.abc import Mapping

from context_rot.ci.api import Api, text_at
from context_rot.ci.job import Change, Comment, Job, Remote, Status, is_label
from context_rot.core.loose import dig


class MergeRequest:
    permission = "Set GITLAB_TOKEN to a project access token with the `api` scope."

    def __init__(self, api: Api, project: str, number: str) -> None:
        self._api = api
        self._path = f"/projects/{project}/merge_requests/{number}"

    def status(self) -> Status:
        request = self._api.call("GET", self._path)
        return Status(text_at(request, "sha"), any(map(is_label, dig(request, "labels") or ())))

    def last_labelling(self) -> str:
        ids = [
            event["id"]
            for event in self._api.pages(f"{self._path}/resource_label_events")
            if dig(event, "action") == "add" and is_label(dig(event, "label", "name"))
        ]
        return str(max(ids, default=""))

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
    """GitLab runs a line such as `/merge` as a command; a word joiner before it keeps it text."""
    return {"body": re.sub(r"(?m)^([^\S\n]*)/", "\\1\u2060/", body)}


def gitlab_job(env: Mapping[str, str], token: str) -> Job:
    def of_request(name: str) -> str:
        return env.get(f"CI_MERGE_REQUEST_{name}", "")

    change = None
    if number := of_request("IID"):
        thread = None
        if token and (url := env.get("CI_API_V4_URL")):
            project = of_request("PROJECT_ID") or env.get("CI_PROJECT_ID", "")
            thread = MergeRequest(Api(url, {"PRIVATE-TOKEN": token}), project, number)
        # The two `BRANCH_SHA` variables are set only when the pipeline runs on a trial merge.
        change = Change(
            head=of_request("SOURCE_BRANCH_SHA") or env.get("CI_COMMIT_SHA", ""),
            base=of_request("TARGET_BRANCH_SHA") or of_request("DIFF_BASE_SHA"),
            thread=thread,
            exact_base=True,
            queued=of_request("EVENT_TYPE") == "merge_train",
            has_label=any(map(is_label, of_request("LABELS").split(","))),
        )
    source = of_request("SOURCE_PROJECT_ID")
    fork = source not in ("", of_request("PROJECT_ID"))
    server, job_token = env.get("CI_SERVER_URL", "").rstrip("/"), env.get("CI_JOB_TOKEN", "")
    url = f"{env.get('CI_PROJECT_URL')}.git"
    run = env.get("CI_JOB_ID", "")
    return Job(
        find_change=lambda: change,
        remote=Remote(server, url, "gitlab-ci-token", job_token) if server else None,
        run=int(run) if run.isdecimal() else 0,
        run_url=env.get("CI_JOB_URL"),
        keyless="A pipeline in a fork is not given the project's variables." if fork else "",
        untrusted=fork and source != env.get("CI_PROJECT_ID"),
        secrets=(token, job_token),
    )
