import asyncio
from dataclasses import replace
from types import SimpleNamespace

from context_rot.cases.model import Slot
from context_rot.config.setup import HistoryPolicy, PromptSource, Summarize
from context_rot.core.chat import Message, Reply, split_exchanges
from context_rot.core.golden import Expect, Plant, Probe
from context_rot.files.tree import MemoryTree
from context_rot.targets.template.target import TemplateTarget
from tests.support.golden import SETUP, TOKENIZER, WHERE, session

SESSION = session(1, 30, tools=True)
PROBES = (Probe("a", "What is my locker code?"), Probe("b", "Where is the blue vase?"))


def converse(messages=SESSION.messages, files=(), ask=None, probes=PROBES, source=SESSION, **setup):
    """The summaries made and the turns asked. `ask` is the summariser."""
    tree = MemoryTree({"prompt.j2": "Be brief.", **dict(files)})
    target = TemplateTarget(replace(SETUP, **setup), tree, TOKENIZER)

    async def respond(call):
        return Reply("Noted.") if call.main else await ask(call.model, call.request)

    async def play():
        async with target.open(Slot(source, probes, "", ""), respond) as conversation:
            summaries, turns = await conversation.replay(messages), await conversation.ask(probes)
        requests = [turn.main.request for turn in turns]
        return SimpleNamespace(summaries=summaries, turns=turns, requests=requests)

    return asyncio.run(play())


def sent(policy, messages=SESSION.messages, **more):
    return converse(messages, history=policy, **more)


def test_requests_of_one_context_share_all_but_the_question():
    first, second = converse().requests
    assert first.messages == (Message("system", "Be brief."), *SESSION.messages, PROBES[0].question)
    assert first.shared == second.shared == len(first.messages) - 1


def test_nothing_is_marked_shared_when_the_question_comes_first_or_alone():
    prompty = {"p.prompty": "---\nname: p\n---\nsystem:\nAnswer {{ question }}"}
    early = converse(files=prompty, prompt=PromptSource(WHERE, "p.prompty"))
    assert [request.shared for request in early.requests] == [0, 0]
    assert converse(probes=PROBES[:1]).requests[0].shared == 0


def test_a_probes_variables_override_the_sessions_and_those_the_suites():
    request = converse(
        files={"prompt.j2": "{{ a }} {{ b }} {{ c }}"},
        vars=dict.fromkeys("abc", "suite"),
        source=replace(SESSION, vars={"b": "session", "c": "session"}),
        probes=(replace(PROBES[0], vars={"c": "probe"}),),
    ).requests[0]
    assert request.messages[0].text == "suite session probe"


def test_a_reminder_comes_just_before_the_question():
    reminder = PromptSource(WHERE, "r.j2")
    request = converse(
        files={"r.j2": "Mind {{ x }}."}, vars={"x": "it"}, reminder=reminder
    ).requests[0]
    assert request.messages[-2:] == (Message("system", "Mind it."), PROBES[0].question)


def test_tools_are_inferred_from_calls_and_expectations_unless_a_file_gives_them():
    probes = (Probe("a", "Book it.", Expect(tool="book", args={"seats": 2})),)
    book, manual = converse(probes=probes).requests[0].tools
    assert (book.name, book.parameters["properties"]) == ("book", {"seats": {"type": "number"}})
    assert (manual.name, list(manual.parameters["properties"])) == ("get_manual", ["item"])
    given = converse(files={"tools.json": '[{"name": "search"}]'}, tools="tools.json")
    assert [tool.name for tool in given.requests[0].tools] == ["search"]


def test_keep_last_keeps_as_many_whole_exchanges_as_fit():
    history = sent(HistoryPolicy(keep_last=400)).requests[0].messages[1:-1]
    exchanges = split_exchanges(SESSION.messages)
    count = len(split_exchanges(history))
    assert history == sum(exchanges[-count:], ())
    assert TOKENIZER.messages(history) <= 400 < TOKENIZER.messages(exchanges[-count - 1] + history)


def test_dropped_tool_results_leave_every_call_answered():
    messages = sent(HistoryPolicy(drop_tool_results=2)).requests[0].messages
    results = [message.text for message in messages if message.role == "tool"]
    assert results[:-2] == ["[result removed]"] * 8
    assert all("oil it" in text for text in results[-2:])


def test_retrieve_finds_each_questions_own_exchange_or_document():
    fact = Plant.said("My locker code is 4821.").messages
    page = Plant.retrieved({"text": "The blue vase is in the attic."}).messages
    locker, vase = sent(HistoryPolicy(retrieve=1), (*fact, *page, *SESSION.messages)).requests
    assert locker.messages[1:] == (*fact, PROBES[0].question)
    assert len(vase.messages) == 2
    assert "in the attic" in vase.messages[1].text


def test_each_crossing_summarises_the_last_summary_with_the_teams_own_prompt():
    asked = []

    async def summariser(model, request):
        asked.append(request)
        return Reply(f"summary number {len(asked)}")

    policy = Summarize(at=600, keep=150, prompt=PromptSource(WHERE, "compact.md"))
    played = sent(HistoryPolicy(summarize=policy), files={"compact.md": "Squeeze."}, ask=summariser)
    history = played.requests[0].messages[1:-1]
    assert len(asked) == len(played.summaries) >= 3
    assert asked[0].messages[0].text == "Squeeze."
    assert "summary number 1" in asked[1].messages[1].text
    assert history[0].text.endswith(f"summary number {len(asked)}")
    assert history[2:] == SESSION.messages[len(SESSION.messages) - len(history) + 2 :]
    assert TOKENIZER.messages(history) <= 600


def test_a_failed_summary_is_an_error_and_not_an_empty_memory():
    async def broken(model, request):
        return Reply(stop="error", detail="HTTP 500")

    played = sent(HistoryPolicy(summarize=Summarize(600, 150)), ask=broken)
    assert played.turns[0].reply == Reply(stop="error", detail="the summariser: HTTP 500")


def test_the_teams_own_policy_runs():
    policy = HistoryPolicy(python=PromptSource(WHERE, python="trim:last"))
    files = {"trim.py": "def last(messages):\n    return messages[-2:]\n"}
    assert sent(policy, files=files).requests[0].messages[1:-1] == SESSION.messages[-2:]
