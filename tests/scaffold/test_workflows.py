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
from context_rot.core.errors import InputError
from context_rot.scaffold.workflows import EXTRAS, RELEASE, REPOSITORY, workflow_files
from tests.support.repo import Repo

ROOT = Path(__file__).parents[2]
OWN = sorted((ROOT / ".github/workflows").glob("*.yml"))
CHECK, BASELINE = (f".github/workflows/context-rot{end}.yml" for end in ("", "-baseline"))
KEY = {"keys": ["OPENAI_API_KEY"], "extras": EXTRAS}
KINDS = {
    "plain": workflow_files("context-rot.yml", **KEY),
    "local": workflow_files("context-rot.yml", local_model=True, requirements="requirements.txt"),
    "monorepo": workflow_files(
        "apps/support/context-rot.yml", more_configs=["apps/search/context-rot.yml"], **KEY
    ),
    "keyless": workflow_files("it's #1: ü.yml", default_branch="1.0"),
    "two keys": workflow_files("a.yml", keys=["A_KEY", "B_KEY"]),
    "hooks": workflow_files("a.yml", in_container=False, requirements=".", **KEY),
    "both": workflow_files("a.yml", more_configs=["a.yaml", "日本.yml"], local_model=True, **KEY),
}


def load(text):
    return YAML(typ="safe").load(text)


def blocks(page):
    return re.findall(r"(?ms)^```yaml\n(.*?)^```", (ROOT / "docs" / page).read_text())


def steps(text):
    return [step for job in load(text)["jobs"].values() for step in job.get("steps", ())]


def lint(tool, *arguments):
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    if not (found := shutil.which(tool, path=search)):
        pytest.skip(f"{tool} is not installed")
    done = subprocess.run([found, *map(str, arguments)], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    texts = {text for files in KINDS.values() for text in files.values()}
    texts |= {block.partition("\n")[2] for block in blocks("workflows.md")}
    folder = Repo(tmp_path_factory.mktemp("workflows"))
    folder.write({f".github/workflows/{i}.yml": text for i, text in enumerate(sorted(texts))})
    return [*OWN, *folder.path.rglob("*.yml")]


def test_actionlint_passes(everything):
    lint("actionlint", "-config-file", ".github/actionlint.yaml", *everything)


def test_zizmor_passes(everything):
    options = ("--offline", "--strict-collection", "--config", ".github/zizmor.yml")
    lint("zizmor", *options, "action.yml", *everything)


def test_the_published_schemas_pass(everything, tmp_path):
    Repo(tmp_path).write({f"{i}.yml": block for i, block in enumerate(blocks("gitlab.md"))})
    for schema, files in {
        "github-workflows": everything,
        "github-actions": ["action.yml"],
        "gitlab-ci": ["gitlab/context-rot.yml", *tmp_path.iterdir()],
    }.items():
        lint("check-jsonschema", "--builtin-schema", f"vendor.{schema}", *files)


def test_the_docs_show_what_init_writes():
    shown = [*KINDS["plain"].items(), *((CHECK, KINDS[k][CHECK]) for k in ("monorepo", "local"))]
    assert blocks("workflows.md")[:-1] == [f"# {path}\n{text}" for path, text in shown]


def test_steps_use_only_inputs_and_outputs_that_the_action_has(everything):
    outputs = load(ROOT / "action.yml")["outputs"]
    given, taken = set(), set()
    for file in everything:
        taken |= set(
            re.findall(r"steps\.(?:context-rot|check)\.outputs\.([\w-]+)", file.read_text())
        )
        for step in steps(file):
            if "context-rot" in step.get("uses", ""):
                given |= set(step["with"])
            variables = (name for name in step.get("env", ()) if name.startswith("INPUT_"))
            given |= {name[6:].lower().replace("_", "-") for name in variables}
    assert (given, taken) == (set(DEFAULTS), set(outputs))


def test_the_service_is_called_as_it_is_declared():
    service = load(ROOT / ".github/workflows/service.yml")
    [call] = load(blocks("workflows.md")[-1])["jobs"].values()
    declared = service["on"]["workflow_call"]
    assert call["uses"] == f"{REPOSITORY}/.github/workflows/service.yml@{RELEASE}"
    assert set(call["with"]) <= set(declared["inputs"])
    assert set(call["secrets"]) <= set(declared["secrets"])
    assert call["permissions"] == service["jobs"]["check"]["permissions"]
    for job in ("replay", "check"):
        [step] = (s for s in service["jobs"][job]["steps"] if s.get("uses", "").startswith("./"))
        assert set(step["env"]) == set(declared["secrets"])


def test_odd_names_reach_the_workflow_as_they_are():
    files = KINDS["keyless"]
    assert load(files[BASELINE])["on"]["push"]["branches"] == ["1.0"]
    assert "it's #1: ü.yml" in [step.get("with", {}).get("config") for step in steps(files[CHECK])]
    matrix = load(KINDS["both"][CHECK])["jobs"]["check"]["strategy"]["matrix"]["include"]
    assert len({entry["name"] for entry in matrix if entry["name"]}) == 3


@pytest.mark.parametrize(
    "wrong", [{"config": "${{ x }}.yml"}, {"keys": ["sk-123 }}"]}, {"extras": ["fork"]}]
)
def test_what_no_workflow_can_hold_is_refused(wrong):
    with pytest.raises(InputError):
        workflow_files(**{"config": "context-rot.yml"} | wrong)


def test_the_fork_workflow_runs_nothing_of_the_fork_and_holds_no_key():
    text = KINDS["plain"][".github/workflows/context-rot-forks.yml"]
    used = [step["uses"].partition("@")[0] for step in steps(text)]
    assert (used, "secrets." in text) == (["actions/download-artifact", REPOSITORY], False)


def test_the_lock_file_meets_the_dependencies():
    pins = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "requirements.lock").read_text()))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for line in project["project"]["dependencies"] + project["build-system"]["requires"]:
        wanted = Requirement(line)
        assert wanted.specifier.contains(pins[canonicalize_name(wanted.name)])


