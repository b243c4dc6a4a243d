"""Real git repositories, made quickly and apart from the user's own settings."""

import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.server import Answer

_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def init(cls, path):
        repo = cls(path)
        repo.path.mkdir(parents=True, exist_ok=True)
        repo.git("init", "--quiet", "--template=", "--initial-branch=main")
        with open(repo.path / ".git" / "config", "a") as config:
            # As GitHub and GitLab do.
            config.write("[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n")
            config.write("[http]\nreceivepack = true\n")
        return repo

    def git(self, *args):
        command = ["git", "-C", str(self.path), *args]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | _SETTINGS)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def sha(self, revision="HEAD"):
        return self.git("rev-parse", revision)

    def write(self, files):
        """Text or bytes make a file, a `Path` makes a link to it, and `None` deletes."""
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)
            if isinstance(content, Path):
                file.symlink_to(content)
            elif content is not None:
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="Change"):
        """Commits `files`, even ignored ones, and whatever else has changed."""
        self.write(files or {})
        self.git("add", "--all", *(["--force"] if files else []))
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.sha()

    def merge(self, branch, into, as_branch):
        """Leaves a merge commit on `as_branch`, as a host's trial merge does."""
        self.git("switch", "--quiet", "--force-create", as_branch, into)
        self.git("merge", "--quiet", "--no-ff", "--no-edit", branch)
        return self.sha()

    def clone(self, path, branch, *options, depth=1):
        """Shallow, as in a CI job."""
        shape = (f"--depth={depth}", f"--branch={branch}", *options)
        self.git("clone", "--quiet", "--template=", *shape, self.path.as_uri(), str(path))
        return Repo(path)

    def serve(self, call, prefix):
        """Answers one request of git's HTTP protocol for the repository at `prefix`."""
        url = urlsplit(call.path)
        request = {
            "GIT_PROJECT_ROOT": str(self.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": "/.git" + url.path.removeprefix(prefix).removeprefix(".git"),
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": call.method,
            "CONTENT_TYPE": call.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": call.headers.get("content-encoding", ""),
            "GIT_PROTOCOL": call.headers.get("git-protocol", ""),
        }
        env = os.environ | _SETTINGS | request
        done = subprocess.run(
            ["git", "http-backend"], input=call.body, capture_output=True, env=env
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Answer(body, int(headers.pop("Status", "200")[:3]), headers)
