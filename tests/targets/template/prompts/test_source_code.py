"""Prompts in Python, TypeScript and JavaScript source."""

import json
import shutil
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.core.errors import InputError
from tests.targets.template.prompts.helpers import HISTORY, ask, load, said

PYTHON = [
    'P = ("a\\tb " "c"\n  r"\\d")',
    'import textwrap\nP: str = textwrap.dedent("""\\\n    a\n      b\n    """).strip()',
    "from inspect import cleandoc\nN = 1200.5\n"
    'P = cleandoc(f"""\n  Pay {N:,.2f} {\'x\'!r}\n  b""")',
    'P = "a"\nP += " b"\nif len(P) > 2:\n    P += " c"\nelse:\n    P = "no"',
    'R = ["x", "y"]\nR.append("z")\n'
    'P = "\\n".join(f"{n}. {r}" for n, r in enumerate(R, 1) if n != 2)',
    'P = "Hi {who}, {0} {{x: 1}}".format("a", who="Sam") + "%s is 5%% of %d" % ("a", 20)',
    'from string import Template\nP = Template("Hi $who for $$5").substitute(who="Sam")',
    'D = {"a": "one", "b": "two"}\nD["c"] = "x"\nP = D["a"] + D.get("z", "!") + "-" * 3 + D["c"]',
    'def f(t, end="."):\n    if not t:\n        return "no"\n    return t.upper() + end + Z\n'
    'Z = "z"\nP = f("a")',
    'class C:\n    A = "a"\n    B = A + "b"\nP = C.B.replace("a", "c")',
    'import json\nP = "Use " + json.dumps({"a": [1, None]}, indent=1)',
    'P = "ships"\nif __name__ == "__main__":\n    P = "script"',
    'D = {"a": {"b": "x"}, "r": []}\nD["a"]["b"] = "y"\nD["r"].append("z")\nP = f"Use {D}"',
    'from enum import Enum\nclass T(Enum):\n    A = "a"\nP = {T.A: "Be "}[T.A] + T.A.value',
    'T = ("a",) + ("b",)\nP = f"Use {T} {list(T)}" + " or %s" % ["c"] + "%s %d" % ("d", True)',
    'A = "Be "\nB = A\nB += "kind. "\nR = ["x"]\nS = [*R]\nS.append("y")\nP = A + B + R[-1]',
    'C = {"a": "Be ", "b": "."}\nP = C["a"]\nP += "kind"\nP += C["b"]',
    'A = "Be"\nR = [A]\nA += " kind"\nP = " ".join([*R, A])',
    'P = "Be kind."\ndef log(text):\n    P = text\nlog(P)',
    "P = " + " + ".join(['"line\\n"'] * 600),
]
JAVASCRIPT = [
    r"const P = 'it\'s \u00e9\x41\u{1F600}\ud83d\ude00\q' + `a\`b\${c}\n` + 1 + true;",
    "const P = [`a`, false && 'b', null, 'c'].filter(Boolean).join('\\n');",
    "const R = ['x', 'y'];\n"
    "const P = `Rules:\n${R.map((r, i) => `${i + 1}. ${r}`).join('\\n')}\n`.trim();",
    "let P = 'a';\nconst n = {x: {y: 2}};\nif (n.x.y === 2) { P += ' b'; } else P = 'no';",
    "const P = f({a: 'x'});\nfunction f({a, b = 'd'}, c) { return c ? 'no' : a + b + (c ?? '!'); }",
    "const P = String.raw`a\\nb` + JSON.stringify({a: [1]}) + 'x x'.replace('x', 'y');",
    "class C { static A = 'a b'; }\nconst {A} = C, P = A.toUpperCase() + [1, 2].length;",
    r"const P = '{{a}} {{a}} $b $b'.replace(/{{a}}/g, 'x').replace(/\$b/, 'y');",
    "const f = ({a = true, n = 5}, end = '.') => `${a} ${n}${end}`;\n"
    "const P = f({a: false, n: 0}, '') + f({}) + (0 ?? 1) + ([] ? 'y' : 'n') + !{};",
    "const c = {a: {r: ['x']}, n: 1.0};\nc.a.r.push('y');\nc.a.b = 1e3;\n"
    "const P = JSON.stringify(c) + String(true) + 'X Y'.replace('X', '$$5').replace('Y', '$&!');",
    "const R = ['a'], out = {};\nout.all = {R};\nconst m = [R];\nm.push('b');\nconst P = R.join();",
    "const P = ['a', null, undefined, 'b'].join('-') + JSON.stringify({a: undefined, b: null});",
    "function f() { const t = 'x'; return t; }\nlet P = f();\n"
    "try { const t = 'y'; P += t; } catch {}",
    "const C = {a: 'Be ', b: '.'};\nlet P = C.a;\nP += 'kind';\nP += C.b;",
    "const C = {a: 'Be '};\nfunction f() { let t = C.a; t += 'kind'; return t; }\nconst P = f();",
    "const P = 'Be kind.';\nfunction log(text) { text = 1; }\nlog(P);",
    "const P = " + " + ".join(['"line\\n"'] * 600),
]


