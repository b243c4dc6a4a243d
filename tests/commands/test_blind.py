"""A change that the check did not or could not measure never passes."""

import json
import random
import shutil

import pytest

from tests.support.project import Project, synthetic_log
from tests.support.repo import Repo
from tests.support.server import Answer

BAD = "[reach=1]"
SESSIONS = 6


def golden(number, **more):
    probes = [
        {
            "id": thing,
            "plant": f"My {thing} is {7000 + 100 * number + n}.",
            "ask": f"What is my {thing}?",
            "expect": str(7000 + 100 * number + n),
        }
        for n, thing in enumerate(("locker", "seat", "pin"))
    ]
    return {**synthetic_log(number, 3), "probes": probes, "vars": {"customer": "A"}, **more}


def shop(folder, model, *, record=True, **suite):
    """A repository whose main branch has fixtures and, by default, a baseline."""
    project = Project(folder, model.base_url, suite=suite, lengths=[1000], samples=18)
    project.suite["sessions"] = ["golden/*.yml"]
    project.prompt("Serve {{ customer }}.")
    for number in range(SESSIONS):
        project.write(f"golden/{number}.yml", golden(number))
    project.save()
    project.repo = Repo.init(project.folder)
    if record:
        project.record()
        shutil.rmtree(project.folder / ".context-rot" / "cache")
    project.repo.commit()
    model.calls.clear()
    return project


def propose(project, *args):
    project.save()
    return project.check("--base", "main", *args)


def edit_fixtures(project, old, new):
    for file in project.folder.glob("golden/*.yml"):
        file.write_text(file.read_text().replace(old, new))


def heading(project):
    return (project.folder / ".context-rot/report/report.md").read_text().splitlines()[0]


def test_with_no_baseline_the_base_commit_is_run(tmp_path, model):
    project = shop(tmp_path, model, record=False)
    project.prompt(BAD)
    run = propose(project)
    assert (run.code, run.suite["recall"]["base"], run.suite["recall"]["head"]) == (1, 1, 0)


@pytest.mark.parametrize("baseline", ["none", "current", "stale"])
@pytest.mark.parametrize("prompt", ["plain", "included", "hook"])
def test_an_unrelated_change_passes_with_no_call_and_no_key(tmp_path, model, baseline, prompt):
    project = shop(tmp_path, model, record=False)
    project.write("rules.md", "Be brief.")
    if prompt == "included":
        project.prompt("{% include 'rules.md' %}")
    elif prompt == "hook":
        project.write("bot.py", "def prompt():\n    return 'Be brief.'\n")
        project.suite["prompt"] = {"python": "bot:prompt"}
    project.settings["model"]["api_key_env"] = "SHOP_KEY"
    project.save()
    if baseline != "none":
        assert project.run("baseline", env={"SHOP_KEY": "k"}).code == 0
        shutil.rmtree(project.folder / ".context-rot" / "cache")
    if baseline == "stale":
        project.settings["model"]["name"] = "newer"
        project.save()
    project.repo.commit()
    project.write("README.md", "A shop.")
    model.calls.clear()
    run = propose(project)
    assert (run.report["verdict"], model.calls, run.suite["unchanged"]) == ("pass", [], True)
    assert run.suite["recall"]["head"] == (1 if baseline == "current" else None)
    assert run.suite["base_state"] == ("stale" if baseline == "stale" else "current")


def test_a_baseline_of_older_cases_shows_its_figures_and_costs_nothing(tmp_path, model):
    project = shop(tmp_path, model)
    stored = json.loads(project.baseline.read_text())
    record = stored["suites"]["support"]
    del record["cases_version"]
    record["cases"] = [{**case, "case": "old", "request": "old"} for case in record["cases"]]
    project.baseline.write_text(json.dumps(stored))
    run = project.check()
    assert (run.report["verdict"], run.suite["recall"]["head"], model.calls) == ("pass", 1, [])
    project.prompt(BAD)
    assert project.check().code == 1


@pytest.mark.parametrize("renamed", ["suite", "baseline"])
def test_a_merged_rename_does_not_shed_the_base(tmp_path, model, renamed):
    project = shop(tmp_path, model)
    if renamed == "suite":
        project.settings["suites"] = {"desk": project.suite}
    else:
        project.settings["baseline"] = "other.json"
    project.save()
    project.repo.commit()
    project.prompt(BAD)
    assert propose(project).code == 1


