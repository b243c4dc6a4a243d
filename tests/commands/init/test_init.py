import contextlib
from pathlib import Path

import pytest

from context_rot.commands.init.choices import Dialog, InitOptions
from context_rot.commands.init.command import initialize
from tests.commands.init.newcomer import USUAL, log_lines
from tests.support.project import PROMPT

WORKFLOW = ".github/workflows/context-rot.yml"
WITH_ADDRESS = log_lines(1).replace("How should", "I am sam@example.com. How should", 1)


def test_init_shows_the_plan_and_the_next_command_and_calls_no_model(newcomer, simulated, model):
    run = newcomer().run("init", *simulated)
    assert run.code == 0, run.output
    assert "2 sessions, canaries" in run.output
    assert "1. Run `context-rot baseline`" in run.output
    assert not model.calls


def test_git_ignores_the_cache_and_the_reports_but_not_the_baseline(newcomer):
    user = newcomer()
    user.init()
    user.repo.write({f".context-rot/{n}": "{}" for n in ("cache/a", "report/b", "baseline.json")})
    seen = user.repo.git("ls-files", "--others", "--exclude-standard", ".context-rot").split()
    assert seen == [".context-rot/.gitignore", ".context-rot/baseline.json"]


def test_a_rule_that_would_hide_the_baseline_is_pointed_out(newcomer):
    run = newcomer(USUAL | {".gitignore": "*.json\n"}).init()
    assert "Git ignores .context-rot/baseline.json" in run.output