@pytest.mark.parametrize("code", PYTHON)
def test_python_is_read_as_python_would_run_it(code):
    names = {"__name__": "prompts"}
    exec(code, names)
    assert load("a.py", code, key="P").text({}) == names["P"].strip()


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("import dedent from 'dedent'", "Use:\n  a\nb\nTab\there"),
        ("import {dedent} from 'ts-dedent'", "Use:\n  a\n  b\nTab\there"),
    ],
)
def test_each_dedent_treats_a_value_of_several_lines_its_own_way(line, text):
    code = f"{line};\nconst R = 'a\\nb';\nconst P = dedent`\n  Use:\n    ${{R}}\n  Tab\there\n`;"
    assert load("a.ts", code, key="P").text({}) == text


@pytest.mark.parametrize("key", ["BRIEF", "Tone.BRIEF", "Tone.BRIEF.value"])
def test_a_key_may_name_a_member_of_an_enum(key):
    code = "from enum import Enum\nclass Tone(Enum):\n    BRIEF = 'Be brief.'"
    assert load("a.py", code, key=key).text({}) == "Be brief."


def test_an_enum_of_texts_is_read():
    code = "export enum Tone { None, Brief = 'Be brief.' }\nconst P = `Hi. ${Tone.Brief}`;"
    assert load("a.ts", code, key="P").text({}) == "Hi. Be brief."


@pytest.mark.parametrize(
    "code",
    [
        "const P = 'a b c'.replace(/a.b/g, 'x');",
        "const P = 'aa b c'.replace(/a{2}/, 'x');",
    ],
)
def test_a_real_pattern_is_not_guessed(code):
    with pytest.raises(InputError, match="cannot be known"):
        load("a.js", code, key="P").text({})


def test_javascript_is_read_as_node_would_run_it():
    if not shutil.which("node"):
        pytest.skip("needs Node.js")
    calls = ",".join(f"(() => {{{code}\nreturn P}})()" for code in JAVASCRIPT)
    script = f"console.log(JSON.stringify([{calls}]))"
    printed = subprocess.run(["node"], input=script.encode(), capture_output=True, check=True)
    for code, expected in zip(JAVASCRIPT, json.loads(printed.stdout), strict=True):
        assert load("a.js", code, key="P").text({}) == expected.strip()


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.py", 'P = "Serve {shop} as {{json}}."'),
        ("a.py", 'P = f"Serve {{shop}} as {{{{json}}}}."'),
        ("a.py", 'from gone import shop\nP = f"Serve {shop} as " + "`{json}`".strip("`")'),
        ("a.py", 'P = "Serve %(shop)s as {json}." % {"shop": "{shop}"}'),
        ("a.py", 'def P(shop, kind="json"):\n    return f"Serve {shop} as {{{kind}}}."'),
        ("a.py", 'shop = load()\nP = PromptTemplate.from_template(f"Serve {shop} as {{json}}.")'),
        ("a.ts", "export const P = ({shop}: {shop: string}): string => `Serve ${shop} as {json}.`"),
        (
            "a.tsx",
            "const A = () => <b>x</b>; const shop = process.env.S!;\n"
            "const P = dedent`\n  Serve ${shop} as {json}.\n` as const",
        ),
        (
            "a.cjs",
            "const {shop} = require('gone');\nmodule.exports = {P: `Serve ${shop} as {json}.`}",
        ),
    ],
)
def test_what_comes_from_outside_is_a_variable(name, code):
    prompt = load(name, code, key="P")
    assert "shop" in prompt.variables
    values = {"shop": "Oak {x}", **({"json": "{json}"} if "json" in prompt.variables else {})}
    assert prompt.text(values).rstrip(".") == "Serve Oak {x} as {json}"
    with pytest.raises(InputError, match=rf"{name}:\d.*`shop`.*`vars`"):
        prompt.text({"json": ""})


@pytest.mark.parametrize("text", ["100% for %(shop)s", "100% for ${shop}"])
def test_percent_and_dollar_placeholders_are_filled(text):
    assert load("a.py", f"P = {text!r}", key="P").text({"shop": "Oak"}) == "100% for Oak"


def test_a_string_template_is_filled():
    assert load("a.py", "P = Template('$shop, $$5')", key="P").text({"shop": "Oak"}) == "Oak, $5"


@pytest.mark.parametrize("values", [{"site": {"name": "Oak"}}, {"site.name": "Oak"}])
def test_a_field_is_set_by_either_spelling_and_braces_beside_it_are_literal(values):
    prompt = load("a.ts", "const P = `${site.name} uses {id}`", key="P")
    assert prompt.text(values) == "Oak uses {id}"