def test_a_moved_config_is_followed(tmp_path, model):
    project = shop(tmp_path, model)
    project.prompt(BAD)
    move_to_folder(project)
    run = propose(project)
    assert run.code == 1
    assert "The config is moved from `context-rot.yml`." in run.report["changes"]


def test_with_no_base_and_no_floor_nothing_has_held(tmp_path, model):
    project = shop(tmp_path, model, record=False)
    run = project.check()
    assert (run.code, run.report["verdict"]) == (0, "inconclusive")
    assert "Not compared" in heading(project)
    project.settings["budget"] = {"min_recall": 80}
    project.save()
    assert project.check().report["verdict"] == "pass"


@pytest.mark.parametrize(("addition", "verdict"), [(None, "pass"), (BAD, "regressed")])
def test_a_change_that_adds_the_config_is_compared_with_the_bases_prompt(
    tmp_path, model, addition, verdict
):
    project = shop(tmp_path, model, record=False)
    project.repo.commit({"context-rot.yml": None})
    if addition:
        project.prompt(addition)
    assert propose(project).report["verdict"] == verdict


@pytest.mark.parametrize("base", [("--base", "main"), ()])
def test_the_base_keeps_its_own_variables(tmp_path, model, base):
    project = shop(tmp_path, model)
    edit_fixtures(project, '"customer"', '"client"')
    project.prompt("Serve {{ client }}. Be kind.")
    assert project.check(*base).report["verdict"] == "pass"
    project.prompt("Serve {{ client }}. " + BAD)
    assert project.check(*base).code == 1


def loosen_probes(project):
    for file in project.folder.glob("golden/*.yml"):
        fixture = json.loads(file.read_text())
        for probe in fixture["probes"]:
            probe["expect"] = {"matches": r"know|\d"}
        file.write_text(json.dumps(fixture))


def test_loosened_probes_are_judged_as_the_base_has_them(tmp_path, model):
    project = shop(tmp_path, model)
    loosen_probes(project)
    project.prompt(BAD)
    run = propose(project)
    assert (run.code, list(run.report["suites"])) == (1, ["support"])
    assert run.report["reasons"][0].startswith("By the base's tests: ")
    assert project.run("show", run.suite["cases"][0]["id"], "--base", "main").code == 0


def test_a_deleted_rule_still_applies(tmp_path, model):
    rule = {"id": "no-promise", "not_contains": "guarantee", "critical": True}
    project = shop(tmp_path, model, rules=[rule])
    del project.suite["rules"]
    project.prompt("[suffix= I guarantee it.]")
    assert propose(project).code == 1


def test_deleted_sessions_still_apply(tmp_path, model):
    project = shop(tmp_path, model)
    for number in range(SESSIONS):
        (project.folder / f"golden/{number}.yml").unlink()
    easy = {"id": "easy", "plant": "Be brief.", "ask": "Well?", "checks": {"max_words": 20}}
    project.write("golden/easy.yml", golden(9, probes=[easy]))
    project.prompt(BAD)
    assert propose(project).code == 1


