import json
from dataclasses import replace

import pytest

from context_rot.compare import compare
from context_rot.compare.remedies import history_limit
from context_rot.files.tree import DiskTree
from context_rot.files.yamlfile import parse_yaml
from context_rot.project.config_file import load_config
from context_rot.runs.options import Options
from tests.support.project import Project, synthetic_log
from tests.support.server import Answer
from tests.support.simulated import SimulatedModel

PRICE = {"input": 1, "output": 4}
SMALL = {"lengths": [600, 1500], "samples": 10}


def run_compare(project, *args, code=0):
    run = project.run("compare", *args, env={"COLUMNS": "80"})
    assert run.code == code, run.output
    assert "Traceback" not in run.output
    run.report = json.loads((project.folder / ".context-rot/report/compare.json").read_text())
    run.variants = {entry["name"]: entry for entry in run.report["variants"]}
    run.status = {name: entry["standing"]["status"] for name, entry in run.variants.items()}
    run.advice = run.report["advice"]
    return run


def with_variants(project, variants, **settings):
    project.settings |= SMALL | settings
    project.suite["variants"] = variants
    project.save()
    return project


def adopt(project, snippet):
    """Set the snippet's keys, as the advice says to, and read the config."""
    project.suite |= parse_yaml(snippet, "snippet").data["suites"]["support"]
    project.save()
    return load_config(DiskTree(project.folder), "context-rot.yml").suites["support"]


@pytest.fixture(scope="module")
def remedies(tmp_path_factory):
    """The standard remedies, on a simulated model that reads only its last 900 tokens."""
    with SimulatedModel(reach=900) as model:
        project = Project(
            tmp_path_factory.mktemp("remedies"),
            model.base_url,
            model={"price": PRICE},
            suite={"rules": [{"id": "brief", "max_words": 60}], "canaries": {"kinds": ["literal"]}},
            lengths=[700, 3000],
            samples=25,
        )
        plan = project.run("compare", "--plan")
        assert (plan.code, len(model.calls)) == (0, 0)
        run = run_compare(project)
        run.project, run.plan, run.calls = project, plan, list(model.calls)
        yield run


def test_the_standard_remedies_are_sized_from_the_effective_context(remedies):
    assert remedies.report["current"]["measured"]["effective_context"]["head"] == 700
    changes = {name: entry["changes"] for name, entry in remedies.variants.items()}
    assert list(changes) == ["keep_last", "drop_tool_results", "summarize", "retrieve", "reminder"]
    assert changes["keep_last"] == {"history": {"keep_last": 700}}
    assert changes["summarize"] == {"history": {"summarize": {"at": 700}}}
    assert changes["reminder"] == {"reminder": "prompt.md"}


def test_the_cheapest_that_holds_wins_and_not_the_cheapest_of_all(remedies):
    def cost(name):
        return remedies.variants[name]["measured"]["lengths"][-1]["session_cost"]["head"]

    assert remedies.status["summarize"] == remedies.status["retrieve"] == "better"
    assert remedies.status["keep_last"] not in ("holds", "better")
    assert remedies.advice["winner"] == min(("summarize", "retrieve"), key=cost)


def test_no_request_is_paid_for_twice_and_the_plan_is_not_under_the_bill(remedies):
    spend = remedies.report["spend"]
    assert spend["requests"] == len(remedies.calls) == len({c.body for c in remedies.calls})
    total = next(line for line in remedies.plan.output.splitlines() if line.startswith("In all"))
    assert spend["usd"] <= float(total.split("$")[1]) <= 3 * spend["usd"]
    assert run_compare(remedies.project).report["spend"]["requests"] == 0


def test_summaries_count_in_the_cost(remedies):
    longest = remedies.variants["summarize"]["measured"]["lengths"][-1]
    request_alone = (longest["input_tokens"]["head"] * 1 + 10 * 4) / 1e6
    assert longest["cost"]["head"] > request_alone * 1.05


