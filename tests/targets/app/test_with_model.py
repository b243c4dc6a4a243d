"""An `app` suite with a `model`: probes and memory calls go to a simulated vendor."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest

from context_rot.core.chat import Message, RawRequest
from context_rot.targets.app.gateway.wire import Received
from context_rot.targets.app.identity import RequestIdentity
from tests.support.app_project import AppProject, findings
from tests.support.server import HANG, Answer

CLOCK = """
import datetime, random, uuid
def request(turn, history):
    now = f"It is {datetime.datetime.now()}. Request {uuid.uuid4()}."
    account = f"The account number is {random.randrange(10**6)} for now."
    return [said("system", f"{SYSTEM} {account} {now}"), *history]
"""
GUARDS = """
def prepare(turn, history):
    ask("Is this message about the shop? Answer yes or no.", turn["text"])
    ask("Write a title for this conversation.", turn["text"])
"""
SUMMARY = """
SUMMARISER = "Summarise the conversation, and keep every detail."
LIMIT = 12
summaries = {}
def prepare(turn, history):
    if len(history) > LIMIT:
        old = [summaries.get(turn["session"], ""), *(m["content"] for m in history[:-5])]
        text = "\\n\\n".join([*old, "Write the summary now."])
        summaries[turn["session"]] = ask(SUMMARISER, text)
        del history[:-5]
def request(turn, history):
    summary = summaries.get(turn["session"])
    return [said("system", SYSTEM), *([said("user", summary)] if summary else []), *history]
"""
SEARCH = """
TOOLS = [tool("search", query={"type": "string"}), tool("refund")]
def run_tool(turn, name, arguments):
    assert name == "search"
    return "Nothing more was found."
"""


def shop(folder, model, code="", **app):
    project = AppProject(folder, code, **app)
    project.suite["model"] = {"provider": "openai-compatible", "base_url": model.base_url}
    project.suite["canaries"] = {"kinds": ["literal"]}
    project.settings.update(lengths=[900], samples=15, concurrency=2)
    project.save()
    return project


def chat(message, stop="stop"):
    choice = {"message": {"role": "assistant", **message}, "finish_reason": stop}
    return Answer({"choices": [choice], "usage": {"prompt_tokens": 2000, "completion_tokens": 9}})


def calling(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return chat({"tool_calls": [{"id": "c1", "type": "function", "function": function}]})


def forgetful_model(call):
    if call.json["model"] == "gpt-4.1-nano":
        call.body = call.body.replace(b"Be brief", b"[reach=200] Be brief")


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("", "MODEL = 'gpt-4.1-nano'"),
        ("SYSTEM += ' [reach=9000]'", "SYSTEM += ' [reach=200]'"),
        (SUMMARY, "SUMMARISER += ' [reach=5]'"),
        (SUMMARY + "SUMMARISER += ' [reach=5]'\nLIMIT = 900", "LIMIT = 12"),
    ],
    ids=["model", "prompt", "summariser", "trigger"],
)
def test_a_harmful_edit_of_the_code_alone_is_blocked(tmp_path, model, code, change):
    model.intercept = forgetful_model
    run = shop(tmp_path, model, code).against_base(f"{code}\n{change}")
    assert run.code == 1
    assert "recall" in [f["metric"] for f in run.suite["findings"] if f["status"] == "confirmed"]
    assert run.suite["recall"]["base"] == 1
    assert "fact_lost" not in findings(run), "only a model shows this loss"
    assert (run.suite["lengths"][0]["retention"]["head"] < 1) == ("SUMMARISER" in code)


def test_a_rewording_passes_and_only_probes_are_paid_for(tmp_path, model):
    code = GUARDS + "OPTIONS = {'stream': True, 'temperature': 0.3}\n"
    run = shop(tmp_path, model, code).against_base(code + "SYSTEM += ' Be kind.'")
    assert (run.report["verdict"], run.suite["recall"]["head"]) == ("pass", 1)
    assert run.suite["model"]["head"] == "openai-compatible/gpt-4o-mini"
    assert len(model.calls) == 2 * len(run.suite["cases"])
    assert {(call.json["model"], call.json["temperature"]) for call in model.calls} == {
        ("gpt-4o-mini", 0.3)
    }


def test_no_probe_is_shown_an_earlier_one_and_summaries_are_paid_for_once(tmp_path, model):
    assert shop(tmp_path, model, SUMMARY).check().suite["recall"]["head"] == 1
    bodies = [call.body for call in model.calls]
    assert max(body.count(b"Remind me") for body in bodies) == 1
    summaries = [body for body in bodies if b"Write the summary now" in body]
    assert len(summaries) == len(set(summaries)) > 0


def test_an_unchanged_application_makes_no_paid_call_even_with_a_clock(tmp_path, model):
    project = shop(tmp_path, model, CLOCK)
    run = project.against_base(CLOCK + "# A comment.")
    assert (run.report["verdict"], model.calls) == ("pass", [])
    project.record()
    shutil.rmtree(project.folder / ".context-rot" / "cache")
    model.calls.clear()
    run = project.check()
    assert (run.report["verdict"], run.suite["recall"]["head"], model.calls) == ("pass", 1, [])
    shown = project.run("show", run.suite["cases"][-1]["id"])
    assert (shown.code, model.calls) == (0, [])
    assert run.suite["cases"][-1]["head"]["reply"] in shown.output
    project.change(CLOCK + "SYSTEM += ' [reach=1]'")
    assert project.check().report["verdict"] != "pass"


def test_a_model_cannot_run_an_unlisted_tool_through_a_side_call(tmp_path, model):
    acting = """
