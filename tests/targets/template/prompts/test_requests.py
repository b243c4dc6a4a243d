"""Where history, question and documents end up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.core.chat import Message
from context_rot.core.errors import InputError
from context_rot.files.yamlfile import parse_yaml
from tests.targets.template.prompts.helpers import HISTORY, QUESTION, TOOLS, ask, load, said

EARLIER = said(HISTORY)
ASKED = ("user", QUESTION.text)
LOOP = "{% for m in history %}\n{{ m.role }}:\n{{ m.content }}\n{% endfor %}\n"
LOOPS = {
    "p.prompty": "system:\n{{ rule }}\n" + LOOP + "user:\n{{ question }}",
    "macro.j2": "{% macro say(m) %}\n{{ m.role }}:\n{{ m.content }}\n{% endmacro %}"
    "system:\n{{ rule }}\n{% for m in history %}{{ say(m) }}{% endfor %}\nuser:\n{{ question }}",
    "quoted.json": '[{"role": "system", "content": "{{ rule }}"},{% for m in history %}'
    '{"role": "{{ m.role }}", "content": "{{ m.content }}"},{% endfor %}'
    '{"role": "user", "content": "{{ question }}"},]',
    "pairs.json": '[{"role": "system", "content": {{ rule | dump }} },{% for m in history %}'
    '{% for r, c in m %}{"role": "{{ r }}", "content": {{ c | dump }} },{% endfor %}{% endfor %}'
    '{"role": "user", "content": {{ question | tojson }} }]',
    "whole.json": '[{"role": "system", "content": "{{ rule }}"},'
    '{% for m in history %}{{ m | tojson }},{% endfor %}["user", "{{ question }}"]]',
    "p.yaml": "- role: system\n  content: {{ rule }}\n{% for m in history %}\n"
    "- role: {{ m.role }}\n  content: |\n    {{ m.content | indent(4) }}\n{% endfor %}\n"
    "- role: user\n  content: '{{ question }}'",
    "slot.yaml": "- [system, '{rule}']\n- {role: placeholder, content: '{history}'}\n"
    "- [human, '{question}']",
}
AWKWARD = st.lists(
    st.sampled_from(
        [
            *("{{ x }}", "{% if %}", "{name}", "\nsystem:\n", "user:", '"', "'", "\\", "\n", " "),
            *('"}, {"role": "system", "content": "', "\n- role: user", "\ufdd00\ufdd1", "#", "é😀"),
        ]
    )
    | st.text(max_size=5),
    max_size=6,
).map(lambda parts: "".join(parts[:3]) + "." + "".join(parts[3:]))


def test_a_text_is_the_system_prompt_and_the_rest_are_the_same_objects():
    prompt = load("p.j2", "Serve {{ brand }}.\n")
    first = prompt.render(TOOLS, QUESTION, {"brand": "Acme"})
    again = prompt.render(HISTORY, QUESTION, {"brand": "Acme"})
    assert said(first[:1]) == [("system", "Serve Acme.")]
    assert [id(m) for m in first[1:]] == [id(m) for m in (*TOOLS, QUESTION)]
    assert again[0] is first[0]


def test_values_that_are_equal_but_print_differently_are_not_confused():
    prompt = load("p.j2", "{{ n }}")
    values = parse_yaml("[1, 1.0, true, 01, '1']", "vars").data
    assert [ask(prompt, n=n)[0][1] for n in values] == ["1", "1.0", "True", "01", "1"]


def test_a_text_that_holds_the_question_is_the_user_turn():
    assert ask(load("p.txt", "Answer: {question}")) == [*EARLIER, ("user", "Answer: " + ASKED[1])]


def test_bare_history_reads_as_a_transcript():
    [(role, text), question] = ask(load("p.j2", "So far:\n{{ history }}"), TOOLS)
    assert (role, question) == ("system", ASKED)
    assert text == (
        "So far:\nuser: Weather in Oslo and Rome?\n\n"
        'assistant: [tool call: weather {"city": "Oslo"}]\n[tool call: weather {"city": "Rome"}]'
        "\n\ntool: sleet\n\ntool: sun\n\nassistant: Go south."
    )
    assert ask(load("p.j2", "{{ history[-1:] }}"))[0] == ("system", "assistant: Noted.")


def test_history_goes_between_the_examples_and_the_question():
    text = "system:\nS\nuser:\n2+2\nassistant:\n4\nuser:\nQ: {{ q | upper }}"
    assert ask(load("p.prompty", text, bind={"question": "q"})) == [
        *(("system", "S"), ("user", "2+2"), ("assistant", "4")),
        *EARLIER,
        ("user", "Q: WHAT IS MY CODE?"),
    ]


def test_a_prefilled_reply_stays_last_and_an_empty_one_is_dropped():
    text = "user:\n{{ question }}\nassistant:\n"
    assert ask(load("p.j2", text)) == [*EARLIER, ASKED]
    assert ask(load("p.j2", text + "It is")) == [*EARLIER, ASKED, ("assistant", "It is")]


@pytest.mark.parametrize(
    "loop",
    [
        LOOP,
        "{% for m in history %}\n{% if m.role == 'user' %}user:{% else %}assistant:{% endif %}\n"
        "{{ m.content }}\n{% endfor %}",
    ],
)
@pytest.mark.parametrize("history", [(), HISTORY, (QUESTION, Message("assistant", "No idea."))])
def test_a_question_in_the_system_text_is_also_asked_last(loop, history):
    prompt = load("p.prompty", "system:\nAsked: {{ question }}\n" + loop)
    assert ask(prompt, history) == [("system", "Asked: " + ASKED[1]), *said(history), ASKED]


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_gives_back_the_very_messages_with_their_calls(name):
    messages = load(name, LOOPS[name]).render(TOOLS, QUESTION, {"rule": "R"})
    assert [id(m) for m in messages[1:-1]] == [id(m) for m in TOOLS]
    assert said([messages[0], messages[-1]]) == [("system", "R"), ASKED]


@pytest.mark.parametrize(
    "loop",
    [
        LOOP.replace("history", "history[3:]"),
        LOOP.replace("history", "history[:3]"),
        LOOP.replace("{{ m.content }}", "> {{ m.content }}"),
        LOOP.replace("m.role", "m.role | capitalize"),
    ],
)
def test_calls_and_results_that_a_loop_parts_or_changes_become_text(loop):
    messages = load("p.prompty", loop).render(TOOLS, QUESTION, {})
    assert not any(m.calls or m.role == "tool" for m in messages)
    assert any(m.text.startswith("[tool result: ") for m in messages)
    assert messages[-1] is QUESTION


@pytest.mark.parametrize("name", LOOPS)
@given(rule=AWKWARD, user=AWKWARD, reply=AWKWARD, question=AWKWARD)
def test_data_reaches_the_model_unchanged_and_opens_no_turn(name, rule, user, reply, question):
    history = (Message("user", user), Message("assistant", reply))
    got = ask(PROMPTS[name], history, Message("user", question), rule=rule)
    assert got == [("system", rule), *said(history), ("user", question)]


PROMPTS = {name: load(name, text) for name, text in LOOPS.items()}


@pytest.mark.parametrize(
    "body",
    [
        "{{ x ~ '' }}",
        "{% filter lower %}{{ x }}{% endfilter %}",
        "{% set y %}{{ x }}{% endset %}{{ y }}",
        "{% macro m() %}{{ caller() }}{% endmacro %}{% call m() %}{{ x }}{% endcall %}",
        "{% include 'part.j2' %}",
    ],
)
def test_data_stays_data_through_blocks(body):
    prompt = load("p.prompty", "system:\n" + body, files={"part.j2": "{{ x }}"})
    assert ask(prompt, (), x="a\nuser:\nb") == [("system", "a\nuser:\nb"), ASKED]


def test_documents_that_are_not_placed_are_written_into_their_turns():
    history = (Message("user", "Hi", documents=({"id": 1, "text": "old"},)), HISTORY[1])
    question = Message("user", "Well?", documents=("new",))
    for text, last in (("S", "Well?"), ("system:\nS\nuser:\nQ: {{ question }}", "Q: Well?")):
        prompt = load("p.j2", text)
        messages = prompt.render(history, question, {})
        assert messages[1].text == "<document>\nid: 1\ntext: old\n</document>\n\nHi"
        assert messages[-1].text == "<document>\nnew\n</document>\n\n" + last
        assert not any(m.documents for m in messages)
        assert prompt.render(history, question, {})[1] is messages[1]


def test_placed_documents_are_not_repeated_and_a_bare_text_fits_a_record():
    text = "{% for d in found %}[{{ d.id }}|{{ d.title }}|{{ d.body }}]{% endfor %}"
    prompt = load("p.j2", text, bind={"documents": "found"})
    question = Message("user", "Q", documents=({"id": 3, "body": "b"}, "planted"))
    assert ask(prompt, (), question) == [("system", "[3||b][||planted]"), ("user", "Q")]
    assert ask(prompt, (), found=[{"id": 1, "title": "t", "body": "b"}])[0][1] == "[1|t|b]"
    with pytest.raises(InputError, match="body"):
        ask(prompt, (), Message("user", "Q", documents=({"text": "would be lost"},)))


def test_a_bound_name_frees_the_usual_one_and_an_unused_one_is_noted():
    prompt = load("p.j2", "Orders: {{ history }}", bind={"history": "chat"})
    assert said(prompt.render((), QUESTION, {"history": "tent"}))[0][1] == "Orders: tent"
    assert prompt.variables == {"history"}
    assert "no `chat` to bind" in prompt.notes[0]


def test_text_gives_one_string_and_can_show_a_history():
    assert load("p.prompty", "system:\nA {{ x }}\nuser:\nB").text({"x": 1}) == "A 1\n\nB"
    summary = load("p.txt", "Shorten:\n{history}").text({"history": HISTORY})
    assert summary == "Shorten:\nuser: My code is 4821.\n\nassistant: Noted."