def test_a_function_branches_and_loops_on_its_variables():
    code = """export function system({ model, user, tools }: Options) {
      const list = tools.map((tool) => `- ${tool.name}`).join("\\n");
      if (model.includes("mini")) { return "Be brief."; }
      return `Help ${user.name}${user.vip ? " first" : ""}.\\n${list}`;
    }"""
    prompt = load("a.ts", code, key="system")
    values = {"user": {"name": "Sam", "vip": True}, "tools": [{"name": "a"}, {"name": "b"}]}
    assert prompt.variables == {"model", "user", "tools"}
    assert prompt.text({**values, "model": "large"}) == "Help Sam first.\n- a\n- b"
    assert prompt.text({**values, "model": "o-mini"}) == "Be brief."


@pytest.mark.parametrize(
    ("name", "code", "files"),
    [
        ("app/a.py", "from .rules import R\nP = 'Hi. ' + R", {"app/rules.py": "R = 'Be kind.'"}),
        ("app/a.py", "from . import r\nP = 'Hi. ' + r.R", {"app/r/__init__.py": "R = 'Be kind.'"}),
        ("a.py", "import pkg.r\nP = 'Hi. ' + pkg.r.R", {"src/pkg/r.py": "R = 'Be kind.'"}),
        (
            "a.js",
            "const {R} = require('./r');\nconst P = `Hi. ${R}`",
            {"r.js": "module.exports = {R: 'Be kind.'}"},
        ),
        ("a.py", "from r import *", {"r.py": "P = 'Hi. Be kind.'"}),
        (
            "app/x/a.ts",
            "import R from '@/r';\nconst P = `Hi. ${R}`",
            {"r.ts": "export default 'Be kind.'"},
        ),
        (
            "a.ts",
            "import {S as R} from './r/index.js';\nconst P = `Hi. ${R}`",
            {"r/index.ts": "export * from './s'", "r/s.ts": "export const S = 'Be kind.'"},
        ),
    ],
)
def test_imports_are_followed_inside_the_repository(name, code, files):
    assert load(name, code, key="P", files=files).text({}) == "Hi. Be kind."


@pytest.mark.parametrize(
    ("name", "code", "key"),
    [
        ("a.py", "desk = Agent(name='d', instructions='Be kind.')", "desk"),
        (
            "a.py",
            "a = Agent(instructions='No.')\nb = Agent(instructions='Be kind.')",
            "b.instructions",
        ),
        (
            "a.py",
            "class Bot:\n  K = 'kind'\n  def __init__(self):\n    self.system = f'Be {self.K}.'",
            "system",
        ),
        (
            "a.py",
            "def f(q):\n  call(messages=[{'role': 'system', 'content': 'Be kind.'}])",
            "f.system",
        ),
        (
            "a.ts",
            "export async function POST(r) { try { streamText({system: 'Be kind.'}) } catch {} }",
            "system",
        ),
        (
            "a.ts",
            "export const prompts = { chat: { system: 'Be kind.' } } satisfies X",
            "prompts.chat.system",
        ),
        ("a.ts", "const desk = new Agent({ instructions: ['Be', 'kind.'].join(' ') })", "desk"),
    ],
)
def test_a_key_reaches_arguments_properties_and_members(name, code, key):
    assert load(name, code, key=key).text({}) == "Be kind."


def test_a_function_may_write_out_the_history():
    code = "const P = (history) => `Log: ${history.map((m) => m.role + '/' + m.content).join()}`"
    expected = "Log: user/My code is 4821.,assistant/Noted."
    assert ask(load("a.ts", code, key="P")) == [("system", expected), ("user", "What is my code?")]


