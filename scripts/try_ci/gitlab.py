"""The story on GitLab, under `gitlab-ci-local`."""

import json
import os
import shutil
import sys
from pathlib import Path

from scripts.try_ci.team import APP_CONFIG, KEY, UPGRADE, prompt

_PROJECT = f"""
include:
  - local: template.yml
    inputs: {{stage: build}}
  - local: template.yml
    inputs: {{stage: build, name: agent, config: {APP_CONFIG}, image: "node:22"}}
stages: [build, deploy]
default:
  before_script: [this-program-is-only-in-the-projects-image]
tests:
  stage: build
  script: [make test]
"""


def pipeline(team, job, *arguments, installed=True, key=KEY):
    """`installed` says whether context-rot is on the PATH, as it is in its own image."""
    variables = {name: value for name, value in job.env.items() if name != "CI_PROJECT_DIR"}
    variables = {"CI_COMMIT_BRANCH": "", **variables, **key}
    variables["CONTEXT_ROT_SOURCE"] = team.source.as_uri()
    path = [p for p in os.environ["PATH"].split(os.pathsep) if not Path(p, "context-rot").exists()]
    if installed:
        program = job.folder / "bin/context-rot"
        program.parent.mkdir(exist_ok=True)
        start = f'PYTHONPATH={team.source}/src exec {sys.executable} -m context_rot "$@"'
        program.write_text(f"#!/bin/sh\n{start}\n")
        program.chmod(0o755)
        path.insert(0, str(program.parent))
    shared, own = team.host.folder / "cache", job.workspace / ".gitlab-ci-local/cache"
    shared.mkdir(exist_ok=True)
    own.parent.mkdir(exist_ok=True)
    if not own.exists():
        own.symlink_to(shared)
    job.checkout.git("update-ref", "refs/remotes/origin/HEAD", "HEAD")
    command = [
        *(shutil.which("gitlab-ci-local"), *arguments, "--home", job.folder, "--no-color"),
        *("--force-shell-executor", "--shell-isolation"),
        f"--ignore-predefined-vars={','.join(variables)}",
        *(f"--variable={name}={value}" for name, value in variables.items()),
    ]
    return team.run(job, command, PATH=os.pathsep.join(path))


def stages(team, job):
    """The stage of each of our jobs that the pipeline's rules let in."""
    team.expect("the pipeline is valid", pipeline(team, job, "--list-json"))
    jobs = json.JSONDecoder().raw_decode(team.log[team.log.index("[\n") :])[0]
    return {j["name"]: j["stage"] for j in jobs if j["when"] != "never" and j["name"] != "tests"}


def template(team):
    host, expect = team.host, team.expect

    def check(pull, name="context-rot", **how):
        return pipeline(team, host.branch_pipeline(pull.branch), name, **how)

    def record():
        job = host.branch_pipeline()
        passed = pipeline(team, job, "context-rot:baseline")
        kept = job.workspace.glob(".gitlab-ci-local/artifacts/*/.context-rot/baseline.json")
        return "".join(file.read_text() for file in kept) if passed else ""

    adoption = host.open({})
    team.configs()
    text = (team.source / "gitlab/context-rot.yml").read_text()
    host.push(adoption, {"template.yml": text, ".gitlab-ci.yml": _PROJECT})
    found = stages(team, host.branch_pipeline(adoption.branch))
    expect("a branch pipeline has the checks", found == {"context-rot": "build", "agent": "build"})
    found = stages(team, host.pipeline(adoption))
    expect("they start no merge request pipeline", list(found.values()) == [".post"] * 2)
    expect("adoption with no baseline", check(adoption), "adds the" in team.said(adoption))

    host.merge(adoption)
    expect("the default branch's job records a baseline", record())

    unrelated = host.open({"README.md": "A furniture shop."})
    passed = check(unrelated)
    expect("an unrelated merge request is quiet", passed, not team.calls, not unrelated.comments)

    pull = host.open(prompt("[reach=700]"))
    expect("a regression blocks", not check(pull), "❌ Regressed" in team.said(pull))

    host.label(pull)
    passed = pipeline(team, host.pipeline(pull), "context-rot:merge-request")
    expect("the label accepts it", passed, not team.calls, "by `maintainer`" in team.said(pull))

    host.merge(pull)
    expect("the merge is recorded", "reach=700" in record())

    following = host.open(prompt("[reach=700] Be brief."))
    expect("the next one pays for one side", check(following), team.asked_head_only)

    upgrade = host.open(UPGRADE)
    blocked = not check(upgrade, "agent", installed=False, key={})
    expect(
        "an upgrade that loses facts blocks, in another image", blocked, "❌" in team.said(upgrade)
    )
