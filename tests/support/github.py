"""A stand-in for GitHub on loopback, after its published API and events.

It has the URLs of GitHub Enterprise Server, whose API lies under `/api/v3`.
"""

import json
import re
import shutil

from tests.support.host import ACCEPT, SLUG, Host
from tests.support.server import Answer

TOKEN = "token-of-the-job"
FORBIDDEN = Answer({"message": "Resource not accessible by integration"}, 403)
RATE_LIMITED = Answer(
    {"message": "You have exceeded a secondary rate limit."}, 403, {"retry-after": "0"}
)


class GitHub(Host):
    bot = "github-actions[bot]"
    git_login = f"x-access-token:{TOKEN}"

    def pull_request(self, pull, action="synchronize", label=ACCEPT, *clone_options, depth=2):
        """The job for an event that happens now. It may be run later."""
        branch = f"merge-{pull.number}"
        self.origin.merge(pull.branch, "main", branch)
        event = {"action": action, "number": pull.number, "pull_request": self.describe(pull)}
        if action in ("labeled", "unlabeled"):
            event["label"] = {"name": label}
        job = self.job("pull_request", event, branch, *clone_options, depth=depth)
        job.env["GITHUB_ACTOR"] = pull.author
        return job

    def merge_group(self, pull, behind=None):
        ahead = f"queue-{behind.number}" if behind else "main"
        base, branch = self.origin.sha(ahead), f"queue-{pull.number}"
        group = {
            "base_sha": base,
            "head_sha": self.origin.merge(pull.branch, ahead, branch),
            "head_ref": f"refs/heads/gh-readonly-queue/main/pr-{pull.number}-{base}",
        }
        return self.job("merge_group", {"action": "checks_requested", "merge_group": group}, branch)

    def workflow_run(self, pull, earlier, branch=None):
        """The job that follows `earlier`, with that one's report downloaded to `report`."""
        event = json.loads((earlier.folder / "event.json").read_text())
        run = {
            "id": int(earlier.env["GITHUB_RUN_ID"]),
            "run_attempt": 1,
            "event": "pull_request",
            "head_sha": event["pull_request"]["head"]["sha"],
            "head_branch": pull.branch,
            "head_repository": {"full_name": pull.source},
            "pull_requests": [],
        }
        job = self.job("workflow_run", {"action": "completed", "workflow_run": run}, branch)
        if (report := earlier.workspace / ".context-rot/report").is_dir():
            shutil.copytree(report, job.workspace / "report")
        return job

    def job(self, name, event, branch="main", *clone_options, depth=2):
        run, job = self.new_job(branch, *clone_options, depth=depth)
        (job.folder / "event.json").write_text(json.dumps(event))
        job.env.update(
            {
                "GITHUB_ACTIONS": "true",
                "GITHUB_ACTOR": "author",
                "GITHUB_API_URL": f"{self.url}/api/v3",
                "GITHUB_EVENT_NAME": name,
                "GITHUB_EVENT_PATH": str(job.folder / "event.json"),
                "GITHUB_GRAPHQL_URL": f"{self.url}/api/graphql",
                "GITHUB_OUTPUT": str(job.folder / "output"),
                "GITHUB_REPOSITORY": SLUG,
                "GITHUB_RUN_ATTEMPT": "1",
                "GITHUB_RUN_ID": str(run),
                "GITHUB_SERVER_URL": self.url,
                "GITHUB_SHA": job.checkout.sha() if branch else "",
                "GITHUB_STEP_SUMMARY": str(job.folder / "summary"),
                "GITHUB_WORKSPACE": str(job.workspace),
                "INPUT_GITHUB-TOKEN": TOKEN,
            }
        )
        return job

    def describe(self, pull):
        target = {"full_name": SLUG, "default_branch": "main"}
        return {
            "number": pull.number,
            "user": {"login": pull.author},
            "labels": [{"name": name} for name in pull.labels],
            "head": {"sha": pull.head, "ref": pull.branch, "repo": {"full_name": pull.source}},
            "base": {"sha": pull.base, "ref": "main", "repo": target},
        }

    def api(self, call, path, query):
        if call.headers.get("authorization") != f"Bearer {TOKEN}":
            return Answer({"message": "Bad credentials"}, 401)
        if path == "/api/v3/user":
            return FORBIDDEN if self.bot.endswith("[bot]") else Answer({"login": self.bot})
        if path == "/api/graphql":
            return Answer({"data": {"viewer": {"login": self.bot}}})
        route = path.removeprefix(f"/api/v3/repos/{SLUG}")
        return self._read(route, path, query) if call.method == "GET" else self._write(call, route)

    def _read(self, route, path, query):
        if route == "/pulls":
            found = [
                self.describe(pull)
                for pull in self.pulls.values()
                if pull.open and query["head"] == f"{pull.source.partition('/')[0]}:{pull.branch}"
            ]
            return self.page(found, path, query)
        if match := re.fullmatch(r"/pulls/(\d+)", route):
            return Answer(self.describe(self.pulls[int(match[1])]))
        if match := re.fullmatch(r"/compare/(\w+)\.\.\.(\w+)", route):
            sha = self.origin.git("merge-base", *match.groups())
            return Answer({"merge_base_commit": {"sha": sha}})
        if match := re.fullmatch(r"/issues/(\d+)/events", route):
            events = [
                {"id": id, "event": "labeled" if added else "unlabeled", "label": {"name": name}}
                for id, name, added in self.pulls[int(match[1])].labellings
            ]
            return self.page(events, path, query)
        if match := re.fullmatch(r"/issues/(\d+)/comments", route):
            comments = [
                {"id": c["id"], "body": c["body"], "user": c["author"] and {"login": c["author"]}}
                for c in self.pulls[int(match[1])].comments
            ]
            return self.page(comments, path, query)
        return Answer({"message": "Not Found"}, 404)

    def _write(self, call, route):
        if self.read_only:
            return FORBIDDEN
        if call.body and len(call.json["body"]) > 65_536:
            return Answer({"message": "Body is too long (maximum is 65536 characters)"}, 422)
        request = f"{call.method} {route}"
        if match := re.fullmatch(r"POST /issues/(\d+)/comments", request):
            return Answer(self.say(self.pulls[int(match[1])], call.json["body"], self.bot), 201)
        if match := re.fullmatch(r"(?:PATCH|DELETE) /issues/comments/(\d+)", request):
            return self.change_comment(call, match[1])
        return Answer({"message": "Not Found"}, 404)
