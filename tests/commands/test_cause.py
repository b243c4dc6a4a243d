"""After a block, the report names the part of the change that causes the loss."""

import json
import random

import pytest

from context_rot.core.errors import Where
from context_rot.core.tokens import Tokenizer, estimate_tokens
from context_rot.files.tree import DiskTree, MemoryTree
from context_rot.project.config_file import load_config
from context_rot.targets.template.parts import split_change, with_parts
from context_rot.targets.template.target import TemplateTarget
from tests.support.app_project import AppProject
from tests.support.project import Project

LINES = [f"House rule {number}." for number in range(1, 17)]
BAD = "[reach=1]"


@pytest.fixture
def project(tmp_path, model):
    project = Project(tmp_path, model.base_url, lengths=[1000], samples=30)
    project.write("prompt.md", "\n".join(LINES))
    project.record()
    model.calls.clear()
    return project


def reword(project, **harm):
    """Edits every other line, and adds `harm` to those that it names, such as `line4`."""
    edited = (
        f"{line} Please. {harm.get(f'line{n}', '')}".strip() if n % 2 == 0 else line
        for n, line in enumerate(LINES, 1)
    )
    project.write("prompt.md", "\n".join(edited))


def test_the_harmful_line_is_named_among_eight(project):
    reword(project, line12=BAD)
    run = project.check()
    cause = run.suite["cause"]
    assert (run.code, cause["found"], cause["file"], cause["line"]) == (1, True, "prompt.md", 12)
    comment = (project.folder / ".context-rot/report/report.md").read_text()
    assert "prompt.md:12" in comment
    assert "Undo or reword that edit" in comment
    assert "rest of the change" not in comment


def test_a_second_harmful_line_is_not_hidden_by_the_first(project):
    reword(project, line2=BAD, line16=BAD)
    assert "The rest of the change loses too" in project.check().suite["cause"]["message"]


def test_a_setting_is_told_apart_from_the_prompt(project):
    reword(project)
    project.settings["model"].update(name="newer", params={"temperature": 0.5})
    project.suite["history"] = {"keep_last": 1}
    project.save()
    cause = project.check().suite["cause"]
    assert (cause["found"], cause["file"]) == (True, "context-rot.yml")
    assert "keep_last" in project.config.read_text().splitlines()[cause["line"] - 1]


def test_parts_that_harm_only_together_are_not_blamed_singly(project, model):
    def together(call):
        if b"Alpha" in call.body and b"Omega" in call.body:
            call.body = call.body.replace(b"Alpha", BAD.encode())

    model.intercept = together
    project.write("prompt.md", "\n".join(["Alpha", *LINES, "Omega"]))
    cause = project.check().suite["cause"]
    assert not cause["found"]
    assert "no single part" in cause["message"]


def test_a_change_of_one_part_costs_no_further_call(project, model):
    project.write("prompt.md", "\n".join([*LINES[:3], BAD, *LINES[3:]]))
    cause = project.check().suite["cause"]
    assert (cause["found"], cause["line"]) == (True, 4)
    assert "all that changes" in cause["message"]


def test_the_search_stops_at_the_cap_and_the_block_stands(project, model, tmp_path):
    reword(project, line12="[misses=1]")
    spend = project.check("--cache-dir", tmp_path / "other").report["spend"]
    cap = spend["input_tokens"] + spend["output_tokens"] - 15_000
    project.settings["budget"] = {"spend_tokens": cap}
    project.save()
    run = project.check()
    assert (run.code, run.suite["cause"]["found"]) == (1, False)
    assert run.report["spend"]["input_tokens"] <= cap


@pytest.mark.parametrize("seed", range(40))
def test_all_the_parts_give_head_and_none_give_the_base(tmp_path, seed):
    dice = random.Random(seed)
    settings = {
        "model": {"provider": "openai", "name": "a"},
        "suites": {"s": {"prompt": "p.md", "sessions": "x"}},
    }
    (tmp_path / "c.yml").write_text(json.dumps(settings))
    setup = load_config(DiskTree(tmp_path), "c.yml").suites["s"].setup
    texts = ["\n".join(dice.choices("abcdefg", k=dice.randint(1, 60))) for _ in "ab"]
    tokenizer = Tokenizer("estimate", estimate_tokens)
    base, head = (TemplateTarget(setup, MemoryTree({"p.md": text}), tokenizer) for text in texts)
    parts = split_change(base, head, Where("c.yml", 1), "")
    assert with_parts(base, head, parts).sources == head.sources
    assert with_parts(base, head, []).sources == base.sources


def test_a_cause_of_several_lines_is_not_put_down_to_its_first(tmp_path):
    run = AppProject(tmp_path).against_base("UNUSED = 1\nrequest = lambda turn, history: history")
    assert "(`UNUSED = 1` and 1 other line)" in run.suite["cause"]["message"]
