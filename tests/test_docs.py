"""The manual stays short, its links lead somewhere, and its examples run.

They run in a small synthetic project, at one short length, with the simulated model in place of
any other. Workflows are linted by tests/commands/init, and run by `scripts.try_ci`.
"""

import json
import re
import shlex
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from context_rot.cli import main
from context_rot.files.tree import MemoryTree
from context_rot.project.config_file import load_config
from scripts import reference
from scripts.reference import CONFIG_SCHEMA, FIXTURE_SCHEMA
from tests.support.app_project import SOURCE
from tests.support.project import PROMPT, Project
from tests.support.repo import Repo
from tests.support.simulated import SimulatedModel

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL, ROOT / "examples/README.md"]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
FILE_NAME = re.compile(r"# (\S+\.py)\n")


def blocks(language):
    """Each block in this language, by its page and number."""
    return {
        f"{page.relative_to(ROOT)}-{number}": text
        for page in PAGES
        for number, (kind, text) in enumerate(FENCE.findall(page.read_text()))
        if kind == language
    }


def command_lines():
    """The lines of shell blocks, and code in prose that is a command with its arguments."""
    lines = [line for block in blocks("sh").values() for line in block.splitlines()]
    names = "|".join(main.commands)
    for page in PAGES:
        for code in re.findall(r"`([^`]+)`", FENCE.sub("", page.read_text())):
            if re.match(rf"context-rot ({names})\b|python (-m )?(benchmarks|scripts)", code):
                lines.append(code)
            elif re.match(rf"({names}) --", code):
                lines.append(f"context-rot {code}")
    return sorted({shlex.join(shlex.split(line, comments=True)) for line in lines} - {""})


def parameters(examples):
    """An example that two pages share is run once."""
    names = {repr(example): name for name, example in examples.items()}
    return [pytest.param(examples[name], id=name) for name in names.values()]


YAML_BLOCKS = {name: YAML(typ="safe").load(text) for name, text in blocks("yaml").items()}
CONFIGS = {n: d for n, d in YAML_BLOCKS.items() if set(d) <= set(CONFIG_SCHEMA["properties"])}
FIXTURES = {n: d for n, d in YAML_BLOCKS.items() if set(d) <= set(FIXTURE_SCHEMA["properties"])}
PYTHON = blocks("python")
MODULES = {found[1]: text for text in PYTHON.values() if (found := FILE_NAME.match(text))}
PROGRAMS = {name: text for name, text in PYTHON.items() if not FILE_NAME.match(text)}
COMMANDS = [line for line in command_lines() if line.startswith("context-rot ")]

# What the examples take to be in the reader's repository.
APPLICATION = """
TOOLS += [tool("find_booking"), tool("save_memory", content={"type": "string"})]
respond = reply

def reply(user, session, text):
    return respond({"user": user, "session": session, "text": text})
"""
FILES = {
    **MODULES,
    "shop/chat.py": SOURCE + APPLICATION,
    "prompts/support.md": PROMPT,
    "prompts/compact.md": "Summarise the conversation, and keep every code.",
    "app/agent.py": f"SYSTEM_PROMPT = {PROMPT!r}\n",
    "exports/chats.csv": "Vorgang,Zeit,Frage,Antwort\n1,2031-03-04 09:00,Hallo?,Guten Tag.\n",
}


