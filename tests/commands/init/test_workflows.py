"""Every workflow: those that `init` writes, those in the docs, and the project's own."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

from context_rot.ci.inputs import DEFAULTS
from context_rot.commands.init.workflow_steps import HOST_ACTION, RELEASE, REPOSITORY, ConfigNeeds
from context_rot.commands.init.workflows import EXTRAS, is_checked, workflow_files
from context_rot.core.errors import InputError
from context_rot.project.config_file import short_name
from scripts.rename import rename
from tests.support.repo import Repo

ROOT = Path(__file__).parents[3]
OWN = sorted((ROOT / ".github/workflows").glob("*.yml"))
CHECK, BASELINE = (f".github/workflows/context-rot{end}.yml" for end in ("", "-baseline"))
SUPPORT = ConfigNeeds("apps/support/context-rot.yml", ["OPENAI_API_KEY"])
NODE = [{"uses": "actions/setup-node@v6", "with": {"node-version": "22"}}, {"run": "npm ci"}]
SEARCH = ConfigNeeds("apps/search/context-rot.yml", ["A_KEY", "B_KEY"], NODE)
KINDS = {
    "plain": workflow_files([ConfigNeeds("context-rot.yml", ["OPENAI_API_KEY"])], extras=EXTRAS),
    "monorepo": workflow_files([SUPPORT, SEARCH], extras=EXTRAS),
    "odd": workflow_files([ConfigNeeds("it's #1: ü.yml", local_model=True)], default_branch="1.0"),
}
RELEASED = {path.stem: path.read_text() for path in (ROOT / "tests/release/workflows").iterdir()}


def load(text):
    return YAML(typ="safe").load(text)


def blocks(page):
    return re.findall(r"(?ms)^```yaml\n(.*?)^```", (ROOT / page).read_text())


def workflows_in(page):
    return [block for block in blocks(page) if "\njobs:" in block]


def steps(text):
    return [step for job in load(text)["jobs"].values() for step in job.get("steps", ())]


def lint(tool, *arguments):
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    if not (found := shutil.which(tool, path=search)):
        pytest.skip(f"{tool} is not installed")
    done = subprocess.run([found, *map(str, arguments)], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    """Each workflow that a team may end up with, in a repository with no settings of ours."""
    texts = {text for files in KINDS.values() for text in files.values()}
    texts |= {*workflows_in("README.md"), *workflows_in("docs/ci.md")}
    folder = Repo(tmp_path_factory.mktemp("workflows"))
    folder.write({f".github/workflows/{i}.yml": text for i, text in enumerate(sorted(texts))})
    return list(folder.path.rglob("*.yml"))


def test_actionlint_passes(theirs, tmp_path):
    for name, text in RELEASED.items():
        extended = workflow_files([SUPPORT, SEARCH, ConfigNeeds("a.yml")], existing={name: text})
        (tmp_path / f"{name}.yml").write_text(extended[name])
    lint(
        "actionlint", "-config-file", ".github/actionlint.yaml", *OWN, *theirs, *tmp_path.iterdir()
    )


def test_zizmor_finds_nothing_in_a_teams_workflows_under_its_default_policy(theirs):
    lint("zizmor", "--offline", "--strict-collection", "--no-config", *theirs)


def test_zizmor_finds_nothing_in_the_projects_own():
    options = ("--offline", "--strict-collection", "--config", ".github/zizmor.yml")
    lint("zizmor", *options, "action.yml", "host/action.yml", *OWN)


def test_the_published_schemas_pass(theirs, tmp_path):
    included = [block for block in blocks("docs/ci.md") if block.startswith("include:")]
    Repo(tmp_path).write({f"{i}.yml": block for i, block in enumerate(included)})
    for schema, files in {
        "github-workflows": [*OWN, *theirs],
        "github-actions": ["action.yml", "host/action.yml"],
        "gitlab-ci": tmp_path.iterdir(),
    }.items():
        lint("check-jsonschema", "--builtin-schema", f"vendor.{schema}", *files)


def test_the_readmes_workflow_is_short_and_leaves_the_cache_and_the_report_to_the_action():
    [text] = workflows_in("README.md")
    assert len(text.splitlines()) <= 20
    assert {"pull_request", "merge_group", "push"} <= set(load(text)["on"])
    assert "labeled" in load(text)["on"]["pull_request"]["types"]
    action = steps(text)[-1]
    assert (action["uses"], set(action["with"])) == (HOST_ACTION, {"mode"})


def test_steps_use_only_inputs_that_the_action_has(theirs):
    ours = [
        s for file in (*OWN, *theirs) for s in steps(file) if "context-rot" in s.get("uses", "")
    ]
    assert {name for step in ours for name in step["with"]} == set(DEFAULTS) - {"github-token"}


def test_no_workflow_needs_the_event_that_public_repositories_block(theirs):
    assert [file for file in (*OWN, *theirs) if "pull_request_target" in load(file)["on"]] == []


def test_a_config_that_is_added_later_gives_the_same_workflows_and_one_check():
    first = workflow_files([SUPPORT], extras=EXTRAS)
    assert workflow_files([SEARCH, SUPPORT], existing=first) == KINDS["monorepo"]
    assert workflow_files([SEARCH], existing=KINDS["monorepo"]) == KINDS["monorepo"]
    [job] = load(KINDS["monorepo"][CHECK])["jobs"].values()
    assert (job["name"], "strategy" in job) == ("context-rot", False)
    assert [step.get("if") for step in job["steps"][2:]] == ["${{ !cancelled() }}"] * 3


def test_a_teams_own_workflow_keeps_its_text_and_lends_its_settings():
    own = """# Ours.
