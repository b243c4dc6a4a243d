"""Build the image with buildah, and start it as GitHub's runner does. Needs root.

It runs against a stand-in for GitHub and a simulated model, both on loopback.
"""

import argparse
import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.github import GitHub
from tests.support.host import SLUG
from tests.support.project import PROMPT, Project
from tests.support.simulated import SimulatedModel

ROOT = Path(__file__).parents[1]
IMAGE = "localhost/context-rot"
RUNNER = 1001
BASELINE = ".context-rot/baseline.json"

# Needs no container engine, and leaves loopback within reach.
os.environ.setdefault("BUILDAH_ISOLATION", "chroot")


def buildah(*args):
    done = subprocess.run(["buildah", *map(str, args)], check=True, stdout=subprocess.PIPE)
    return done.stdout.decode().strip()


@contextmanager
def container_of(image):
    container = buildah("from", "--pull-never", image)
    try:
        yield container
    finally:
        buildah("rm", container)


def build(base_tar, vocabulary):
    options = ["--layers", "--tag", IMAGE]
    if base_tar:
        with container_of("scratch") as base:
            buildah("add", base, base_tar, "/")
            buildah("config", "--env", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", base)
            buildah("commit", "--quiet", "--timestamp", 0, base, f"{IMAGE}-base")
        options += ["--build-arg", f"BASE={IMAGE}-base"]
    if vocabulary:
        options += ["--volume", f"{vocabulary.resolve()}:/mnt/tiktoken:ro"]
    if bundle := os.environ.get("PIP_CERT"):
        options += ["--volume", f"{bundle}:/mnt/ca.pem:ro", "--build-arg", "PIP_CERT=/mnt/ca.pem"]
    subprocess.run(["buildah", "build", *options, ROOT], check=True)


def start(github, job, mode="check"):
    """With the runner's mounts, and its paths translated as the runner translates them."""
    job.checkout.git("remote", "set-url", "origin", f"{github.url}/{SLUG}")
    (home := job.folder / "home").mkdir()
    (temp := job.folder / "temp").mkdir()
    mounts = {
        job.workspace: "/github/workspace",
        home: "/github/home",
        temp: "/github/runner_temp",
        job.folder: "/github/file_commands",
    }
    inputs = {"INPUT_MODE": mode, "INPUT_CACHE-DIR": f"{temp}/context-rot"}
    inputs |= {"HOME": str(home), "RUNNER_TEMP": str(temp)}
    options = ["--workingdir", "/github/workspace"]
    for outside, inside in mounts.items():
        options += ["--volume", f"{outside}:{inside}"]
    for name, value in (job.env | inputs).items():
        for outside, inside in mounts.items():
            value = value.replace(str(outside), inside)
        options += ["--env", f"{name}={value}"]
    subprocess.run(["chown", "-R", f"{RUNNER}:{RUNNER}", job.folder], check=True)
    entry = json.loads(buildah("inspect", "--type=image", IMAGE))["OCIv1"]["config"]["Entrypoint"]
    with container_of(IMAGE) as container:
        code = subprocess.run(["buildah", "run", *options, container, "--", *entry]).returncode
    written = (*job.workspace.rglob("*"), *temp.rglob("*"))
    assert not [path for path in written if path.lstat().st_uid != RUNNER], "root owns files"
    return code, job.outputs["verdict"]


def try_out(folder):
    with SimulatedModel() as model, GitHub(folder) as github:
        # With no network, this tokenizer loads only if the image holds its vocabulary.
        Project(github.origin.path, model.base_url, tokenizer="o200k_base")
        github.push_main()
        job = github.job("push", {}, depth=1)
        assert start(github, job, "baseline") == (0, "pass")
        github.push_main({BASELINE: (job.workspace / BASELINE).read_text()})

        pull = github.open({"prompt.md": f"{PROMPT}[reach=700]\n"})
        assert start(github, github.pull_request(pull, "opened", depth=1)) == (1, "regressed")
        [posted] = pull.comments
        assert "❌" in posted["body"]

        github.push(pull, {"prompt.md": f"{PROMPT}Be kind.\n"})
        assert start(github, github.pull_request(pull, depth=1)) == (0, "pass")
        assert pull.comments == [posted]
        assert "✅" in posted["body"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base-tar", type=Path, help="a Debian file system to build on")
    parser.add_argument("--vocabulary", type=Path, help="a tiktoken cache that holds o200k_base")
    arguments = parser.parse_args()
    build(arguments.base_tar, arguments.vocabulary)
    with tempfile.TemporaryDirectory() as folder:
        try_out(folder)
    print("The image blocked a regression, commented, and edited that comment after the fix.")


if __name__ == "__main__":
    main()