@pytest.fixture
def shell(tmp_path):
    """Runs a workflow's step as the runner does, with a `gh` that only takes notes."""
    gh = tmp_path / "bin/gh"
    gh.parent.mkdir()
    gh.write_text(f'#!/bin/sh\necho "$1 $2" >> {tmp_path}/gh.log\necho "$GH_ANSWER"\n')
    gh.chmod(0o755)

    def run(workflow, name, folder, **env):
        [script] = (step["run"] for step in steps(workflow) if step.get("name") == name)
        (log := tmp_path / "gh.log").write_text("")
        env |= {"PATH": f"{gh.parent}:{os.environ['PATH']}", "GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(
            ["bash", "-ec", script], cwd=folder, env=env, check=True, capture_output=True
        )
        return log.read_text().splitlines()

    return run


def test_the_baseline_step_opens_one_pull_request_and_only_for_a_change(shell, tmp_path):
    origin, file = Repo.init(tmp_path / "origin"), ".context-rot/baseline.json"
    origin.commit({file: "old"})

    def record(text, already_open):
        checkout = origin.clone(tmp_path / text, "main")
        checkout.write({file: text, ".context-rot/report/report.md": ""})
        env = {"FILE": file, "BRANCH": "context-rot/baseline", "GH_ANSWER": already_open}
        step = "Open a pull request with the new baseline"
        return shell(KINDS["plain"][BASELINE], step, checkout.path, **env)

    assert record("old", "false") == []
    assert "pr create" in record("new", "false")
    assert "pr create" not in record("newer", "true")
    assert origin.git("show", f"context-rot/baseline:{file}") == "newer"
    assert origin.git("diff", "--name-only", "main", "context-rot/baseline") == file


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
