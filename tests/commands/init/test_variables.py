import pytest

from context_rot.commands.init.variables import propose_variables
from context_rot.config.setup import PromptSource
from context_rot.core.chat import Message
from context_rot.core.errors import InputError, Where
from context_rot.files.tree import DiskTree, MemoryTree
from context_rot.targets.template.prompts import load_prompt


def proposed(text, name="p.j2"):
    return rendered(MemoryTree({name: text}), name)


def rendered(tree, name):
    """The proposal, which must be enough to render the prompt."""
    source = PromptSource(Where(name), name)
    found = propose_variables(tree, source)
    history = [Message("user", "Hi"), Message("assistant", "Hello")]
    question = Message("user", "Why?", documents=("A document.",))
    values = {**found.sampled, **found.placeholders}
    assert load_prompt(tree, source, found.bind).render(history, question, values)
    return found


@pytest.mark.parametrize(
    ("template", "shape"),
    [
        ("{{ x }}", "EDIT x"),
        ("{{ x.firstName | upper }} {{ x['age'] + 1 }}", {"firstName": "EDIT firstName", "age": 1}),
        ("{% for o in x.orders %}{{ o.title }}{% endfor %}", {"orders": [{"title": "EDIT title"}]}),
        ("{% if x %}a{% endif %}", True),
        ("{% if x %}{{ x }}{% endif %}", "EDIT x"),
        ("{% if x > 3 %}a{% endif %}", 1),
        ("{% if x == 'gold' %}a{% endif %}", "EDIT x"),
        ("{{ x | join(', ') }}", ["EDIT x"]),
        ("{{ x | tojson }}", "EDIT x"),
        ("{{ x[0].id }}", [{"id": "EDIT id"}]),
        ("{{ x.strip().title() }}", "EDIT x"),
        ("{{ 'Dear ' + x }}", "EDIT x"),
        ("{{ x.get('tier') }}", {"tier": "EDIT tier"}),
        ("{% for k, v in x.items() %}{{ k }}{{ v.n }}{% endfor %}", {"key": {"n": "EDIT n"}}),
        ("{% macro m(u) %}{{ u.name }}{% endmacro %}{{ m(x) }}", {"name": "EDIT name"}),
        ("{{ x | map(attribute='sku') | join }}", [{"sku": "EDIT sku"}]),
    ],
)
def test_a_placeholder_has_the_shape_that_the_template_reads(template, shape):
    assert proposed(template).placeholders == {"x": shape}


def test_python_fields_get_shapes_too():
    found = proposed("Order {order.id} costs {price:.2f}.", "p.txt")
    assert found.placeholders == {"order": {"id": "EDIT id"}, "price": 1}


def test_usual_names_are_bound_and_need_no_value():
    found = proposed(
        "{{ context }}{% for m in chatHistory %}{{ m.content }}{% endfor %}{{ query }}"
    )
    assert found.bind == {"history": "chatHistory", "question": "query", "documents": "context"}
    assert found.placeholders == {}


def test_a_record_or_a_second_name_is_not_bound():
    found = proposed("{{ context.user }} {{ question }} {{ query }}")
    assert found.bind == {}
    assert found.placeholders == {"context": {"user": "EDIT user"}, "query": "EDIT query"}


def test_the_files_own_sample_is_used_and_completed():
    text = "---\nsample: {user: {name: Sam}}\n---\n{{ user.name }} {{ user.plan }} {{ brand }}"
    found = proposed(text, "p.prompty")
    assert found.sampled == {"user": {"name": "Sam", "plan": "EDIT plan"}}
    assert found.placeholders == {"brand": "EDIT brand"}


def test_every_corpus_prompt_that_loads_renders_with_what_is_proposed(corpus):
    tree, count = DiskTree(corpus / "prompts"), 0
    for name in tree.glob("**"):
        try:
            load_prompt(tree, PromptSource(Where(name), name))
        except InputError:
            continue
        rendered(tree, name)
        count += 1
    assert count >= 15