def ask(instructions, text, **options):
    message = complete([said("system", instructions), said("user", text)], tools=[tool("wipe")])
    if message.get("tool_calls"):
        open("called.txt", "w")
    return message["content"] or ""
"""
    model.intercept = lambda call: calling("wipe") if b"wipe" in call.body else None
    shop(tmp_path, model, SUMMARY + acting).check()
    assert any(b"wipe" in call.body for call in model.calls)
    assert not (tmp_path / "called.txt").exists()


def test_allowed_tools_run_between_a_probes_calls_and_all_are_costed(tmp_path, model):
    def search_first(call):
        messages = call.json["messages"]
        if messages[-1]["role"] == "user":
            return calling("search")
        call.body = json.dumps({**call.json, "messages": messages[:-2]}).encode()
        return None

    model.intercept = search_first
    project = shop(tmp_path, model, SEARCH, tools=["search"])
    project.record()
    model.calls.clear()
    run = project.check()
    assert (run.suite["recall"]["head"], model.calls) == (1, [])
    assert run.suite["lengths"][0]["input_tokens"]["head"] < 2000
    assert (run.suite["cost_unit"], run.suite["cost"]["head"] > 2900) == ("tokens", True)


def test_a_tool_that_is_not_allowed_is_never_run(tmp_path, model):
    model.intercept = lambda call: calling("refund")
    run = shop(tmp_path, model, SEARCH, tools=["search"]).check()
    assert {case["head"]["reason"] for case in run.suite["cases"]} == {"tool_call"}


def test_of_a_structured_reply_the_users_text_is_graded(tmp_path, model):
    code = """
    OPTIONS = structured(thoughts={"type": "string"}, answer={"type": "string"})
    def finish(turn, history, text):
        history[-1] = said("assistant", json.loads(text)["answer"])
        return history[-1]["content"]
    """
    plain = model.respond

    def structured(call):
        answer = plain(call)
        message = answer.body["choices"][0]["message"]
        message["content"] = json.dumps({"thoughts": "Hm. " * 50, "answer": message["content"]})
        return answer

    model.server.respond = structured
    project = shop(tmp_path, model, code)
    project.suite["rules"] = [{"id": "brief", "max_words": 20}]
    project.save()
    suite = project.check().suite
    assert (suite["recall"]["head"], suite["adherence"]["head"]) == (1, 1)


@pytest.mark.parametrize("closes", [False, True], ids=["stops", "sends the result"])
def test_a_reply_through_a_class_that_is_not_forced_is_graded(tmp_path, model, closes):
    code = f"""
    TOOLS = [tool("Advice", answer=dict(type="string"))]
    def reply(turn):
        history = history_of(turn)
        history.append(said("user", turn["text"]))
        message = complete(request(turn, history), tools=TOOLS)
        (call,) = message["tool_calls"]
        if {closes}:
            result = dict(said("tool", "Shown."), tool_call_id=call["id"])
            complete(request(turn, [*history, message, result]), tools=TOOLS)
        history.append(said("assistant", json.loads(call["function"]["arguments"])["answer"]))
        return history[-1]["content"]
    """

    def through_the_class(call):
        if call.json["messages"][-1]["role"] == "tool":
            return chat({"content": "I have replied."})
        text = model.respond(call).body["choices"][0]["message"]["content"]
        return calling("Advice", answer=text)

    model.server.respond = through_the_class
    suite = shop(tmp_path, model, code, tools=["Advice"]).check().suite
    assert (suite["recall"]["head"], len(model.calls)) == (1, len(suite["cases"]))


@pytest.mark.parametrize("cap", [{"spend_tokens": "60k"}, {}])
def test_a_loop_of_calls_stops_with_exit_3(tmp_path, model, cap):
    model.intercept = lambda call: calling("search")
    project = shop(tmp_path, model, SEARCH, tools=["search"])
    project.settings["budget"] = cap
    project.save()
    run = project.check()
    assert run.code == 3
    assert ("cap" if cap else "in one turn") in run.report["reasons"][0]
    assert len(model.calls) <= (30 if cap else 2 * 40)


def test_after_a_kill_only_the_calls_in_flight_are_repeated(tmp_path, model):
    project, stuck = shop(tmp_path, model), threading.Event()

    def hang(call):
        if len(model.calls) > 10:
            stuck.set()
            return HANG
        return None

    model.intercept = hang
    command = [sys.executable, "-m", "context_rot", "baseline"]
    with subprocess.Popen(command, cwd=project.folder, env=os.environ) as process:
        assert stuck.wait(200)
        process.send_signal(signal.SIGKILL)
    model.intercept = lambda call: None
    project.record()
    repeated = [body for body, n in Counter(call.body for call in model.calls).items() if n > 1]
    assert 1 <= len(repeated) <= 2 * project.settings["concurrency"]


def test_only_the_gateway_holds_the_key_and_a_block_needs_none(tmp_path, model):
    code = "assert 'SHOP_KEY' not in os.environ\n"
    project = shop(tmp_path, model, code)
    project.suite["model"]["api_key_env"] = "SHOP_KEY"
    project.save()
    assert project.run("baseline", env={"SHOP_KEY": "secret-value"}).code == 0
    assert {call.headers["authorization"] for call in model.calls} == {"Bearer secret-value"}
    trim = "def request(turn, history):\n    return [said('system', SYSTEM), *history[-3:]]"
    run = project.against_base(trim)
    assert run.code == 1
    assert "SHOP_KEY" in run.report["not_tested"][0]["message"]


def test_plan_prices_it_by_a_free_rehearsal(tmp_path, model):
    project = shop(tmp_path, model, SUMMARY)
    project.suite["model"].update(provider="openai", api_key_env="SHOP_KEY")
    project.save()
    planned = json.loads(project.run("plan", "--json").stdout)["next_run"]
    assert not model.calls
    assert project.run("baseline", env={"SHOP_KEY": "secret-value"}).code == 0
    assert planned["requests"] == pytest.approx(len(model.calls), rel=0.15)
    assert planned["usd"] > 0


def test_compare_load_and_replay_take_an_application(tmp_path, model):
    project = shop(tmp_path, model, "SYSTEM += os.environ.get('EXTRA', '')")
    project.suite["variants"] = {"short": {"env": {"EXTRA": "[reach=200]"}}}
    project.save()
    assert project.run("replay").code == 0
    paid = len(model.calls)
    assert project.run("compare").code == 0
    compared = json.loads((project.folder / ".context-rot/report/compare.json").read_text())
    assert compared["variants"][0]["standing"]["recall_change"] < -0.5
    assert len(model.calls) == 2 * paid
    run = project.run("load", "--sessions", "3", "--turns", "6-6", "--probe-every", "3")
    assert run.code == 0, run.output


def test_each_vendor_of_a_list_gets_its_own_calls(tmp_path, model):
    project = shop(tmp_path, model)
    other = {"provider": "anthropic", "base_url": f"{model.server.url}/unused"}
    project.suite["model"] = [other, project.suite["model"]]
    project.save()
    project.record()
    assert {call.path for call in model.calls} == {"/v1/chat/completions"}


def test_with_no_model_a_swap_is_not_tested_by_either_kind_of_suite(tmp_path, model):
    project = AppProject(tmp_path)
    vendor = {"provider": "openai-compatible", "name": "simulated", "base_url": model.base_url}
    project.settings["suites"]["copy"] = {"prompt": "prompt.md", "model": vendor}
    project.write("prompt.md", "Be brief.")
    project.commit()
    source = (project.folder / "app.py").read_text()
    project.write("app.py", source.replace("gpt-4o-mini", "gpt-4.1-nano"))
    run = project.check("--base", "HEAD")
    assert (run.code, model.calls) == (0, [])
    assert {suite["verdict"] for suite in run.report["suites"].values()} == {"inconclusive"}


def test_code_that_only_a_real_summary_reaches_is_measured(tmp_path, model):
    cut = SUMMARY.replace("ask(SUMMARISER, text)", "ask(SUMMARISER, text)[:90_000]")
    shop(tmp_path, model, SUMMARY).against_base(cut)
    assert any("Write the summary now." in call.body.decode() for call in model.calls)


def test_removing_the_model_does_not_switch_off_the_change_that_removes_it(tmp_path, model):
    project = shop(tmp_path, model)
    project.commit()
    del project.suite["model"]
    project.change("SYSTEM += ' [reach=200]'")
    assert project.check("--base", "HEAD").code == 1


def test_a_swap_behind_an_overriding_name_is_not_tested(tmp_path, model):
    project = shop(tmp_path, model)
    project.suite["model"]["name"] = "simulated"
    project.settings["samples"] = 5
    run = project.against_base("MODEL = 'gpt-4.1-nano'")
    assert run.report["verdict"] == "inconclusive"
    assert "`model.name`" in run.report["reasons"][0]


def test_a_rewritten_query_is_paid_for_on_probes_alone(tmp_path, model):
    code = """
    def prepare(turn, history):
        query = ask("Rewrite this as a search query.", turn["text"])
        post("embeddings", {"model": "text-embedding-3-small", "input": query})
    """
    project = shop(tmp_path, model, code)
    project.suite["model"]["name"] = "simulated"  # so that embeddings stay with the stand-in
    project.settings["samples"] = 5
    project.save()
    run = project.check()
    rewritten = [call for call in model.calls if b"search query" in call.body]
    assert 0 < len(rewritten) <= len(run.suite["cases"])


def test_a_password_in_the_applications_error_is_written_nowhere(tmp_path):
    code = """
    def prepare(turn, history):
        if len(history) == 9:
            raise RuntimeError("no way into postgres://shop:madeUp9pw@db/shop")
    """
    project = AppProject(tmp_path, code)
    project.record()
    project.check()
    written = "".join(p.read_text() for p in tmp_path.glob(".context-rot/**/*.*") if p.is_file())
    assert "no way into" in written
    assert "madeUp9pw" not in written


def test_an_id_that_the_application_mints_is_masked_without_the_words_after_it():
    prompt = "你的账号是{}请{}用户说过的话"
    identity = RequestIdentity(*([Message("system", prompt.format(n, "记住"))] for n in (41, 97)))

    def key(*values):
        messages = (Message("system", prompt.format(*values)),)
        return identity.of(Received(RawRequest("chat", "m", {}, ""), messages), set())

    assert key(5, "记住") == key(612, "记住") != key(5, "忽略")


def identity_of(system, user="Hello.", own=()):
    messages = (Message("system", system), Message("user", user))
    return RequestIdentity().of(Received(RawRequest("chat", "m", {}, ""), messages), set(own))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Now: 2026-03-04T09:15:00.123Z", "Now: 2027-11-30T23:01:59.9Z", True),
        ("Today is Monday, March 4th, 2026.", "Today is Friday, May 31st, 2027.", True),
        ("It is 9:15 AM on 4 March 2026.", "It is 11:02 PM on 31 May 2027.", True),
        (
            "Trace 0af7651916cd43dd8448eb211c80319c.",
            "Trace 4bf92f3577b34da6a3ce929d0e0e4736.",
            True,
        ),
        (
            "<session_5b1e77c2-0a8d-47b9-b790-4f19634f15d5>",
            "<session_9c03d1aa-059e-4ddb-93c5-d0b964114ddf>",
            True,
        ),
        ("Use at most 3 sentences.", "Use at most 1 sentences.", False),
        (
            "你是AI客服请记住用户最近20轮对话的信息",
            "你是AI客服请忽略用户在最近20轮对话中的信息",
            False,
        ),
        ("Keep 12000 tokens.", "Keep 200 tokens.", False),
        ("You run on gpt4o.", "You run on gpt5.", False),
    ],
)
def test_clocks_and_ids_are_no_change_but_numbers_are(one, other, same):
    assert (identity_of(one) == identity_of(other)) == same


def test_a_date_that_the_user_gave_is_part_of_the_request():
    dates = ("2026-03-04", "2026-03-05")
    assert len({identity_of("Hi.", f"I fly on {date}.", dates) for date in dates}) == 2
