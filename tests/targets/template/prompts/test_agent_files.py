"""Instruction files with imports, YAML agents, and where a prompt's lines came from."""

import pytest

from context_rot.core.errors import InputError
from tests.targets.template.prompts.helpers import ask, load

FILES = {
    "docs/style.md": "Use {braces} freely.\n@more.md\n@../AGENTS.md",
    "docs/more.md": "Be brief.",
    "package.json": '{"name": "x"}',
    ".env": "KEY=1",
}
CREW = "scout:\n  role: >\n    Scout of {area}\n  goal: Find paths\n  backstory: You walk.\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A\n@docs/style.md\nB", "A\nUse {braces} freely.\nBe brief.\nB"),
        ("See @package.json.\nB", 'See @package.json.\n\n{"name": "x"}\n\nB'),
        ("`@docs/more.md` a@docs/more.md @team\n```\n@docs/more.md\n```", None),
        ("A <!-- @docs/more.md -->\n<!--\n@docs/more.md\n-->", None),
        ("Name it {feature}, as in ${name} or {{ .Values }}.", None),
    ],
)
def test_an_instruction_file_takes_in_its_imports_and_is_no_template(text, expected):
    prompt = load("AGENTS.md", text, files=FILES)
    assert prompt.text({}) == (expected or text)


@pytest.mark.parametrize("name", ["~/.claude/a.md", "../a.md", "/etc/hosts", ".env", "gone.md"])
def test_an_import_that_is_outside_hidden_or_missing_is_noted_and_not_read(name):
    prompt = load("CLAUDE.md", f"A\n@{name}", files=FILES)
    assert prompt.text({}) == f"A\n@{name}"
    assert prompt.notes[0].startswith(f"CLAUDE.md:2: `@{name}` is sent as written")


def test_other_markdown_imports_only_on_a_line_of_its_own():
    prompt = load("p.md", "Ask @package.json of {{ a }}\n@docs/more.md", files=FILES)
    assert prompt.text({"a": "b"}) == "Ask @package.json of b\nBe brief."


def test_imports_stop_at_five_levels():
    files = {f"{n}.md": f"{n}\n@{n + 1}.md" for n in range(1, 9)}
    assert load("CLAUDE.md", "@1.md", files=files).text({}) == "1\n2\n3\n4\n5\n@6.md"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CREW, "You are Scout of Fen. You walk.\nYour personal goal is: Find paths"),
        ("name: a\nmodel: m\ninstruction: Map {area}.", "Map Fen."),
        ("agent:\n  instructions: [Map it., Be brief.]", "Map it.\nBe brief."),
        ("template: Map {{$area}} {{ $n }}\ninput_variables: [{name: n, default: 2}]", "Map Fen 2"),
        (
            "template_format: handlebars\ntemplate: '{{area}}{{x.y}}'\npartial_variables: {x: 1}",
            "Fen",
        ),
    ],
)
def test_a_file_that_defines_one_agent_needs_no_key(text, expected):
    assert load("a.yaml", text).text({"area": "Fen"}) == expected


def test_of_several_agents_one_must_be_named():
    text = CREW + "guide: {role: Guide, goal: Lead, backstory: You talk.}"
    with pytest.raises(InputError, match=r"2 agents.*`scout`, `guide`"):
        load("a.yaml", text)
    assert load("a.yaml", text, key="guide").text({}).startswith("You are Guide.")


def test_message_tags_open_turns():
    text = '<message role="system">Map {{$a}}.</message>\n<message role="user">Hi</message>'
    assert ask(load("p.txt", text), (), a="it")[:2] == [("system", "Map it."), ("user", "Hi")]


def test_a_kernel_function_call_points_to_app():
    with pytest.raises(InputError, match=r"`search\.find`.*`app`"):
        load("p.txt", "{{$a}} {{search.find $a}}")


RULE = "Never say {{ shop }} is shut."


@pytest.mark.parametrize(
    ("name", "text", "key", "files", "where"),
    [
        ("p.md", f"---\nname: a\n---\nNever shout.\n{RULE}", None, {}, "p.md:5"),
        ("p.j2", "Hi\n{% include 'r.j2' %}", None, {"r.j2": f"\n{RULE}"}, "r.j2:2"),
        ("p.hbs", "Hi\n{{> r}}", None, {"r.hbs": RULE}, "r.hbs:1"),
        ("CLAUDE.md", "@r.md", None, {"r.md": "\n\nNever say Oak is shut."}, "r.md:3"),
        ("p.yml", f"old: {RULE}\nnew: >\n  Hi.\n\n  {RULE}\nz: {RULE}", "new", {}, "p.yml:5"),
        ("p.py", f"# {RULE}\nOLD = '{RULE}'\nP = ('Hi.\\n'\n '{RULE}')", "P", {}, "p.py:4"),
        (
            "p.ts",
            "import {R} from './r'\nconst P = `Hi.\n${R}`",
            "P",
            {"r.ts": "\nexport const R = `A\nNever say ${shop} is shut.`"},
            "r.ts:3",
        ),
    ],
)
def test_a_rendered_line_is_traced_to_its_file_and_line(name, text, key, files, where):
    prompt = load(name, text, key=key, files=files)
    assert str(prompt.locate(prompt.text({"shop": "Oak"}).split("\n")[-1])) == where
    assert prompt.locate("Quite different words") is None
