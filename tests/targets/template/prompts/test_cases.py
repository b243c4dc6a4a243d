"""Each kind of prompt in `cases/`, from a config to the requests that the model gets."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.project import Project
from tests.support.repo import Repo

FOLDER = Path(__file__).with_name("cases")
CASES = json.loads((FOLDER / "expected.json").read_text())["cases"]


@pytest.mark.parametrize("name", CASES)
def test_the_model_gets_the_prompt(tmp_path, model, name):
    case = CASES[name]
    shutil.copytree(FOLDER / name, tmp_path, dirs_exist_ok=True)
    suite = {**case["suite"], "vars": case["vars"]}
    Project(tmp_path, model.base_url, suite=suite, lengths=[1000], samples=5).record()
    assert model.calls
    for request in model.calls:
        system, *_, last = texts = [m["content"] or "" for m in request.json["messages"]]
        assert [text for text in case["must"] if text not in system] == []
        assert [text for text in case.get("must_in_last_turn", []) if text not in last] == []
        assert [text for text in case["must_not"] if text in system + last] == []
        assert texts.count(last) == 1


@pytest.mark.parametrize("prompt", [{"file": "bot.py", "key": "P"}, "CLAUDE.md"])
def test_an_import_that_git_ignores_stays_out_of_the_baseline(tmp_path, model, prompt):
    repo = Repo.init(tmp_path)
    suite = {"prompt": prompt, "vars": {"SHOP": "Oak"}}
    project = Project(tmp_path, model.base_url, suite=suite, lengths=[1000], samples=5)
    repo.write(
        {
            ".gitignore": "local.py",
            "local.py": "SHOP = 'Elm'\nDOOR_CODE = 'swordfish'",
            "bot.py": "from local import SHOP\nP = f'You work for {SHOP}.'",
            "CLAUDE.md": "You work for Oak.\n@local.py",
        }
    )
    project.record()
    assert "You work for Oak." in model.calls[0].json["messages"][0]["content"]
    assert "swordfish" not in project.baseline.read_text()
