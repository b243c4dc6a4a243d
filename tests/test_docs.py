"""What the docs show must load, and what they link to must exist."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import context_rot
from context_rot.config.golden import GoldenReader
from context_rot.config.load import load_config
from context_rot.config.schemas import CONFIG_SCHEMA, FIXTURE_SCHEMA
from context_rot.files.tree import MemoryTree
from context_rot.files.yamlfile import parse_yaml
from scripts import reference

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")])
BLOCKS = [
    pytest.param(block, id=f"{page.name}-{number}")
    for page in PAGES
    for number, block in enumerate(
        re.findall(r"^```ya?ml\n(.*?)^```", page.read_text(), re.M | re.S)
    )
]
REQUIRED = {
    "model": "model: {provider: openai, name: m}\n",
    "suites": "suites: {s: {prompt: p.md, sessions: logs}}\n",
}


@pytest.mark.parametrize("block", BLOCKS)
def test_every_config_and_fixture_in_the_docs_loads(block):
    keys = set(parse_yaml(block, "block").data)
    if keys <= set(CONFIG_SCHEMA["properties"]):
        whole = block + "".join(text for key, text in REQUIRED.items() if key not in keys)
        assert load_config(MemoryTree({"c.yml": whole}), "c.yml").suites
    elif keys <= set(FIXTURE_SCHEMA["properties"]):
        assert GoldenReader(MemoryTree({"f.yml": block}), "").read("f.yml")[0].messages
    else:
        # Workflows and pipelines are linted by tests/scaffold.
        assert keys & {"jobs", "include", "context-rot"}


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_reference_pages_and_schemas_are_current():
    assert [name for name, text in reference.files() if (ROOT / name).read_text() != text] == []


def test_the_demonstration_is_the_sample_that_init_writes():
    sample, demo = ROOT / "src/context_rot/scaffold/example", ROOT / "examples/demo"
    for file in (path for path in sample.rglob("*") if path.is_file()):
        assert (demo / file.relative_to(sample)).read_bytes() == file.read_bytes()


@pytest.mark.real_model
def test_the_demonstrations_baseline_answers_every_request_of_its_setup(tmp_path):
    pytest.importorskip("transformers")
    shutil.copytree(ROOT / "examples/demo", tmp_path, dirs_exist_ok=True)
    try:
        planned = context_rot.plan(tmp_path / "context-rot.yml")
    except context_rot.MeasureError as error:
        pytest.skip(f"the model's tokenizer cannot be had: {error}")
    assert (planned.next_command, planned.next_run.requests) == ("check", 0)
    subprocess.run(["git", "apply", "shorter-history.patch"], cwd=tmp_path, check=True)
    assert context_rot.plan(tmp_path / "context-rot.yml").next_run.requests > 0