def test_each_setup_is_one_line_at_80_columns_and_one_curve(remedies):
    row = next(line for line in remedies.output.splitlines() if line.startswith("drop_tool"))
    assert row.split()[0] == "drop_tool_results"
    assert row.split()[-1] == remedies.status["drop_tool_results"]
    folder = remedies.project.folder / ".context-rot/report"
    recall_chart = (folder / "compare.html").read_text().split("</figure>")[1]
    assert all(f"<title>{name} at 3k" in recall_chart for name in ("current", *remedies.variants))
    assert f"```yaml\n{remedies.advice['snippet']}```" in (folder / "compare.md").read_text()
    assert remedies.advice["snippet"] in remedies.stdout


def test_the_snippet_gives_the_winner_and_check_passes_its_soft_limit(project, model):
    model.change(reach=400)
    project.write("better.md", "You are helpful. [reach=9000]")
    changes = {
        "prompt": "better.md",
        "vars": {"code": "007", "motto": "été: `à`\n::x"},
        "model": {"name": "other", "params": {"temperature": 0}},
    }
    run = run_compare(with_variants(project, {"new": changes}, samples=20))
    suite = adopt(project, run.advice["snippet"])
    winner = suite.variants["new"]
    assert replace(suite.setup, prompt=winner.prompt) == winner
    assert suite.setup.prompt.path == "better.md"
    largest = run.variants["new"]["largest_request"]
    assert largest < suite.budget.max_request_tokens < largest * 1.25
    assert project.check().suite["findings"] == []


def test_when_every_variant_loses_there_is_no_winner(project):
    run = run_compare(with_variants(project, {"cut": {"history": {"keep_last": 60}}}, samples=25))
    assert (run.status, run.advice["winner"], run.advice["snippet"]) == ({"cut": "worse"}, None, "")
    assert "Keep the current setup" in run.output


def test_too_few_samples_name_no_winner_until_there_are_enough(project):
    variants = {"search": {"history": {"retrieve": 5}}}
    project.suite["canaries"] = {"kinds": ["literal"]}
    run = run_compare(with_variants(project, variants, budget={"recall_drop": 25}))
    needed = run.variants["search"]["standing"]["samples_needed"]
    assert run.advice["winner"] is None
    assert f"--samples {needed}" in run.output
    run = run_compare(project, "--samples", needed)
    assert (run.status["search"], run.advice["winner"]) == ("holds", "search")


def test_holding_recall_at_a_higher_cost_is_not_recommended(project):
    project.write("long.md", "Be helpful and kind. " * 40)
    variants = {"wordy": {"prompt": "long.md"}}
    run = run_compare(with_variants(project, variants, samples=15, budget={"recall_drop": 70}))
    assert (run.status["wordy"], run.advice["winner"]) == ("holds", None)


def test_a_weak_variant_is_held_to_the_bar_of_the_current_setup(project):
    project.write("weak.md", "[misses=0.5] [misses_from=0]")
    run = run_compare(with_variants(project, {"weak": {"prompt": "weak.md"}}))
    weak = run.variants["weak"]["measured"]
    assert weak["focused_recall"]["head"] < 0.85
    assert (weak["effective_context"]["bar"], weak["effective_context"]["head"]) == (0.85, 0)


def test_deleted_facts_are_told_from_those_present_and_missed(project, model):
    def forgetful(call):
        if b"Write the summary now" in call.body:
            message = {"role": "assistant", "content": "They chatted."}
            return Answer({"choices": [{"message": message, "finish_reason": "stop"}]})
        return None

    model.intercept = forgetful
    model.change(misses=0.5, misses_from=0)
    variants = {"digest": {"history": {"summarize": {"at": 700}}}}
    run = run_compare(with_variants(project, variants, samples=15))
    never, *compacted = run.variants["digest"]["measured"]["compactions"]
    assert (never["compactions"], never["deleted"]["head"]) == (0, 0)
    assert never["missed"]["head"] > 0
    assert sum(row["deleted"]["head"] for row in compacted) > 0
    assert "Lost in a summary" in run.output


