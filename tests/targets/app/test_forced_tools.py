"""A forced tool passes for structured output only where the request shows that it is."""

import pytest

from context_rot.core.chat import Tool
from context_rot.targets.app.forced_tools import answer_tool, only_formats_a_reply
from tests.support.app_project import AppProject, findings

INSTRUCTOR = "Correctly extracted `Order` with all the required parameters with correct types"


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("Order", INSTRUCTOR),
        ("final_result", "A trip."),
        ("final_result_Trip", "A trip."),
        ("trip", "Trip: The final response which ends this conversation"),
        ("json", "Respond with a JSON object."),
        ("json_tool_call", ""),
        ("PatchDoc", "Respond with JSONPatch operations to update the existing JSON document."),
        ("RouteQuery", "Route a question to the most relevant source."),
        *((name, "") for name in ("GradeDocuments", "ResponseFormatter", "extract", "Analysis")),
        *((name, "") for name in ("ExtractedFacts", "final_answer", "JSONOutput2")),
    ],
)
def test_a_format_is_known_by_a_frameworks_mark_or_by_every_word_of_its_name(name, description):
    assert only_formats_a_reply(Tool(name, description))


@pytest.mark.parametrize(
    ("name", "description"),
    [
        *((name, "") for name in ("Checkout", "WireMoney", "Shutdown", "Person", "User", "_")),
        *((name, "") for name in ("RoutePayment", "format_disk", "reply_to_ticket", "TweetReply")),
        *((name, "") for name in ("set_language", "submit_answer", "label_message", "付款_result")),
        ("Reply", "Sends an e-mail to the customer."),
        ("final_result", "Charge the card."),
    ],
)
def test_any_other_tool_might_act(name, description):
    assert not only_formats_a_reply(Tool(name, description))


@pytest.mark.parametrize(
    ("names", "answer"),
    [
        ("find_booking Advice Apology", "Advice"),
        ("GetWeather SendEmail Advice", "Advice"),
        ("get_results Calculator final_result", "final_result"),
        ("send_reply final_answer", "final_answer"),
        ("PatchDoc Memory", "Memory"),
        ("weather extract-1", "extract-1"),
        ("weather summarize FindBooking", None),
    ],
)
def test_of_several_tools_the_reply_goes_to_the_one_named_for_it(names, answer):
    assert answer_tool([Tool(name, "") for name in names.split()]) == (answer and Tool(answer, ""))


CLASSES = """
from concurrent.futures import ThreadPoolExecutor
CHOICE = "required"
def fill(name, history, *others):
    tools = [*others, tool(name, text={"type": "string"})]
    message = complete([said("system", name), *history], tools=tools, tool_choice=CHOICE)
    return json.loads(message["tool_calls"][0]["function"]["arguments"])["text"]
"""


def test_forced_tools_that_are_sent_together_are_named_together(tmp_path, monkeypatch):
    monkeypatch.setattr("context_rot.targets.app.instance._PARALLEL_SECONDS", 0)
    code = """
def prepare(turn, history):
    with ThreadPoolExecutor() as pool:
        for name in ("Screening", "Department"):
            pool.submit(fill, name, history, tool("find_booking"))
"""
    run = AppProject(tmp_path, CLASSES + code).run("plan")

    assert (run.code, "`Department`, `Screening`" in " ".join(run.output.split())) == (3, True)


def test_a_class_that_is_needed_and_not_forced_is_named_and_not_called(tmp_path):
    code = 'CHOICE = "auto"\ndef prepare(turn, history):\n    fill("Screening", history)'

    run = AppProject(tmp_path, CLASSES + code).run("plan")

    assert (run.code, "(`Screening`), list it" in " ".join(run.output.split())) == (3, True)


@pytest.mark.parametrize(("choice", "start"), [("required", 0), ("auto", 0), ("auto", 6)])
def test_a_listed_class_holds_the_facts_and_is_called_nowhere_else(tmp_path, choice, start):
    code = f"""
CHOICE, START = {choice!r}, {start}
TOOLS, KEEP = [] if START else [tool("Profile", text={{"type": "string"}})], 0
def run_tool(turn, name, arguments):
    sys.exit("called")
def request(turn, history):
    others = [] if START else [tool("find_booking")]
    notes = fill("Profile", history[KEEP:], *others) if len(history) > START else ""
    return [said("system", SYSTEM + " " + notes), history[-1]]
"""
    project = AppProject(tmp_path, CLASSES + code, tools=["Profile"])

    run = project.against_base(f"{CLASSES}{code}KEEP = -1")

    assert (findings(run), run.suite["lengths"][0]["retention"]["base"]) == (["fact_lost"], 1)