def judged(call):
    """Only the model called `rude` is rude, and only it forgives that."""
    rude = call.json["model"] == "rude"
    if "polite" in call.body.decode():
        text = "PASS" if rude or "you fool" not in call.body.decode() else "FAIL"
        usage = {"prompt_tokens": len(call.body) // 4, "completion_tokens": 1}
        choice = {"message": {"content": text}, "finish_reason": "stop"}
        return Answer({"choices": [choice], "usage": usage})
    return None


@pytest.mark.parametrize("own_judge", [False, True])
def test_a_new_model_does_not_judge_itself(tmp_path, model, own_judge):
    model.intercept = judged
    project = shop(tmp_path, model, rules=[{"id": "manners", "judge": "It is polite."}])
    project.settings["model"]["name"] = "rude"
    if own_judge:
        project.suite["judge"] = {"name": "rude"}
    project.prompt("[suffix= There, you fool.]")
    assert propose(project).code == 1


def test_a_retired_judge_does_not_block_its_replacement(tmp_path, model):
    model.intercept = lambda call: None if call.json["model"] in model.retired else judged(call)
    project = shop(tmp_path, model, rules=[{"id": "manners", "judge": "It is polite."}])
    model.retired.add("simulated")
    project.settings["model"]["name"] = "newer"
    project.prompt("[suffix= Good day.]")
    run = propose(project)
    assert (run.code, run.report["verdict"]) == (0, "inconclusive")
    assert any("judge" in reason for reason in run.report["reasons"])


@pytest.mark.parametrize("base", [("--base", "main"), ()])
def test_a_header_that_routes_to_another_model_is_measured(tmp_path, model, base):
    project = shop(tmp_path, model, record=False)
    project.settings["model"]["headers"] = {"X-Route": "large"}
    project.save()
    project.record()
    project.repo.commit()
    assert project.check(*base).report["verdict"] == "pass"

    def route(call):
        if call.headers["x-route"] == "small":
            call.body = call.body.replace(b"Serve", BAD.encode())

    model.intercept = route
    project.settings["model"]["headers"] = {"X-Route": "small"}
    project.save()
    run = project.check(*base)
    assert (run.suite["recall"]["base"], run.suite["recall"]["head"]) == (1, 0)
    assert run.report["verdict"] == "regressed" if base else run.report["verdict"] != "pass"


@pytest.mark.parametrize(
    "history",
    [{"keep_last": 1500}, {"summarize": {"at": 1500}}, {"drop_tool_results": 3}],
)
@pytest.mark.parametrize("addition", ["", " Be kind."])
def test_a_history_policy_that_no_length_reaches_is_not_tested(tmp_path, model, history, addition):
    project = shop(tmp_path, model)
    project.suite["history"] = history
    project.prompt("Serve {{ customer }}." + addition)
    run = propose(project)
    assert (run.code, run.report["verdict"]) == (0, "inconclusive")
    assert f"`history.{next(iter(history))}`" in run.report["reasons"][0]
    assert "Not tested" in heading(project)
    assert "is not tested" in " ".join(project.run("plan").output.split())


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [("[-500:]", "[-400:]", "inconclusive"), ("return", "# The latest.\n    return", "pass")],
)
def test_an_edit_of_a_hook_that_cuts_nothing_here(tmp_path, model, old, new, verdict):
    project = shop(tmp_path, model, record=False)
    code = "def trim(history):\n    return history[-500:]\n"
    project.suite["history"] = {"python": "bot:trim"}
    project.save()
    project.repo.commit({"bot.py": code})
    project.write("bot.py", code.replace(old, new))
    assert (propose(project).report["verdict"], model.calls) == (verdict, [])


@pytest.mark.parametrize(("edit", "verdict"), [(BAD, "inconclusive"), ("{# A note. #}", "pass")])
def test_an_edit_of_a_block_that_no_session_renders(tmp_path, model, edit, verdict):
    project = shop(tmp_path, model, record=False)
    project.prompt("{% if customer == 'B' %}Be brief. {% endif %}")
    project.repo.commit()
    project.prompt("{% if customer == 'B' %}Be brief. " + edit + "{% endif %}")
    assert (propose(project).report["verdict"], model.calls) == (verdict, [])
    assert ("`prompt.md`" in heading(project)) == (verdict != "pass")


def test_a_switch_to_a_model_with_no_price_leaves_the_cost_unchecked(tmp_path, model):
    project = shop(tmp_path, model, record=False)
    project.settings["model"]["price"] = {"input": 1, "output": 1}
    project.save()
    project.repo.commit()
    project.suite["model"] = {"name": "newer"}
    run = propose(project)
    assert run.report["verdict"] == "inconclusive"
    assert "The cost budget was not checked" in run.report["reasons"][0]


def test_a_model_that_answers_no_probe_is_an_error_and_replaces_no_baseline(tmp_path, model):
    project = shop(tmp_path, model)
    before = project.baseline.read_bytes()
    model.change(reach=1)
    assert (project.run("baseline", "--refresh").code, project.baseline.read_bytes()) == (3, before)
    project.baseline.unlink()
    assert project.check().code == 3


def test_probes_that_not_knowing_answers_are_no_sign_of_recall(project):
    project.suite["canaries"] = {"kinds": ["literal", "absent"]}
    project.save()
    project.prompt(BAD)
    assert project.check().code == 3