def test_variants_that_cannot_run_are_reported_while_the_rest_go_on(project, model):
    model.retired.add("gone")
    project.write("broken.j2", "{{ undefined_name }}")
    variants = {
        "missing": {"prompt": "nowhere.md"},
        "broken": {"prompt": "broken.j2"},
        "roomy": {"history": {"keep_last": "50k"}},
    }
    names = [word for name in variants for word in ("--variant", name)]
    run = run_compare(with_variants(project, variants), "--model", "gone", *names)
    assert run.status == {
        "missing": "failed",
        "broken": "failed",
        "roomy": "same",
        "gone": "failed",
    }
    assert "nowhere.md" in run.variants["missing"]["standing"]["reason"]
    assert run_compare(project, "--model", "gone", code=3).advice["winner"] is None


def test_another_model_does_not_inherit_the_price_so_all_costs_are_in_tokens(project, model):
    project.settings["model"]["price"] = PRICE
    with_variants(project, {"unused": {"history": {"keep_last": 100}}})
    comparison = compare(Options(project.config), models=["other"])
    entries = (comparison.current, *comparison.variants)
    assert [(e.name, e.measured.cost_unit) for e in entries] == [
        ("current", "tokens"),
        ("other", "tokens"),
    ]
    assert {call.json["model"] for call in model.calls} == {"simulated", "other"}


def test_nothing_is_sent_when_the_variants_would_pass_the_cap(project, model):
    with_variants(project, {}, budget={"spend_tokens": "50k"})
    assert project.run("plan").code == 0  # the current setup alone would fit
    for args in (["--plan"], []):
        run = project.run("compare", *args)
        assert (run.code, len(model.calls)) == (3, 0)
        assert "`--variant`" in run.output


def test_a_cap_reached_midway_keeps_what_was_measured(project, model):
    project.write("verbose.md", f"[suffix={' so' * 30}]")
    model.count = lambda text: 4_000 if text.startswith("[suffix") else len(text) // 4
    variants = {"cut": {"history": {"keep_last": 300}}, "dear": {"prompt": "verbose.md"}}
    with_variants(project, variants, budget={"spend_tokens": "110k"}, concurrency=1)
    run = run_compare(project, code=3)
    assert run.report["cap_reached"]
    assert run.status["dear"] == "failed" != run.status["cut"]


def test_remedies_that_make_no_sense_are_left_out_with_the_reason(project):
    project.write("logs/chats.jsonl", json.dumps(synthetic_log(1)))
    project.suite["canaries"] = {"kinds": ["literal"]}
    output = with_variants(project, {}).run("compare", "--plan").output
    assert "`drop_tool_results` is not tried: the histories hold too few tool results" in output
    assert "`reminder` is not tried: the suite has no rules" in output


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        (["--suite", "suport"], "Did you mean `support`?"),
        ([], "Name one with `--suite`: support, other."),
        (["--suite", "other", "--variant", "keep_lats"], "Did you mean `keep_last`?"),
        (["--suite", "other", "--variant", "reminder"], "cannot be tried"),
        (["--suite", "other", "--model", " "], "empty"),
    ],
)
def test_a_wrong_name_is_bad_usage(project, model, args, advice):
    project.settings["suites"]["other"] = dict(project.suite)
    run = with_variants(project, {}).run("compare", *args)
    assert (run.code, len(model.calls)) == (2, 0)
    assert advice in run.output


def test_names_stay_text_and_secrets_stay_out(project, tmp_path):
    name, key = "<img src=x> @team", "sk-proj-" + "a1B2" * 12
    with_variants(project, {name: {"vars": {"key": key}, "history": {"keep_last": 100}}})
    run = project.run("compare", "--out", tmp_path / "out")
    written = {path.suffix: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert "<img" not in written[".html"]
    assert "| `<img` `src=x>` `@team` |" in written[".md"]
    assert all(key not in text for text in (run.output, *written.values()))


@pytest.mark.parametrize(
    ("reach", "limit"),
    [(0, 1_000), (2_000, 2_000), (8_000, 8_000), (32_000, 16_000), (None, 16_000)],
)
def test_a_remedy_always_trims_something(reach, limit):
    assert history_limit((2_000, 8_000, 32_000), reach) == limit