on: [pull_request]
jobs:
    rot:
        steps:
        -   uses: actions/checkout@v7
        -   uses: context-rot/context-rot@v1
            with: {advisory: true}
        -   run: |
                echo one

                # two
    # The next job.
    lint:
        steps: [{run: make}]"""
    path = ".github/workflows/ci.yaml"
    files = workflow_files([SEARCH], existing={path: own})
    assert list(files) == [path, BASELINE]
    before, _, after = own.partition("    # The next job.")
    assert files[path].startswith(before)
    assert files[path].endswith(f"# The next job.{after}\n")
    added = load(files[path])["jobs"]["rot"]["steps"][-1]
    assert added["with"] == {"config": SEARCH.path, "advisory": True}


@pytest.mark.parametrize("name", RELEASED)
def test_a_config_is_added_to_the_workflows_of_the_first_release(name):
    new = ConfigNeeds("new/context-rot.yml")
    text = workflow_files([new], existing={name: RELEASED[name]})[name]
    assert text.startswith(RELEASED[name])
    assert steps(text)[-1]["with"]["config"] == new.path
    assert ("job-index == 0" in steps(text)[-1]["if"]) == (name == "matrix")


OWN_JOB = f"on: pull_request\njobs:\n  a:\n    steps:\n      - uses: {HOST_ACTION}\n"


@pytest.mark.parametrize(
    "text",
    [
        workflows_in("docs/ci.md")[0],
        f"on: pull_request\njobs: {{a: {{steps: [{{uses: {HOST_ACTION}}}]}}}}",
        f"{OWN_JOB}      - with: {{\n      a: b }}\n",
    ],
)
def test_a_workflow_that_cannot_be_added_to_is_left_and_said_to_lack_the_config(text):
    files = workflow_files([SEARCH], existing={CHECK: text})
    assert (files[CHECK], is_checked(SEARCH.path, files)) == (text, False)
    assert is_checked("context-rot.yml", files)


def test_a_workflow_that_never_sees_a_pull_request_is_not_taken_for_the_check():
    nightly = OWN_JOB.replace("pull_request", "workflow_dispatch")
    assert list(workflow_files([SEARCH], existing={"a.yml": nightly})) == [CHECK, BASELINE]


def test_the_service_is_called_as_it_is_declared():
    service = load(ROOT / ".github/workflows/service.yml")
    [call] = load(workflows_in("docs/ci.md")[0])["jobs"].values()
    declared = service["on"]["workflow_call"]
    assert call["uses"] == f"{REPOSITORY}/.github/workflows/service.yml@{RELEASE}"
    assert set(call["with"]) <= set(declared["inputs"])
    assert set(call["secrets"]) <= set(declared["secrets"])
    assert call["permissions"] == service["jobs"]["check"]["permissions"]
    for job in ("replay", "check"):
        box, host = (s for s in service["jobs"][job]["steps"] if s.get("uses", "").startswith("./"))
        assert set(box["env"]) == set(declared["secrets"])
        assert (host["with"], host["env"]) == (box["with"], box["env"])


def test_odd_names_reach_the_workflow_as_they_are():
    files = KINDS["odd"]
    assert load(files[BASELINE])["on"]["push"]["branches"] == ["1.0"]
    assert steps(files[CHECK])[-1]["with"]["config"] == "it's #1: ü.yml"


def test_no_two_configs_share_a_cache_an_artifact_or_a_branch():
    folders = ["", "a/b/", "a-b/", "A/b/", "context/rot/", "日本/", "中国/", "a/"]
    paths = [f"{folder}context-rot.yml" for folder in folders] + ["a.yml", "a.yaml", "a"]
    names = set(map(short_name, paths))
    assert len(names) == len(paths)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9-]*", name) for name in names)


@pytest.mark.parametrize(
    "wrong", [{"path": "${{ x }}.yml"}, {"keys": ["sk-123 }}"]}, {"install": [{"run": "${{ x }}"}]}]
)
def test_what_no_workflow_can_hold_is_refused(wrong):
    with pytest.raises(InputError):
        ConfigNeeds(**{"path": "context-rot.yml"} | wrong)


def test_the_workflows_for_forks_run_nothing_of_the_fork():
    relay, review = (
        KINDS["monorepo"][f".github/workflows/context-rot-{name}.yml"]
        for name in ("forks", "review")
    )
    used = {step.get("uses", "run").partition("@")[0] for step in steps(relay) + steps(review)}
    assert used == {"actions/download-artifact", "actions/checkout", f"{REPOSITORY}/host"}
    assert ("secrets." in relay, "checkout" in relay, "ref:" in review) == (False, False, False)


def test_one_command_renames_the_action_and_its_image(tmp_path):
    names = Repo(ROOT).git("grep", "-lF", REPOSITORY).splitlines()
    copy = Repo.init(tmp_path)
    copy.commit({name: (ROOT / name).read_bytes() for name in names})
    assert sorted(rename(tmp_path, "Acme/rot")) == names
    assert [name for name in names if REPOSITORY in (tmp_path / name).read_text()] == []
    assert "ghcr.io/acme/rot:v1" in (tmp_path / "gitlab/context-rot.yml").read_text()
    assert "Acme/rot/host@v1" in (tmp_path / "README.md").read_text()


def test_the_lock_file_meets_the_dependencies():
    pins = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "requirements.lock").read_text()))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for line in project["project"]["dependencies"] + project["build-system"]["requires"]:
        wanted = Requirement(line)
        assert wanted.specifier.contains(pins[canonicalize_name(wanted.name)])


@pytest.fixture
def shell(tmp_path):
    """Runs a workflow's step as the runner does, with programs that only take notes."""
    for name in ("gh", "docker", "sudo", "jq"):
        program = tmp_path / "bin" / name
        program.parent.mkdir(exist_ok=True)
        program.write_text(f'#!/bin/sh\necho {name} "$@" >> {tmp_path}/notes\n')
        program.chmod(0o755)

    def run(workflow, name, folder, **env):
        [script] = (step["run"] for step in steps(workflow) if step.get("name") == name)
        (log := tmp_path / "notes").write_text("")
        env |= {"PATH": f"{program.parent}:{os.environ['PATH']}", "GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(
            ["bash", "-ec", script], cwd=folder, env=env, check=True, capture_output=True
        )
        return log.read_text().splitlines()

    return run


