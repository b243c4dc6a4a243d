"""A stand-in for GitLab on loopback, after its published API and variables."""

import re

from tests.support.host import MAINTAINER, SLUG, Host
from tests.support.server import Answer

TOKEN = "token-of-the-project"
JOB_TOKEN = "token-of-the-job"


class GitLab(Host):
    bot = "project-bot"
    git_login = f"gitlab-ci-token:{JOB_TOKEN}"

    def pipeline(self, pull, kind="detached"):
        """`kind` may also be `merged_result` or `merge_train`."""
        merged = kind != "detached"
        if merged:
            self.origin.merge(pull.branch, "main", "trial")
        job = self._job("trial" if merged else pull.branch)
        project = "7" if pull.source == SLUG else "8"
        request = {
            "DIFF_BASE_SHA": self.origin.git("merge-base", "main", pull.branch),
            "EVENT_TYPE": kind,
            "IID": str(pull.number),
            "LABELS": ",".join(pull.labels),
            "PROJECT_ID": "7",
            "SOURCE_BRANCH_SHA": pull.head if merged else "",
            "SOURCE_PROJECT_ID": project,
            "TARGET_BRANCH_SHA": self.origin.sha("main") if merged else "",
        }
        job.env.update(
            {f"CI_MERGE_REQUEST_{name}": value for name, value in request.items()},
            CI_COMMIT_REF_NAME=pull.branch,
            CI_PIPELINE_SOURCE="merge_request_event",
            CI_PROJECT_ID=project,
        )
        return job

    def branch_pipeline(self, branch="main"):
        """The pipeline that a push starts."""
        job = self._job(branch)
        requests = [p.number for p in self.pulls.values() if p.open and p.branch == branch]
        before = self.origin.git("log", "-1", "--format=%P", branch).partition(" ")[0]
        job.env.update(
            CI_COMMIT_BEFORE_SHA=before or "0" * 40,
            CI_COMMIT_BRANCH=branch,
            CI_COMMIT_REF_NAME=branch,
            CI_COMMIT_REF_PROTECTED=str(branch == "main").lower(),
            CI_OPEN_MERGE_REQUESTS=",".join(f"{SLUG}!{number}" for number in requests),
            CI_PIPELINE_SOURCE="push",
        )
        return job

    def _job(self, branch):
        run, job = self.new_job(branch)
        remote = self.url.replace("://", f"://{self.git_login}@")
        job.checkout.git("remote", "set-url", "origin", f"{remote}/{SLUG}.git")
        job.env.update(
            CI_API_V4_URL=f"{self.url}/api/v4",
            CI_COMMIT_REF_SLUG=branch,
            CI_COMMIT_SHA=job.checkout.sha(),
            CI_DEFAULT_BRANCH="main",
            CI_JOB_ID=str(run),
            CI_JOB_TOKEN=JOB_TOKEN,
            CI_JOB_URL=f"{self.url}/{SLUG}/-/jobs/{run}",
            CI_PROJECT_DIR=str(job.workspace),
            CI_PROJECT_ID="7",
            CI_PROJECT_PATH=SLUG,
            CI_PROJECT_URL=f"{self.url}/{SLUG}",
            CI_SERVER_URL=self.url,
            GITLAB_CI="true",
            GITLAB_TOKEN=TOKEN,
        )
        return job

    def describe(self, pull):
        return {
            "iid": pull.number,
            "state": "opened" if pull.open else "merged" if pull.merged_as else "closed",
            "sha": pull.head,
            "labels": pull.labels,
            "source_project_id": 7 if pull.source == SLUG else 8,
            "target_branch": pull.target,
        }

    def api(self, call, path, query):
        if call.headers.get("private-token") != TOKEN:
            return Answer({"message": "401 Unauthorized"}, 401)
        if path == "/api/v4/user":
            return Answer({"id": self.bot})
        if path == "/api/v4/projects/7/merge_requests":
            found = [
                p for p in self.pulls.values() if p.open and p.branch == query["source_branch"]
            ]
            return self.page([self.describe(pull) for pull in found], path, query)
        if match := re.fullmatch(r".*/7/repository/commits/(\w+)/merge_requests", path):
            found = [pull for pull in self.pulls.values() if pull.merged_as == match[1]]
            return self.page([self.describe(pull) for pull in found], path, query)
        return self._merge_request(call, path, query)

    def _merge_request(self, call, path, query):
        match = re.fullmatch(r"/api/v4/projects/7/merge_requests/(\d+)(.*)", path)
        pull, request = self.pulls[int(match[1])], f"{call.method} {match[2]}"
        if request == "GET ":
            return Answer(self.describe(pull))
        if request == "GET /resource_label_events":
            events = [
                {"id": id, "action": "add" if added else "remove", "label": {"name": name}}
                | {"user": {"username": MAINTAINER}}
                for id, name, added in pull.labellings
            ]
            return self.page(events, path, query)
        if request == "GET /notes":
            notes = [{**note, "author": {"id": note["author"]}} for note in pull.comments]
            return self.page(notes if query.get("sort") == "asc" else notes[::-1], path, query)
        if self.read_only:
            return Answer({"message": "403 Forbidden"}, 403)
        if request == "POST /notes":
            return Answer(self.say(pull, call.json["body"], self.bot), 201)
        if note := re.fullmatch(r"(?:PUT|DELETE) /notes/(\d+)", request):
            return self.change_comment(call, note[1])
        return Answer({"message": "404 Not Found"}, 404)