def test_a_list_of_messages_is_a_chat():
    code = """P = ChatPromptTemplate.from_messages([
        ("system", "Serve {shop}."), MessagesPlaceholder("past"), ("human", "Q: {input}")])"""
    prompt = load("a.py", code, key="P", bind={"history": "past", "question": "input"})
    assert ask(prompt, shop="Oak") == [
        ("system", "Serve Oak."),
        *said(HISTORY),
        ("user", "Q: What is my code?"),
    ]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.py", "P = open('prompt.md').read()"),
        ("a.py", "import os\nP = os.environ['PROMPT']"),
        ("a.py", "P = os.getenv('PROMPT', 'Be kind to all.')"),
        ("a.py", "P = hub.pull('desk').format(a='Be kind to all.')"),
        ("a.py", "from gone import P"),
        ("a.py", "P = 'Be kind.'\nfor rule in load():\n    P += rule"),
        ("a.py", "P = 'Be kind.'\ndef setup():\n    global P\n    P = load()"),
        ("a.py", "R = ['Be kind.']\nR.insert(0, 'x')\nP = ' '.join(R)"),
        ("a.py", "P = f'Today is {date.today()}.'"),
        ("a.py", "P = 'Be kind.' if flag() else 'Be curt.'"),
        ("a.py", "def P():\n    return P()"),
        ("a.py", "R = ['Be kind.']\ndef add(r):\n    R.append(r)\nadd('x')\nP = ' '.join(R)"),
        ("a.py", "R = ['Be kind.']\ndef add(to):\n    to.append('x')\nadd(R)\nP = ' '.join(R)"),
        ("a.py", "X = 'a'\ndef setup():\n    global X\n    X = 'b'\nsetup()\nP = 'Be ' + X"),
        ("a.py", "R = ['Be', 'kind.']\ndel R[0]\nP = ' '.join(R)"),
        ("a.py", "class T(Enum):\n    A = 'kind'\nP = f'Be {T.A}.'"),
        ("a.py", "P = 'Be %5s.' % 'kind'"),
        ("a.py", "P = 'Pay %d.' % 2.5"),
        ("a.py", "R = ['Be kind.']\nS = R\nS.append('x')\nP = ' '.join(R)"),
        ("a.py", "R = ['Be kind.']\nS = R\nD = {'r': S}\nR += ['x']\nP = ' '.join(D['r'])"),
        ("a.ts", "const c = {r: ['a']};\nconst r = c.r;\nr.sort();\nconst P = `Be ${c.r}`;"),
        ("a.ts", "const X = 'a';\nif (X) { const X = 'b'; }\nconst P = `Be ${X}`;"),
        ("a.ts", "const X = null;\nconst P = `Be ${X}`;"),
        ("a.py", "P = 'Be a,b'.split(',', maxsplit=0)[0]"),
        ("a.ts", "let X = 'a';\nfunction setup() { X = 'b'; }\nsetup();\nconst P = `Be ${X}`;"),
        ("a.ts", "const c = {a: 'x'};\nObject.assign(c, {a: 'y'});\nconst P = `Be ${c.a}`;"),
        ("a.ts", "export const P = await fetchPrompt('desk');"),
        ("a.ts", "let P = 'Be kind.';\nfunction setup() { P = load(); }"),
        ("a.ts", "let P = 'Be kind.';\nrules.forEach((r) => { P += r; });"),
        ("a.ts", "export const P = `Today is ${new Date().toISOString()}.`;"),
    ],
)
def test_a_prompt_that_cannot_be_known_points_to_app(name, code):
    with pytest.raises(InputError, match=rf"{name}.*`app`"):
        load(name, code, key="P").text({})


def test_the_code_is_never_run(tmp_path):
    mark = tmp_path / "ran"
    code = f"open({str(mark)!r}, 'w')\nP = 'Hi ' + str(open({str(mark)!r}, 'w'))"
    load("a.py", code, key="P")
    assert not mark.exists()


@pytest.mark.parametrize(
    ("code", "key", "message"),
    [
        ("SYSTEM_PROMPT = 'Be kind to all.'", "SYSTEM_PROMT", "Did you mean `SYSTEM_PROMPT`"),
        ("SYSTEM_PROMPT = 'Be kind to all.'", None, "key: SYSTEM_PROMPT"),
        ("a = f(system='x')\nb = f(system='y')", "system", "`a.system`, `b.system`"),
        ("P = 3", "P", "neither a text"),
        ("\nP = 'open", "P", r"a\.py:2: .*cannot be parsed"),
        ("P = 'x' * 10000 * 10000", "P", "more than 32,000,000"),
        ("P = 'xx'\n" + "P += P\n" * 40, "P", "more than 32,000,000"),
    ],
)
def test_mistakes_are_explained(code, key, message):
    with pytest.raises(InputError, match=message):
        load("a.py", code, key=key)


PIECES = ["P", "=", "'a b'", "`a${", "}`", "(", ")", "[", "]", "{", "}", ",", ":", "+", ".", "\n"]
PIECES += ["const ", "x", "1", "=>", "?", "join", "format", "lambda ", "...", "*", "if ", "%", "!"]


@pytest.mark.parametrize("name", ["a.py", "a.ts"])
@given(text=st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_source_gives_a_text_or_an_input_error(name, text):
    with suppress(InputError):
        assert isinstance(load(name, f"P = {text}", key="P").text({"x": "a"}), str)


@pytest.mark.parametrize(("name", "meant"), [("chat_history", "history"), ("input", "question")])
def test_an_unset_variable_is_offered_the_binding_that_its_name_suggests(name, meant):
    with pytest.raises(InputError, match=f"bind: {{{meant}: {name}}}"):
        load("a.py", f'P = "Answer from {{{name}}}."', key="P").text({})
