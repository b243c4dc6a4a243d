"""What the stand-ins for GitHub and GitLab share: a real repository, pull requests and paging."""

import base64
import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.support.repo import Repo
from tests.support.server import Answer, Server

SLUG = "acme/bot"
MAINTAINER = "maintainer"
ACCEPT = "context-rot: accept"


@dataclass
class Pull:
    number: int
    branch: str
    base: str  # the target's tip when it was opened, which a host's events go on giving
    source: str = SLUG
    author: str = "author"
    head: str = ""
    labels: list = field(default_factory=list)
    labellings: list = field(default_factory=list)  # (id, name, added)
    comments: list = field(default_factory=list)  # {"id", "author", "body"}
    open: bool = True
    target: str = "main"
    merged_as: str = ""


@dataclass
class Job:
    """A job that is ready to start: its checkout and its variables."""

    checkout: Repo
    env: dict
    folder: Path

    @property
    def workspace(self):
        return self.checkout.path

    @property
    def summary(self):
        return (self.folder / "summary").read_text()

    @property
    def outputs(self):
        text = (self.folder / "output").read_text()
        pairs = re.findall(r"(?m)^([\w-]+)(?:=(.*)|<<(\w+)\n((?s:.*?))\n\3)$", text)
        return {name: short or long for name, short, _, long in pairs}


class Host:
    """`with Host(folder) as host:` serves the API and git on loopback."""

    bot = ""
    git_login = ""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.origin = Repo.init(self.folder / "origin")
        self.pulls = {}
        self.read_only = False
        self.faults = []  # (method, end of the path, answer or function), each served once
        self.ids = itertools.count(1000)
        self.server = Server(self._respond)
        self.url = self.server.url

    def __enter__(self):
        self.server.__enter__()
        return self

    def __exit__(self, *exc):
        self.server.__exit__(*exc)

    def push_main(self, files=None):
        if (self.origin.path / ".git/refs/heads/main").exists():
            self.origin.git("switch", "--quiet", "main")
        return self.origin.commit(files)

    def open(self, files, **about):
        number = len(self.pulls) + 1
        pull = self.pulls[number] = Pull(
            number, f"topic-{number}", self.origin.sha("main"), **about
        )
        self.origin.git("switch", "--quiet", "--create", pull.branch, "main")
        pull.head = self.origin.commit(files)
        return pull

    def push(self, pull, files):
        self.origin.git("switch", "--quiet", pull.branch)
        pull.head = self.origin.commit(files)

    def merge(self, pull):
        pull.merged_as = self.origin.merge(pull.branch, "main", "main")
        pull.open = False

    def label(self, pull, name=ACCEPT):
        pull.labels.append(name)
        pull.labellings.append((next(self.ids), name, True))

    def unlabel(self, pull, name=ACCEPT):
        pull.labels.remove(name)
        pull.labellings.append((next(self.ids), name, False))

    def say(self, pull, body, author="reviewer"):
        pull.comments.append({"id": next(self.ids), "author": author, "body": body})
        return pull.comments[-1]

    def own_comments(self, pull):
        return [comment["body"] for comment in pull.comments if comment["author"] == self.bot]

    def comment(self, pull):
        [only] = self.own_comments(pull)
        return only

    def new_job(self, branch, *clone_options, depth=1):
        run = next(self.ids)
        folder = self.folder / f"job-{run}"
        folder.mkdir()
        if not branch:
            (folder / "workspace").mkdir()
            return run, Job(Repo(folder / "workspace"), {}, folder)
        checkout = self.origin.clone(folder / "workspace", branch, *clone_options, depth=depth)
        return run, Job(checkout, {}, folder)

    def _respond(self, call):
        url = urlsplit(call.path)
        for fault in self.faults:
            method, ending, answer = fault
            if call.method == method and url.path.endswith(ending):
                self.faults.remove(fault)
                if callable(answer):
                    return answer(lambda: self.api(call, url.path, dict(parse_qsl(url.query))))
                return answer
        if url.path.startswith(f"/{SLUG}"):
            login = base64.b64encode(self.git_login.encode()).decode()
            if call.headers.get("authorization") != f"Basic {login}":
                return Answer("", 401, {"WWW-Authenticate": 'Basic realm="git"'})
            if self.read_only and "git-receive-pack" in call.path:
                return Answer("", 403)
            return self.origin.serve(call, f"/{SLUG}")
        return self.api(call, url.path, dict(parse_qsl(url.query)))

    def api(self, call, path, query):
        raise NotImplementedError

    def page(self, items, path, query):
        size, number = min(int(query.get("per_page", 20)), 100), int(query.get("page", 1))
        link = f'<{self.url}{path}?per_page={size}&page={number + 1}>; rel="next"'
        more = {"Link": link} if number * size < len(items) else {}
        return Answer(items[(number - 1) * size : number * size], headers=more)

    def change_comment(self, call, comment_id):
        for pull in self.pulls.values():
            for comment in pull.comments:
                if comment["id"] == int(comment_id):
                    if call.method == "DELETE":
                        pull.comments.remove(comment)
                        return Answer(b"", 204)
                    comment["body"] = call.json["body"]
                    return Answer({"id": comment["id"]})
        return Answer({"message": "Not Found"}, 404)
