"""A stand-in for GitLab on loopback, after its published API and variables."""

import re

from tests.support.host import SLUG, Host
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
        run, job = self.new_job("trial" if merged else pull.branch)
        remote = self.url.replace("://", f"://{self.git_login}@")
        job.checkout.git("remote", "set-url", "origin", f"{remote}/{SLUG}.git")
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
            CI_API_V4_URL=f"{self.url}/api/v4",
            CI_COMMIT_SHA=job.checkout.sha(),
            CI_JOB_ID=str(run),
            CI_JOB_TOKEN=JOB_TOKEN,
            CI_JOB_URL=f"{self.url}/{SLUG}/-/jobs/{run}",
            CI_PROJECT_DIR=str(job.workspace),
            CI_PROJECT_ID=project,
            CI_PROJECT_URL=f"{self.url}/{SLUG}",
            CI_SERVER_URL=self.url,
            GITLAB_CI="true",
            GITLAB_TOKEN=TOKEN,
        )
        return job

    def api(self, call, path, query):
        if call.headers.get("private-token") != TOKEN:
            return Answer({"message": "401 Unauthorized"}, 401)
        if path == "/api/v4/user":
            return Answer({"id": self.bot})
        match = re.fullmatch(r"/api/v4/projects/7/merge_requests/(\d+)(.*)", path)
        pull, request = self.pulls[int(match[1])], f"{call.method} {match[2]}"
        if request == "GET ":
            return Answer({"sha": pull.head, "labels": pull.labels})
        if request == "GET /resource_label_events":
            events = [
                {"id": id, "action": "add" if added else "remove", "label": {"name": name}}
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
