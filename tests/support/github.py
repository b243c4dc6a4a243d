"""A stand-in for GitHub on loopback, after its published API and events.

It has the URLs of GitHub Enterprise Server, whose API lies under `/api/v3`.
"""

import json
import re
import shutil

from tests.support.host import ACCEPT, MAINTAINER, SLUG, Host, Pull
from tests.support.server import Answer

TOKEN = "token-of-the-job"
FORBIDDEN = Answer({"message": "Resource not accessible by integration"}, 403)
RATE_LIMITED = Answer(
    {"message": "You have exceeded a secondary rate limit."}, 403, {"retry-after": "0"}
)


class GitHub(Host):
    bot = "github-actions[bot]"
    git_login = f"x-access-token:{TOKEN}"

    def __init__(self, folder):
        super().__init__(folder)
        self.may_open_pulls = False  # as in a new repository
        self.statuses = []
        self.runs = []  # of pull requests: {"id", "name", "head_sha"}
        self.reruns = []

    def pull_request(self, pull, action="synchronize", label=ACCEPT, *clone_options, depth=2):
        """The job for an event that happens now. It may be run later."""
        branch = f"merge-{pull.number}"
        merge = self.origin.merge(pull.branch, "main", branch)
        self.origin.git("update-ref", f"refs/pull/{pull.number}/merge", merge)
        event = {"action": action, "number": pull.number, "pull_request": self.describe(pull)}
        if action in ("labeled", "unlabeled"):
            event["label"] = {"name": label}
        job = self.job("pull_request", event, branch, *clone_options, depth=depth)
        job.env["GITHUB_ACTOR"] = pull.author
        run = int(job.env["GITHUB_RUN_ID"])
        self.runs.append({"id": run, "name": "context-rot", "head_sha": pull.head})
        return job

    def after_push(self):
        """The job for the default branch's last commit."""
        before = self.origin.git("log", "-1", "--format=%P", "main").partition(" ")[0]
        return self.job("push", {"before": before or "0" * 40}, depth=1)

    def by_hand(self, **inputs):
        job = self.job("workflow_dispatch", {"inputs": inputs}, depth=1)
        job.env["GITHUB_ACTOR"] = MAINTAINER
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
            "conclusion": "success",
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
        event = {"repository": {"full_name": SLUG, "default_branch": "main"}, **event}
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
                "GITHUB_REF_NAME": branch or "",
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
            "html_url": f"{self.url}/{SLUG}/pull/{pull.number}",
            "merge_commit_sha": pull.merged_as,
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
                if pull.open
                and query.get("head") in (None, f"{pull.source.partition('/')[0]}:{pull.branch}")
            ]
            return self.page(found, path, query)
        if match := re.fullmatch(r"/commits/(\w+)/pulls", route):
            merged = [pull for pull in self.pulls.values() if pull.merged_as == match[1]]
            return self.page([self.describe(pull) for pull in merged], path, query)
        if route == "/actions/runs":
            runs = [run for run in self.runs if run["head_sha"] == query["head_sha"]]
            return Answer({"workflow_runs": runs})
        if match := re.fullmatch(r"/pulls/(\d+)", route):
            return Answer(self.describe(self.pulls[int(match[1])]))
        if match := re.fullmatch(r"/compare/(\w+)\.\.\.(\w+)", route):
            sha = self.origin.git("merge-base", *match.groups())
            return Answer({"merge_base_commit": {"sha": sha}})
        if match := re.fullmatch(r"/issues/(\d+)/events", route):
            events = [
                {"id": id, "event": "labeled" if added else "unlabeled", "label": {"name": name}}
                | {"actor": {"login": MAINTAINER}}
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
        if call.body and len(call.json.get("body", "")) > 65_536:
            return Answer({"message": "Body is too long (maximum is 65536 characters)"}, 422)
        request = f"{call.method} {route}"
        if match := re.fullmatch(r"POST /issues/(\d+)/comments", request):
            return Answer(self.say(self.pulls[int(match[1])], call.json["body"], self.bot), 201)
        if match := re.fullmatch(r"(?:PATCH|DELETE) /issues/comments/(\d+)", request):
            return self.change_comment(call, match[1])
        if match := re.fullmatch(r"POST /statuses/(\w+)", request):
            self.statuses.append({"sha": match[1], **call.json})
            return Answer({}, 201)
        if match := re.fullmatch(r"POST /actions/runs/(\d+)/rerun", request):
            self.reruns.append(int(match[1]))
            return Answer({}, 201)
        if request == "POST /pulls":
            return self._open_pull(call.json)
        return Answer({"message": "Not Found"}, 404)

    def _open_pull(self, asked):
        if not self.may_open_pulls:
            refusal = "GitHub Actions is not permitted to create or approve pull requests."
            return Answer({"message": refusal}, 403)
        number, (base, head) = len(self.pulls) + 1, (asked["base"], asked["head"])
        pull = Pull(
            number, head, self.origin.sha(base), author=self.bot, head=self.origin.sha(head)
        )
        self.pulls[number] = pull
        return Answer(self.describe(pull), 201)