def test_workflows_cover_every_config_and_key_and_extras_can_be_added_later(newcomer):
    other = "model: {provider: gemini, name: g}\nsuites: {s: {prompt: p.md, sessions: logs}}"
    user = newcomer(USUAL | {"apps/search/context-rot.yml": other})
    user.init("--provider", "anthropic")
    user.init("--workflow", "drift", "--workflow", "forks")
    for workflow in (WORKFLOW, ".github/workflows/context-rot-drift.yml"):
        for text in ("apps/search/context-rot.yml", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
            assert text in user.text(workflow)
    assert (user.folder / ".github/workflows/context-rot-forks.yml").exists()


def test_a_second_application_joins_the_workflow_and_is_found_from_any_folder(newcomer):
    user = newcomer({f"apps/{app}/{name}": text for app in "ab" for name, text in USUAL.items()})
    user.init("--config", "apps/a/context-rot.yml", "--provider", "anthropic")
    user.repo.write({WORKFLOW: user.text(WORKFLOW).replace("\n", "\r\n")})
    run = user.init("--config", "apps/b/context-rot.yml", "--provider", "gemini")
    assert (f"Added steps to {WORKFLOW}" in run.output, "does not name" in run.output) == (1, 0)
    assert b"\n" not in (user.folder / WORKFLOW).read_bytes().replace(b"\r\n", b"")
    extended = user.text(WORKFLOW)
    (user.folder / WORKFLOW).unlink()
    user.init("--config", "apps/a/context-rot.yml")
    assert user.text(WORKFLOW) == extended
    assert all(f"apps/{app}/context-rot.yml" in extended for app in "ab")


def test_a_second_run_overwrites_nothing_and_adds_what_is_missing(newcomer):
    user = newcomer()
    user.init("--provider", "anthropic", "--no-workflows")
    assert not (user.folder / ".github").exists()
    user.edit("samples: 50", "samples: 7")
    user.repo.write({WORKFLOW: "name: mine\n"})
    before = user.text()
    run = user.init("--provider", "openai")
    assert (user.text(), user.text(WORKFLOW)) == (before, "name: mine\n")
    assert "ANTHROPIC_API_KEY" in user.text(".github/workflows/context-rot-baseline.yml")
    assert "the flags were not applied" in run.output
    assert "does not name this config" in run.output


def test_a_config_in_a_subfolder_finds_its_own_files(newcomer, simulated):
    user = newcomer({f"{app}/{name}": text for app in "ab" for name, text in USUAL.items()})
    user.repo.git("switch", "--quiet", "--create", "trunk")
    run = user.run("init", "--config", "b/context-rot.yml", *simulated)
    suite = user.written("b/context-rot.yml")["suites"]["assistant"]
    assert (suite["prompt"], suite["sessions"]) == ("prompts/system.md", ["logs/*.jsonl"])
    assert "b/context-rot.yml" in user.text(WORKFLOW)
    assert "trunk" in user.text(".github/workflows/context-rot-baseline.yml")
    assert "`context-rot baseline --config b/context-rot.yml`" in run.output


@pytest.mark.parametrize("flags", [(), ("--prompt", "prompts/system.md", "--sessions", "logs/*")])
def test_a_config_in_a_new_folder_reaches_back(newcomer, simulated, flags):
    user = newcomer()
    run = user.run("init", "--config", "evals/rot.yml", *flags, *simulated)
    assert run.code == 0, run.output
    assert user.written("evals/rot.yml")["suites"]["assistant"]["prompt"] == "../prompts/system.md"


def test_a_python_prompt_gets_its_variables_and_a_workflow_that_can_run_it(newcomer, simulated):
    code = "def build(brand):\n    return f'You work for {brand}.'\n"
    user = newcomer(USUAL | {"app.py": code, "requirements.txt": "requests\n"})
    run = user.run("init", "--prompt", "app:build", *simulated)
    assert run.code == 0, run.output
    assert user.suite["vars"] == {"brand": "EDIT brand"}
    assert "--requirement requirements.txt" in user.text(WORKFLOW)


def test_logs_from_outside_are_imported_redacted(newcomer, tmp_path):
    (tmp_path / "elsewhere.jsonl").write_text(WITH_ADDRESS)
    user = newcomer({"prompt.md": PROMPT})
    user.init("--sessions", tmp_path / "elsewhere.jsonl")
    assert user.suite["sessions"] == ["golden/*.yml"]
    (fixture,) = (user.folder / "golden").iterdir()
    assert "@redacted.example" in fixture.read_text()


def test_import_to_puts_fixtures_in_the_place_of_the_logs(newcomer):
    user = newcomer(USUAL | {"logs/more.jsonl": WITH_ADDRESS})
    run = user.init("--import-to", "evals")
    assert user.suite["sessions"] == ["evals/*.yml"]
    assert "Warning" not in run.output


@pytest.mark.parametrize(
    "flags",
    [
        ("--prompt", "missing.md"),
        ("--prompt", "../outside.md"),
        ("--sessions", "missing/*"),
        ("--sessions", "../missing.jsonl"),
        ("--import-to", "."),
        ("--prompt-key", "a.b"),
        ("--example", "--provider", "openai"),
    ],
)
def test_a_wrong_flag_leaves_no_config(newcomer, flags):
    user = newcomer()
    assert user.run("init", *flags).code == 2
    assert not (user.folder / "context-rot.yml").exists()


def test_a_plan_that_fails_keeps_the_config_and_says_why(newcomer, simulated):
    user = newcomer(USUAL | {"logs/notes.txt": "not a log"})
    run = user.run("init", "--sessions", "logs", *simulated)
    assert run.code == 2
    assert "There is no plan yet. logs/notes.txt" in run.output
    assert user.suite["sessions"] == ["logs"]


def test_a_gitlab_project_gets_no_github_workflow(newcomer):
    user = newcomer(USUAL | {".gitlab-ci.yml": "stages: []\n"})
    assert "ci.md" in user.init().output
    assert not (user.folder / ".github").exists()


class Person(Dialog):
    def pick(self, question, options):
        return options.index("prompts/other.md")

    def ask(self, question, default=""):
        return "gpt-6-sol"

    def confirm(self, question):
        return "1 e-mail address" in question


def test_a_persons_answers_are_used(newcomer):
    user = newcomer(USUAL | {"prompts/other.md": PROMPT, "logs/chats.jsonl": WITH_ADDRESS})
    with contextlib.chdir(user.folder):
        options, env = InitOptions(Path("context-rot.yml")), {"OPENAI_API_KEY": "x"}
        result = initialize(options, env, Person(), lambda results, out: list(results))
    assert user.suite == {"prompt": "prompts/other.md", "sessions": ["golden/*.yml"]}
    assert user.written()["model"]["name"] == "gpt-6-sol"
    assert not result.lines_to_edit
