import sys

import pytest

from context_rot.config.setup import PromptSource
from context_rot.core.chat import Message
from context_rot.core.errors import InputError
from context_rot.files.tree import MemoryTree, RecordingTree
from context_rot.targets.template.prompts import load_prompt
from tests.targets.template.prompts.helpers import CONFIG, QUESTION, ask, load


def test_includes_are_found_beside_their_file_then_the_prompt_and_read_at_load():
    files = {
        "p/top.j2": "{% set own = 1 %}{% include 'parts/a.j2' %}{% include '../shared.j2' %}"
        "{% include 'x.j2' if x is defined else 'b.j2' %}{% include 'no.j2' ignore missing %}"
        "{% include ['no.j2', 'c.j2'] %}",
        "p/parts/a.j2": "{% include 'b.j2' %}{% include 'c.j2' %}{{ own }}{{ deep }}",
        "p/parts/b.j2": "near ",
        "p/b.j2": "far ",
        "p/c.j2": "c ",
        "p/x.j2": "x",
        "shared.j2": " shared ",
    }
    tree = RecordingTree(MemoryTree({**files, "p/unused.j2": ""}))
    prompt = load_prompt(tree, PromptSource(CONFIG, "p/top.j2"))
    assert tree.sources == files
    assert prompt.variables == {"deep"}
    assert prompt.text({"deep": "!"}) == "near c 1! shared far c"


def test_inheritance_imports_and_computed_includes_work():
    files = {
        "base.j2": "system:\n{% block rules %}Be kind.{% endblock %}",
        "macros.j2": "{% macro shout(x) %}{{ x | upper }}{% endmacro %}",
        "fr.j2": "Bonjour",
    }
    text = (
        "{% extends 'base.j2' %}{% block rules %}{% from 'macros.j2' import shout %}"
        "{{ super() }} {{ shout('go') }} {% include lang ~ '.j2' %}{% endblock %}"
    )
    assert load("p.prompty", text, files=files).text({"lang": "fr"}) == "Be kind. GO Bonjour"


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ("../../etc/passwd", "outside the repository"),
        ("/etc/passwd", "outside the repository"),
        (".env", "hidden file"),
        ("gone.j2", "no file `gone.j2`"),
    ],
)
def test_bad_includes_are_refused(wanted, cause):
    files = {"p/.env": "KEY=1"}
    with pytest.raises(InputError, match=rf"p/a\.j2:2: .*{cause}"):
        load("p/a.j2", f"\n{{% include '{wanted}' %}}", files=files)
    with pytest.raises(InputError, match=cause):
        load("p/a.j2", "{% include name %}", files=files).text({"name": wanted})


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ("{% if %}", "not valid Jinja"),
        ("{{ x | nonesuch }}", "nonesuch"),
        ("{% if vip %}!{% endif %}", "variable `vip` is not set"),
        ("{{ {'a': missing} | tojson }}", "variable `missing` is not set"),
        ("{{ [missing] }}", "variable `missing` is not set"),
        ("{{ {'a': 1}.b }}", "field is not set"),
        ("{{ 1 / 0 }}", "ZeroDivisionError"),
        ("{{ ''.__class__ }}", "unsafe"),
    ],
)
def test_errors_name_the_included_file_and_its_line(part, cause):
    with pytest.raises(InputError, match=rf"^part\.j2:3: .*{cause}"):
        load("p.j2", "{% include 'part.j2' %}", files={"part.j2": "\n\n" + part}).text({})


def test_a_guarded_variable_may_be_unset():
    prompt = load("p.j2", "{{ a | default('none') }}{% if b is defined %}{{ b }}{% endif %}")
    assert (prompt.variables, prompt.text({})) == (frozenset(), "none")


def test_a_template_cannot_change_the_variables():
    items = [1]
    assert load("p.j2", "{% do xs.append(2) %}{{ xs }}").text({"xs": items}) == "[1, 2]"
    assert items == [1]


@pytest.mark.parametrize(
    "text",
    [
        '{{ "a" * 10**10 }}',
        "{{ 9 ** (9 ** 9) }}",
        "{{ [['a' * 9999] * 999] * 999 }}",
        "{{ 'a' | center(10000000000) }}",
        "{{ 'a'.ljust(10**10) }}",
        "{{ 'a' | indent(10**10, true) }}",
        "{{ '%9999999999s' % 'a' }}",
        "{{ '{:>9999999999}'.format('a') }}",
        "{{ ('a' * 10**6) | replace('a', 'b' * 10**6) }}",
        "{{ range(99999) | join('a' * 10**6) }}",
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% for a in range(99999) %}{{ 'a' * 10**6 }}{% endfor %}",
        "{% set n = namespace(s='a') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}"
        "{% endfor %}",
        "{% include 'p.j2' %}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{{ " + "(" * 2000 + "1" + ")" * 2000 + " }}",
    ],
    ids=lambda text: text[:40],
)
def test_runaway_templates_are_refused(text):
    with pytest.raises(InputError, match=r"p\.j2.*(more than|without end|too deeply)"):
        load("p.j2", text).text({})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize(
    "text",
    [
        '{% set l = [] %}{% for i in range(20) %}{% do l.append("x" * 20000000 ~ i) %}{% endfor %}',
        '{{ ("%*d" % (400000000, 1)) | length }}',
        '{{ ("{0}" * 20).format("x" * 20000000) | length }}',
    ],
)
def test_a_template_cannot_take_memory_without_limit(monkeypatch, text):
    import resource

    monkeypatch.setattr("context_rot.targets.template.prompts.limits.MAX_MEGABYTES", 100)
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    before = resource.getrlimit(resource.RLIMIT_DATA)
    with pytest.raises(InputError, match=r"p\.j2.*100 MB of memory"):
        load("p.j2", text).text({})
    assert resource.getrlimit(resource.RLIMIT_DATA) == before


def test_slow_templates_are_refused(monkeypatch):
    monkeypatch.setattr("context_rot.targets.template.prompts.limits.MAX_SECONDS", -1)
    with pytest.raises(InputError, match="seconds"):
        load("p.j2", "{% for a in range(99) %}{% endfor %}").text({})


def test_a_million_tokens_of_history_render():
    history = [
        Message(("user", "assistant")[n % 2], f"{n} " + "word " * 100) for n in range(10_000)
    ]
    loop = "{% for m in history %}\n{{ m.role }}:\n{{ m.content }}\n{% endfor %}"
    assert load("p.prompty", loop).render(history, QUESTION, {}) == (*history, QUESTION)
    assert len(ask(load("p.j2", "{{ history }}"), history)[0][1]) > 5_000_000
