import pytest

from context_rot.config.setup import PromptSource
from context_rot.core.chat import Message
from context_rot.core.errors import InputError
from context_rot.files.tree import MemoryTree
from context_rot.targets.template.prompts import history_hook, load_prompt
from tests.targets.template.prompts.helpers import CONFIG, HISTORY, QUESTION, TOOLS, ask, said

SOURCE = PromptSource(CONFIG, python="app:build")


def prompt_of(code, **bind):
    return load_prompt(MemoryTree({"app.py": code}), SOURCE, bind)


def policy_of(code):
    return history_hook(MemoryTree({"app.py": code}), SOURCE)


def test_a_string_is_the_system_prompt_and_is_made_once():
    prompt = prompt_of(
        "calls = []\n"
        "def build(brand, tone='dry'):\n"
        "    calls.append(1)\n"
        "    return f'{brand} {tone} {len(calls)}'"
    )
    assert prompt.variables == {"brand"}
    for history in (HISTORY, TOOLS):
        got = ask(prompt, history, brand="Acme", unused=1)
        assert got == [("system", "Acme dry 1"), *said(history), ("user", QUESTION.text)]
    with pytest.raises(InputError, match=r"app\.py:2: the variable `brand` is not set"):
        ask(prompt)


def test_a_function_may_build_the_whole_request():
    prompt = prompt_of(
        "def build(vars, chat, question, documents):\n"
        "    return [{'role': 'system', 'content': str(vars)}, *chat,\n"
        "            ('system', 'Remember.'), ('human', f'{documents} {question}')]",
        history="chat",
    )
    messages = prompt.render(TOOLS, Message("user", "Q", documents=("d", {"a": 1})), {"x": 1})
    assert [id(m) for m in messages[1:-2]] == [id(m) for m in TOOLS]
    assert said([messages[0], *messages[-2:]]) == [
        ("system", "{'x': 1}"),
        ("system", "Remember."),
        ("user", "['d', {'a': 1}] Q"),
    ]


@pytest.mark.parametrize(("value", "error"), [("None", "returned None"), ("[{'a': 1}]", "`role`")])
def test_a_wrong_result_is_explained(value, error):
    with pytest.raises(InputError, match=rf"app\.py:1: .*{error}"):
        ask(prompt_of(f"def build(): return {value}"))


def test_a_policy_keeps_its_system_messages_and_cannot_orphan_a_result():
    policy = policy_of(
        "def build(turns, /, question, keep=2):\n"
        "    return [{'role': 'system', 'content': question}] + turns[-keep:]"
    )
    kept = policy(TOOLS, QUESTION)
    assert [m.role for m in kept] == ["system", "user", "assistant"]
    assert (kept[0].text, "sun" in kept[1].text) == (QUESTION.text, True)
    assert kept[2] is TOOLS[-1]


def test_a_policy_that_ignores_the_question_runs_once_for_a_history():
    policy = policy_of(
        "calls = []\n"
        "def build(keep=1, messages=()):\n"
        "    calls.append(1)\n"
        "    return [('user', f'{len(messages)} {len(calls)}')]"
    )
    asked = [policy(h, Message("user", q)) for h, q in ((TOOLS, "a"), (TOOLS, "b"), (HISTORY, "a"))]
    assert [messages[0].text for messages in asked] == ["5 1", "5 1", "2 2"]


def test_a_policy_must_take_the_history():
    with pytest.raises(InputError, match="does not take the history"):
        policy_of("def build(question): return []")