def small_project(folder, model):
    price = {"price": {"input": 1, "output": 1}, "context_window": "128k"}
    project = Project(folder, model.base_url, model=price, lengths=[400], samples=5)
    Repo(folder).write(FILES)
    return project


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The project in git, with a baseline, and the report of a change that was then undone."""
    with SimulatedModel() as model:
        project = small_project(tmp_path_factory.mktemp("reader"), model)
        project.record()
        Repo.init(project.folder).commit()
        project.prompt("Be brief.")
        project.case = project.check().suite["cases"][0]["id"]
        project.write("prompt.md", PROMPT)
        yield project


@pytest.fixture
def reader(recorded, tmp_path, monkeypatch):
    """A copy of that project, as the working folder."""
    project = Project(tmp_path / "copy", recorded.settings["model"]["base_url"])
    shutil.copytree(recorded.folder, project.folder, dirs_exist_ok=True)
    monkeypatch.chdir(project.folder)
    return project


@pytest.mark.parametrize("config", parameters(CONFIGS))
def test_every_config_runs(config, tmp_path, model):
    project = small_project(tmp_path, model)
    simulated = project.settings["model"]
    project.settings |= json.loads(json.dumps(config))
    assert load_config(MemoryTree({"c.yml": json.dumps(project.settings)}), "c.yml").suites

    project.settings["model"] |= simulated
    for suite in project.settings["suites"].values():
        if "model" in suite:
            suite["model"] |= {"base_url": model.base_url, "api_key_env": "GATEWAY_KEY"}
        suite.get("app", {}).pop("setup", None)  # it needs the network
    Repo(tmp_path).write({".venv/bin/python": Path(sys.executable)})
    project.save()
    variants = any("variants" in suite for suite in project.settings["suites"].values())
    keys = {"GATEWAY_KEY": "dummy", "TEAM_TOKEN": "dummy"}
    run = project.run("compare" if variants else "baseline", env=keys)
    assert run.code == 0, run.output


@pytest.mark.parametrize("fixture", parameters(FIXTURES))
def test_every_fixture_runs(fixture, tmp_path, model):
    project = small_project(tmp_path, model)
    project.write("logs/fixture.yml", fixture)
    project.record()
    asked = b"".join(call.body for call in model.calls).decode()
    assert [probe["id"] for probe in fixture["probes"] if probe["ask"] not in asked] == []


def test_all_other_yaml_is_for_a_ci_system():
    others = [data for name, data in YAML_BLOCKS.items() if name not in CONFIGS | FIXTURES]
    assert [data for data in others if not {"jobs", "include"} & set(data)] == []


@pytest.mark.parametrize("log", parameters(blocks("json")))
def test_every_log_is_imported(log, reader):
    reader.write("example.jsonl", log)
    assert reader.run("import", "example.jsonl", "--out", "golden").code == 0
    assert len(list(reader.folder.glob("golden/*.yml"))) == 1


@pytest.mark.parametrize("program", parameters(PROGRAMS))
def test_every_program_runs(program, reader):
    try:
        exec(program, {})
    except SystemExit as stopped:
        assert stopped.code == 0  # noqa: PT017 (only some of them exit)


@pytest.mark.parametrize("line", COMMANDS)
def test_every_command_runs(line, reader, recorded):
    _, command, *arguments = shlex.split(line)
    file = "prompt.md" if command == "init" else ".context-rot/report"
    values = {"CASE": recorded.case, "COMMIT": "HEAD", "FILE": file}
    values |= {"300": "2", "8-45": "6"}  # a small load test shows what a large one would
    arguments = [values.get(word, word) for word in arguments]
    if command == "init" and "--example" not in arguments:
        reader.config.unlink()
        arguments += ["--provider", "openai-compatible", "--model", "simulated", "--no-plan"]
        arguments += ["--base-url", reader.settings["model"]["base_url"]]
    # Prose may name an option and leave out the rest.
    if command == "import" and "--out" not in arguments:
        arguments += ["logs", "--out", "golden"]
    if arguments == ["--report"]:
        arguments += [file, recorded.case]
    run = reader.run(command, *arguments)
    assert run.code == 0, run.output


@pytest.mark.parametrize("line", sorted({*command_lines()} - {*COMMANDS}))
def test_every_script_and_benchmark_exists(line):
    """These install packages or take minutes. `test_examples.py` runs the demonstration."""
    match shlex.split(line):
        case ["python", "-m", module, *_]:
            assert find_spec(module)
        case ["python", script, *_] | [script, *_] if "/" in script:
            assert (ROOT / script).is_file()
        case [program, *_]:
            assert program in {"cd", "git", "pip", "mmdebstrap"}


def test_the_manual_is_short():
    assert len(MANUAL) <= 15
    assert sum(len(page.read_text().split()) for page in MANUAL) <= 16_000


def test_every_page_that_the_code_names_exists():
    named = Repo(ROOT).git("grep", "-ohE", r" docs/[a-z-]+\.md", "--", ":!tests").split()
    assert [name for name in named if not (ROOT / name).exists()] == []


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
