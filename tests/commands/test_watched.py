"""A change that a template suite cannot see is never a pass."""

import pytest

from tests.support.project import Project
from tests.support.repo import Repo

FILES = {
    "README.md": "A shop.\n",
    "app/chat.py": (
        "from langchain_openai import ChatOpenAI\n"
        "from app.texts import SUMMARY_PROMPT\n\n"
        "llm = ChatOpenAI(model='gpt-4o')\n"
    ),
    "app/texts.py": "SUMMARY_PROMPT = 'Keep every fact.'\n",
    "app/billing.py": "VAT = 20\n",
    "app/hooks.py": "import jinja2\n\ndef trim(messages):\n    return messages[-4:]\n",
    "requirements.txt": "jinja2==3.1.5\nlangchain==1.0.1\n",
}


@pytest.fixture(params=["commit", "baseline", "baseline outside git"])
def propose(request, tmp_path, model):
    """Commit or record a project, edit one file, and check the edit."""

    def run(path, old, new, suite=None, prompt=None):
        project = Project(tmp_path, model.base_url, suite=suite, lengths=[600], samples=10)
        for name, text in FILES.items():
            project.write(name, text)
        if request.param != "baseline outside git":
            Repo.init(tmp_path).commit(FILES)
        if request.param != "commit":
            project.record()
            model.calls.clear()
        project.write(path, FILES[path].replace(old, new))
        if prompt:
            project.prompt(prompt)
        return project.check(*["--base", "main"] * (request.param == "commit"))

    return run


@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        ("app/chat.py", "gpt-4o", "gpt-4o-mini", 4),
        ("app/texts.py", "Keep", "Drop", 1),
        ("requirements.txt", "1.0.1", "1.2.0", 2),
    ],
)
def test_a_model_swap_a_prompt_constant_or_an_upgrade_is_not_tested(
    propose, model, path, old, new, line
):
    run = propose(path, old, new)
    assert run.report["verdict"] == "inconclusive"
    assert [(gap["file"], gap["line"]) for gap in run.report["not_tested"]] == [(path, line)]
    assert "Not tested" in run.output
    assert not model.calls


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [("README.md", "A", "The"), ("app/billing.py", "20", "21"), ("requirements.txt", ".5", ".6")],
)
def test_an_unrelated_change_passes_quietly(propose, model, path, old, new):
    run = propose(path, old, new)
    assert (run.report["verdict"], run.report["warnings"], model.calls) == ("pass", [], [])


def test_an_upgrade_of_a_hooks_library_is_not_tested(propose):
    run = propose("requirements.txt", ".5", ".6", suite={"history": {"python": "app.hooks:trim"}})
    assert run.report["verdict"] == "inconclusive"
    assert "`jinja2`" in run.report["not_tested"][0]["message"]


def test_beside_a_measured_change_it_is_a_warning(propose):
    run = propose("app/texts.py", "Keep", "Drop", prompt="Be kind.")
    assert not [gap for gap in run.report["not_tested"] if gap["file"] == "app/texts.py"]
    assert any("app/texts.py:1" in warning for warning in run.report["warnings"])


def test_a_baseline_keeps_no_watched_text_and_changes_only_with_what_is_watched(tmp_path, model):
    project = Project(tmp_path, model.base_url, lengths=[600], samples=10)
    for name, text in FILES.items():
        project.write(name, text)
    project.record()
    recorded = project.baseline.read_text()
    assert not any(text in recorded for text in ("gpt-4o", "Keep every fact", "billing.py"))
    project.write("app/texts.py", FILES["app/texts.py"] + "PAGE_SIZE = 20\n")
    project.record()
    assert project.baseline.read_text() == recorded

    (tmp_path / "app/chat.py").rename(tmp_path / "app/bot.py")
    assert [gap["file"] for gap in project.check().report["not_tested"]] == [
        "app/bot.py",
        "app/chat.py",
    ]
    project.record()
    assert project.check().report["verdict"] == "pass"