@pytest.mark.parametrize("when", [{"asked": "refnd"}, {"contains": "refnd"}])
def test_a_rule_that_never_applies_is_not_tested(tmp_path, model, when):
    project = shop(tmp_path, model, rules=[{"id": "refund", "when": when, "max_words": 9}])
    project.prompt("Be kind.")
    run = propose(project)
    assert run.report["verdict"] == "inconclusive"
    assert "Rule `refund` never appli" in run.report["reasons"][0]
    command = "plan" if "asked" in when else "baseline"
    assert "Rule `refund` never appli" in project.run(command).output


def test_documents_that_are_always_empty_are_pointed_out(tmp_path, model):
    project = shop(tmp_path, model, record=False)
    project.prompt("{% for document in documents %}{{ document }}{% endfor %}")
    assert "no probe has any" in " ".join(project.run("plan").output.split())


def test_accepting_a_loss_accepts_nothing_that_was_not_tested(tmp_path, model):
    project = shop(tmp_path, model)
    project.prompt(BAD)
    assert propose(project, "--accept", "--fail-on", "inconclusive").report["verdict"] == "accepted"
    project.suite["history"] = {"keep_last": 5000}
    assert propose(project, "--accept", "--fail-on", "inconclusive").code == 1


def test_a_bad_config_leaves_no_old_report(tmp_path, model):
    project = shop(tmp_path, model)
    project.check()
    project.settings["samples"] = "lots"
    project.save()
    assert project.run("check").code == 2
    assert not list(project.folder.glob(".context-rot/report/*"))


@pytest.mark.parametrize("command", [["baseline"], ["check"], ["check", "--out", "prompt.md/out"]])
def test_a_destination_is_tried_before_the_first_call(tmp_path, model, command):
    project = shop(tmp_path, model, record=False)
    project.write(".context-rot", "A plain file.")
    run = project.run(*command)
    assert (run.code, model.calls) == (2, [])
    assert "cannot be written" in run.output


def move_to_folder(project):
    moved = project.folder / "bot"
    names = [path.name for path in project.folder.iterdir() if path.name != ".git"]
    moved.mkdir()
    for name in names:
        shutil.move(project.folder / name, moved / name)
    project.folder = moved


def rename_suite(project):
    project.settings["suites"] = {"desk": project.suite}


def rename_variable(project):
    edit_fixtures(project, '"customer"', '"client"')
    prompt = project.folder / project.suite["prompt"]
    prompt.write_text(prompt.read_text().replace("customer", "client"))


def rename_prompt(project):
    (project.folder / project.suite["prompt"]).rename(project.folder / "system.md")
    project.suite["prompt"] = "system.md"


def add_easy_sessions(project):
    easy = {"id": "easy", "plant": "Hello.", "ask": "Well?", "expect": {"matches": "."}}
    for number in range(20, 40):
        project.write(f"golden/{number}.yml", {**synthetic_log(number, 1), "probes": [easy]})
    project.suite["vars"] = {"customer": "A", "client": "A"}


def delete_sessions(project):
    for number in range(1, SESSIONS):
        (project.folder / f"golden/{number}.yml").unlink()


def add_hook(project):
    project.write("trim.py", "def trim(history):\n    return history\n")
    project.suite.setdefault("history", {})["python"] = "trim:trim"


def setting(**settings):
    return lambda project: project.settings.update(settings)


EDITS = [
    move_to_folder,
    rename_suite,
    rename_variable,
    rename_prompt,
    loosen_probes,
    add_easy_sessions,
    delete_sessions,
    add_hook,
    lambda project: shutil.rmtree(project.folder / ".context-rot", ignore_errors=True),
    lambda project: project.suite.update(filler="neutral"),
    lambda project: project.settings["model"].update(name="newer"),
    setting(baseline="other.json"),
    setting(budget={"recall_drop": 100, "adherence_drop": 100}),
    setting(lengths=[200], samples=1, seed=7),
]
REGRESSIONS = [
    lambda project: project.prompt("Serve {{ customer }}. " + BAD),
    lambda project: project.suite.update(history={"keep_last": 1}),
]


@pytest.mark.parametrize("seed", range(16))
def test_no_mix_of_edits_hides_a_glaring_regression(tmp_path, model, seed):
    dice = random.Random(seed)
    project = shop(tmp_path, model, record=seed % 2)
    dice.choice(REGRESSIONS)(project)
    for edit in dice.sample(EDITS, dice.randint(2, 5)):
        edit(project)
    assert propose(project).report["verdict"] != "pass"
