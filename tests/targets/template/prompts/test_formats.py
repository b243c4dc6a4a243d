"""Chat files, keys and Prompty."""

import json

import pytest

from context_rot.config.setup import PromptSource
from context_rot.core.chat import Message, ToolCall
from context_rot.core.errors import InputError
from context_rot.files.tree import DiskTree, MemoryTree, RecordingTree
from context_rot.targets.template.prompts import load_prompt
from tests.targets.template.prompts.helpers import CONFIG, HISTORY, QUESTION, TOOLS, ask, load, said

CHAT = """\
modelParameters: {temperature: 0}
testData: [{input: hi, tone: dry}]
messages:
  - role: ' System '
    content:
      - {type: text, text: One.}
      - type: text
        text: |
          Two.
          Be {{tone}}.
  - role: user
    content: 'Q: {{input}}'
evaluators: [{contains: '{{expected}}'}]
"""


def test_a_chat_file_sends_only_its_messages():
    prompt = load("p.prompt.yml", CHAT, bind={"question": "input"})
    assert ask(prompt, tone="warm") == [
        ("system", "One.\n\nTwo.\nBe warm."),
        *said(HISTORY),
        ("user", "Q: What is my code?"),
    ]
    assert (prompt.variables, prompt.sample) == ({"tone"}, {"tone": "dry"})
    assert "`modelParameters`" in prompt.notes[0]
    with pytest.raises(InputError, match=r"yml:10: the variable `tone`"):
        ask(prompt)


def test_json_is_read_as_json_whatever_its_escapes_and_tabs():
    body = {"system": "Smile 😀", "messages": [{"role": "user", "content": "{{ x }}"}]}
    prompt = load("p.json", json.dumps(body, indent="\t"))
    assert ask(prompt, (), x="a")[:2] == [("system", "Smile 😀"), ("user", "a")]
    with pytest.raises(InputError, match=r"p\.json:6"):
        ask(prompt)


def test_example_calls_in_a_chat_file_are_kept():
    call = {"id": "c", "function": {"name": "find", "arguments": {"q": 1}}}
    messages = [
        {"role": "user", "content": "Find it"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "here"},
    ]
    assert load("p.json", json.dumps(messages)).render((), QUESTION, {})[1:3] == (
        Message("assistant", calls=(ToolCall("c", "find", '{"q": 1}'),)),
        Message("tool", "here", call_id="c"),
    )


def test_doubled_braces_are_escapes_in_every_message_of_a_file_of_format_strings():
    text = """[["system", "Reply {{\\"a\\": 1}}"], ["human", "{question}"]]"""
    assert ask(load("p.json", text), ())[0] == ("system", 'Reply {"a": 1}')


def test_a_literal_chat_file_keeps_its_turns():
    text = "- {role: system, content: '{{#if a}}'}"
    assert ask(load("p.yml", text, format="plain"))[0] == ("system", "{{#if a}}")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("- {role: user, content: a}\n- {role: robot, content: b}", r":2: `robot` is not a role"),
        ("- {role: user, contents: a}", "no `content`"),
        ("- {content: a}", "no `role`"),
        ("- {role: user, content: [{type: image_url}]}", "`image_url`, not text"),
        ("- {role: assistant, tool_calls: [{}]}", "incomplete"),
        ("name: a\nagent: {brief: the longest text}", r"key: .*`agent\.brief`"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_broken_chat_file_is_refused_at_load(text, error):
    with pytest.raises(InputError, match=error):
        load("p.yml", text)


def test_a_template_that_renders_to_broken_json_says_so():
    with pytest.raises(InputError, match="once rendered, this is not valid JSON"):
        ask(load("p.json", '[{"role": "user", "content": {{ question }} '))


@pytest.mark.parametrize(
    ("name", "text", "key"),
    [
        (
            "a.yml",
            "agent:\n  templates:\n    system: |\n      Hi {{ x }}\n",
            "agent.templates.system",
        ),
        ("a.json", '{"v1.2": [{"text": "Hi {x}"}]}', "v1.2.0.text"),
        ("a.toml", '[agent]\nprompt = """\nHi {x}\n"""', "agent.prompt"),
        ("a.yml", "chat: [{role: system, content: 'Hi {{ x }}'}]", "chat"),
    ],
)
def test_a_prompt_can_be_held_under_a_key(name, text, key):
    assert ask(load(name, text, key=key), x="Sam")[0] == ("system", "Hi Sam")


def test_a_misspelt_key_gets_a_suggestion():
    with pytest.raises(InputError, match=r"context-rot\.yml:7.*Did you mean `system`"):
        load("a.yml", "agent: {system: Hi}", key="agent.sytem")


def test_prompty_offers_its_sample_without_using_it_or_the_environment(monkeypatch):
    monkeypatch.setenv("WHO", "leaked")
    header = "inputs: {tone: {default: dry}}\nsample: ${file:s.json}"
    files = {
        "p/a.prompty": f"---\n{header}\n---\n# System:\n{{{{ who }}}} ${{ENV:WHO}}",
        "p/s.json": '{"who": "${ENV:WHO}", "question": "Hm?"}',
    }
    tree = RecordingTree(MemoryTree(files))
    prompt = load_prompt(tree, PromptSource(CONFIG, "p/a.prompty"))
    assert list(tree.sources) == ["p/a.prompty"]
    assert prompt.sample == {"tone": "dry", "who": "${ENV:WHO}"}
    assert ask(prompt, who="Sam")[0] == ("system", "Sam ${ENV:WHO}")
    with pytest.raises(InputError, match="`who` is not set"):
        ask(prompt)


def test_every_corpus_prompt_renders(corpus):
    tree = DiskTree(corpus / "prompts")
    paths = tree.glob("**")
    assert len(paths) >= 19
    for path in paths:
        source = PromptSource(CONFIG, path)
        bind = {"history": "previous_messages", "documents": "documentation"}
        bind |= {"question": "newMessage"} if "multi-turn" in path else {}
        prompt = load_prompt(tree, source, {} if path.endswith("chat.prompty") else bind)
        variables = dict.fromkeys(prompt.variables, "" if "additional" in path else "FILLED")
        if path.endswith("chat.prompty"):
            prompt = load_prompt(tree, source, {"documents": "documentation"})
            person = dict.fromkeys(("firstName", "lastName", "age", "membership"), "FILLED")
            variables = {"customer": {**person, "orders": []}}
        messages = prompt.render(TOOLS, Message("user", "Q?", documents=("PLANTED",)), variables)
        text = "\n".join(message.text for message in messages)
        assert messages[-6:-1] == TOOLS, path
        assert messages[-1].role == "user"
        assert "Q?" in messages[-1].text
        assert text.count("PLANTED") == 1
        assert not any(mark in text for mark in ("{{", "{%", *(f"{{{v}}}" for v in variables)))
