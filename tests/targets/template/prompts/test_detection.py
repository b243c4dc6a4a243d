"""Which braces are placeholders."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.core.errors import InputError
from tests.targets.template.prompts.helpers import ask, load


@pytest.mark.parametrize(
    "text",
    [
        'Reply as {"user": {"id": 1}}, or {} if there is none.',
        'Reply as {"ok":true} or {ok:true}, with one of {a, b}.',
        "Call GET /users/{id} and keep ${HOME} as it is. ${ENV:KEY}",
        r"Put it in \boxed{answer}; write \frac{a}{b}, x^{n} and \d{3}.",
        "Use `{name}` or `{{ name }}` or `{% if x %}` in templates.",
        "```jsx\n<a style={{color: 'red'}}>{question}</a>\n{children}\n```",
        "```handlebars\n{{#each items}}\n{{this}}\n{{/each}}\n```",
        "```yaml\ntoken: ${{ secrets.TOKEN }}\n```\nNever print ${{ secrets.TOKEN }}.",
        '```python\nprint(f"{question} {history}")\n```',
        "## Tone {#tone}\nBe 100% brief.",
        "Examples:\n\nUser:\nHi\n\nAssistant:\nHello",
        "---\nBe brief: always.\n---\nAnd kind.",
    ],
)
def test_markdown_that_only_shows_braces_is_sent_as_written(text):
    prompt = load("p.md", text)
    assert not prompt.variables
    assert ask(prompt)[0] == ("system", text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi {who}.", "Hi Sam."),
        ("Hi {{ who }}.", "Hi Sam."),
        ("Hi {{who|upper}}, pay ${{ price }}.", "Hi SAM, pay $3.5."),
        ('{who} gets {"a": {"b": 1}}', 'Sam gets {"a": {"b": 1}}'),
        ('{who} gets {{"a": {{"b": "{who}"}}}}', 'Sam gets {"a": {"b": "Sam"}}'),
        ("{who!r} pays ${price:.2f} for {order.items[0]}", "'Sam' pays $3.50 for tent"),
        ("```\n{who}\n```", "```\nSam\n```"),
        ("```json\n{{ who }}\n```", "```json\nSam\n```"),
        ("{% raw %}{{#if a}}{% endraw %} {{ who }}", "{{#if a}} Sam"),
    ],
)
def test_placeholders_are_filled_and_never_sent_unfilled(text, expected):
    prompt = load("p.md", text)
    assert prompt.text({"who": "Sam", "price": 3.5, "order": {"items": ["tent"]}}) == expected
    with pytest.raises(
        InputError, match=r"p\.md:\d: the variable `who` is not set.*`vars`.*`bind`"
    ):
        prompt.text({})


@pytest.mark.parametrize("field", ["{who}", "{{ who }}"])
def test_a_placeholder_in_code_is_noted_and_filled_if_set(field):
    prompt = load("p.md", f"Intro\nGreet `{field}`.")
    assert prompt.text({}) == f"Intro\nGreet `{field}`."
    assert prompt.text({"who": "Sam"}) == "Intro\nGreet `Sam`."
    assert prompt.notes[0].startswith("p.md:2")
    assert field in prompt.notes[0]


@pytest.mark.parametrize(
    "code",
    [
        '<Badge style={{ color: "teal" }} />',
        "<li>{{ item.name | capitalize }}</li>",
        "token: ${{ secrets.TOKEN }}",
        "{% load static %} {{#each rows}}",
        'echo "${#files[@]}" {{',
    ],
)
def test_code_beside_a_placeholder_keeps_its_braces(code):
    prompt = load("p.md", f"Review for {{{{team}}}}.\n```js\n{code}\nf({{{{ team }}}})\n```")
    assert prompt.variables == {"team"}
    assert prompt.text({"team": "Oak"}) == f"Review for Oak.\n```js\n{code}\nf(Oak)\n```"


@pytest.mark.parametrize("tags", ["{{a}}", "{{#if a}}{{a}}{{^}}no{{/if}}", "{{#a}}{{.}}{{/a}}"])
def test_an_object_in_double_braces_is_literal_outside_a_fence_too(tags):
    code = """ <b style={{ color: "teal" }} /> or {{"n": 1}}"""
    assert load("p.md", tags + code).text({"a": "Hi"}) == "Hi" + code


def test_jinja_in_a_fence_is_rendered_when_its_variables_are_set():
    text = "{{ a }}\n```json\n{% for x in b %}{{ x | tojson }}{% endfor %}\n```"
    assert load("p.md", text).text({"a": 1, "b": ["c"]}) == '1\n```json\n"c"\n```'


def test_another_language_in_a_jinja_file_is_named():
    with pytest.raises(InputError, match=r"p\.j2:2: .*`format: handlebars`"):
        load("p.j2", "Hello\n{{#if vip}}Hi{{/if}}")


def test_single_braces_in_a_jinja_text_are_noted():
    assert "`{b}` is sent as written" in load("p.md", "{{ a }} and {b}").notes[0]


@pytest.mark.parametrize("name", ["p.md", "p.j2", "p.prompty"])
@pytest.mark.parametrize(
    ("text", "dialect"),
    [
        ("Hi {{ .Name }}", "Go template"),
        ("{{- range $i := .Items }}x{{ end }}", "Go template"),
        ("{% assign a = 1 %}", "Liquid"),
    ],
)
def test_other_dialects_are_refused_by_name(name, text, dialect):
    with pytest.raises(InputError, match=rf"{name}:2: .*{dialect}.*format: plain"):
        load(name, "Hello\n" + text)
    assert load(name, text, format="plain").text({}) == text


@pytest.mark.parametrize("text", ["Hi <%= name %>", "Hi %(name)s", "Hi ${name}", "Hi {0}"])
def test_other_placeholders_are_not_sent_unfilled(text):
    with pytest.raises(InputError, match="cannot render"):
        load("p.txt", text)


def test_front_matter_is_not_sent_and_its_settings_are_noted():
    prompt = load("p.md", "---\nmodel: m\ntemperature: 0\n---\n\nHi {{ who }}")
    assert prompt.text({"who": "Sam"}) == "Hi Sam"
    assert ["`model`" in prompt.notes[0], "`temperature`" in prompt.notes[1]] == [True, True]
    with pytest.raises(InputError, match=r"p\.md:6"):
        prompt.text({})


@pytest.mark.parametrize("header", ["", "description: use: when {asked}\n"])
def test_front_matter_need_not_be_valid_yaml(header):
    assert load("p.md", f"---\n{header}---\nHi").text({}) == "Hi"


def test_mistakes_in_the_config_are_explained():
    with pytest.raises(InputError, match=r"context-rot\.yml:7.*Did you mean `jinja`"):
        load("p.md", "Hi", format="jinja2")
    with pytest.raises(InputError, match="is code"):
        load("p.py", "PROMPT = 'Hi'")


FRAGMENTS = st.sampled_from(
    [
        *("{", "}", "{{", "}}", "{%", "%}", "{a}", "{{ a }}", "{{ a.b[0] }}", "{a:d}", "a", "\n"),
        *("```", "`", "---\n", "system:\n", "- role: user\n", "  content: ", "[", "]", '"', ": "),
        *("{% for a in history %}", "{% endfor %}", "{{ question }}", "messages:", "- ", "1"),
        *("{{#a}}", "{{/a}}", "{{#each a}}", "{{/each}}", '{{role "user"}}', "{{>a}}", "{{$a}}"),
    ]
)


@pytest.mark.parametrize(
    "name", ["p.md", "p.j2", "p.prompty", "p.json", "p.yaml", "p.hbs", "p.mustache"]
)
@given(text=st.lists(FRAGMENTS, max_size=12).map("".join))
def test_any_file_gives_a_request_with_a_user_turn_or_an_input_error(name, text):
    with suppress(InputError):
        assert "user" in [role for role, _ in ask(load(name, text), a="x")]


def test_an_empty_prompt_is_noted_and_sends_no_system_turn():
    prompt = load("p.md", "---\nname: a\n---\n")
    assert prompt.notes == ("p.md: the prompt is empty.",)
    assert [role for role, _ in ask(prompt, ())] == ["user"]