@pytest.mark.parametrize(
    ("downloaded", "joined"),
    [
        ([], []),
        (["ab/one"], ["ab/one"]),
        (["x-shard-1/ab/one", "x-shard-2/ab/two", "x-shard-2/.own"], [".own", "ab/one", "ab/two"]),
    ],
)
def test_the_service_joins_however_many_shards_came_back(shell, tmp_path, downloaded, joined):
    Repo(tmp_path).write({f"context-rot-shards/{path}": "" for path in downloaded})
    service = ROOT / ".github/workflows/service.yml"
    shell(service, "Join the caches", tmp_path, NAME="x", RUNNER_TEMP=str(tmp_path))
    cache = tmp_path / "context-rot"
    assert (
        sorted(p.relative_to(cache).as_posix() for p in cache.rglob("*") if p.is_file()) == joined
    )


@pytest.mark.skipif(sys.platform != "linux", reason="the step uses GNU sed, as its runner does")
def test_a_release_moves_the_tag_to_a_commit_that_pulls_the_image(shell, tmp_path):
    origin, release = Repo.init(tmp_path / "origin"), ROOT / ".github/workflows/release.yml"
    building = re.sub(r"(?m)^  image: .*", "  image: Dockerfile", (ROOT / "action.yml").read_text())
    main = origin.commit({"action.yml": building, "pyproject.toml": 'version = "1.1.0"\n'})
    for version in ("1.0.0", "1.1.0"):
        checkout = origin.clone(tmp_path / version, "main").path
        env = {"VERSION": version, "PINNED": f"image@sha256:{version}"}
        shell(release, "Tag a commit that pulls the image", checkout, **env)
    assert (
        load(origin.git("show", "v1:action.yml"))["runs"]["image"] == "docker://image@sha256:1.1.0"
    )
    assert (origin.sha("main"), origin.sha("v1")) == (main, origin.sha("v1.1.0"))
    with pytest.raises(subprocess.CalledProcessError) as refused:
        shell(release, "Read the version", checkout, GITHUB_OUTPUT=os.devnull)
    assert b"already released" in refused.value.stdout


def test_a_release_builds_and_starts_the_image_for_both_architectures(shell, tmp_path):
    env = {"VERSION": "1.2.3", "GITHUB_REPOSITORY": "Acme/rot", "GITHUB_OUTPUT": os.devnull}
    calls = shell(ROOT / ".github/workflows/release.yml", "Publish the image", tmp_path, **env)
    platforms = re.findall(r"docker (buildx build|run) .*--platform (\S+)", "\n".join(calls))
    both = ["linux/amd64", "linux/arm64"]
    assert platforms == [("buildx build", ",".join(both)), *(("run", one) for one in both)]
