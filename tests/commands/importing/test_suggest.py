import json

import pytest

from context_rot.files.yamlfile import parse_yaml
from tests.support.server import Answer

TURNS = [
    "My locker code is 4821, and I am sam@example.com.",
    "My favourite colour is blue.",
    "The parcel weighs 17 kg.",
    "My plan is to paint the whole hall before winter.",
]
GOOD = {"ask": "What is my locker code?", "answer": 4821, "quote": "locker code is 4821"}
BAD = {
    "quote not in the transcript": ("What is my pin?", "9999", "My pin is 9999"),
    "answer not in the quote": ("What does it weigh?", "17", "The parcel"),
    "answer too long": ("What is my plan?", "paint the whole hall before winter", TURNS[3]),
    "answer in the question": ("Is it winter?", "winter", TURNS[3]),
    "answered with no evidence": ("Guess: which colour do I like?", "blue", TURNS[1]),
    "missed with its evidence": ("How heavy was it?", "17 kg", TURNS[2]),
    "repeated": ("Which code opens my locker?", "4821", TURNS[0]),
    "incomplete": ("What?", "", ""),
}


def reply(text):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return Answer({"choices": [choice]})


def log(turns):
    pairs = ((("user", text), ("assistant", "Noted.")) for text in turns)
    messages = [{"role": role, "content": text} for pair in pairs for role, text in pair]
    return json.dumps({"messages": messages}) + "\n"


@pytest.fixture
def drafts(project, model):
    """What the simulated model will draft. The config's sessions do not exist yet."""
    offered = [GOOD]

    def intercept(call):
        question = json.loads(call.body)["messages"][-1]["content"]
        if question.startswith("<conversation>"):
            return reply(f'Sure!\n```json\n{json.dumps(offered, indent=1)[:-1]}, {{"ask": "Cut')
        return reply("Blue.") if question.startswith("Guess") else None

    model.intercept = intercept
    project.write("chat.jsonl", log(TURNS))
    project.suite["sessions"] = ["golden/*.yml"]
    project.save()
    return offered


def suggest(project, *flags, code=0):
    run = project.run("import", "chat.jsonl", "--out", "golden", "--suggest", *flags)
    assert run.code == code, run.output
    return run.output


def probes(project):
    files = (project.folder / "golden").iterdir()
    return [p for f in files for p in parse_yaml(f.read_text(), f.name).data["probes"] or ()]


def test_only_fair_drafts_are_kept_and_they_run(project, model, drafts):
    drafts += [dict(zip(GOOD, draft, strict=True)) for draft in BAD.values()]
    output = suggest(project)
    assert [fault for fault in BAD if f"{fault} (1)" not in output] == []
    (probe,) = probes(project)
    assert (probe["expect"], probe["written_by"]) == ("4821", "model: simulated")
    assert not any(b"sam@example.com" in call.body for call in model.calls)
    assert all(row["recall"]["head"] == 1 for row in project.check().suite["lengths"])


def test_probes_are_added_to_an_earlier_import_and_then_left_alone(project, model, drafts):
    project.run("import", "chat.jsonl", "--out", "golden")
    suggest(project)
    calls = len(model.calls)
    assert "No probes to draft" in suggest(project)
    project.run("import", "chat.jsonl", "--out", "golden")
    assert (len(probes(project)), len(model.calls)) == (1, calls)


def test_replies_are_cached(project, model, drafts):
    suggest(project)
    calls = len(model.calls)
    next((project.folder / "golden").iterdir()).unlink()
    suggest(project)
    assert (len(probes(project)), len(model.calls)) == (1, calls)


def test_a_long_transcript_fits_a_small_window_whatever_the_apps_own_limit(project, model, drafts):
    project.write("chat.jsonl", log([*TURNS, *(f"Line {n}. " * 900 for n in range(100))]))
    project.settings["model"] |= {"context_window": 3000, "params": {"max_tokens": 8}}
    project.save()
    model.change(window=3000)
    suggest(project)
    draft, *checks = (json.loads(call.body) for call in model.calls)
    assert model.count(draft["messages"][0]["content"]) + draft["max_tokens"] < 3000
    assert (draft["max_tokens"], [check["max_tokens"] for check in checks]) == (500, [8, 8])


def test_evidence_too_long_to_try_is_not_sent(project, model, drafts):
    project.write("chat.jsonl", log([TURNS[0] + " And so on." * 20_000]))
    assert "evidence too long (1)" in suggest(project)
    assert len(model.calls) == 1


@pytest.mark.parametrize(("flags", "count"), [((), 2), (("--suggest-sessions", 3), 3)])
def test_many_conversations_cost_what_a_few_do(project, drafts, flags, count):
    project.write("chat.jsonl", "".join(log([*TURNS, f"Chat {n}"]) for n in range(30)))
    assert f"Probes for {count} fixtures" in suggest(project, *flags)
    assert len(probes(project)) == count


def test_the_cost_is_said_first_and_over_the_cap_nothing_is_sent(project, model, drafts):
    project.settings["model"]["price"] = {"input": 100, "output": 100}
    project.settings["budget"] = {"spend_usd": 0.5}
    project.save()
    assert "Nothing was sent" in suggest(project, code=3)
    assert (len(model.calls), len(list((project.folder / "golden").iterdir()))) == (0, 1)
    project.settings["budget"] = {"spend_usd": 5}
    project.save()
    output = suggest(project)
    assert output.index("up to 11 requests") < output.index("about $") < output.index("Kept 1")


def test_an_outage_keeps_the_fixtures_and_exits_3(project, model, drafts):
    model.intercept = lambda call: Answer({"error": {"message": "down"}}, 503)
    suggest(project, code=3)
    assert len(list((project.folder / "golden").iterdir())) == 1


def test_a_reply_with_no_drafts_is_reported(project, model, drafts):
    model.intercept = lambda call: reply("I would rather not.")
    assert "the model drafted no probe" in suggest(project)


def test_an_edit_made_while_the_model_works_is_kept(project, model, drafts):
    drafting = model.intercept

    def edit(call):
        next((project.folder / "golden").iterdir()).write_text("probes:\n")
        return drafting(call)

    model.intercept = edit
    assert "was edited meanwhile" in suggest(project)
    assert probes(project) == []


def test_a_missing_config_or_suite_is_found_before_importing(project, drafts):
    assert "Did you mean `support`?" in suggest(project, "--suite", "suport", code=2)
    assert "context-rot init" in suggest(project, "--config", "none.yml", code=2)
    assert not (project.folder / "golden").exists()


def test_an_application_suite_is_never_the_one_that_drafts(project, drafts):
    project.settings["suites"] = {"app": {"app": {"command": "true"}}, "support": project.suite}
    project.save()
    args = ("import", "chat.jsonl", "--out", "elsewhere", "--suggest")

    named = project.run(*args, "--suite", "app")

    assert (named.code, "needs a suite with a `prompt`" in named.output) == (2, True)
    assert "Kept 1 of 1 draft" in project.run(*args).output
