import json
from dataclasses import replace

import pytest
from jsonschema import Draft202012Validator

from context_rot.config.settings import Budget
from context_rot.core.errors import InputError
from context_rot.files.tree import MemoryTree
from context_rot.project.config_file import load_config
from context_rot.project.setups import restore_setup
from scripts.reference import CONFIG_SCHEMA, FIXTURE_SCHEMA

MINIMAL = """\
model: {provider: openai, name: gpt-x}
suites:
  support:
    prompt: prompts/a.j2
    sessions: logs/*.jsonl
"""


def load(text):
    return load_config(MemoryTree({"bot/context-rot.yml": text}), "bot/context-rot.yml")


def suite(addition=""):
    return load(MINIMAL + addition).suites["support"]


@pytest.mark.parametrize("schema", [CONFIG_SCHEMA, FIXTURE_SCHEMA])
def test_the_published_schemas_are_valid(schema):
    Draft202012Validator.check_schema(schema)


def test_the_defaults_are_the_documented_ones():
    config, support = load(MINIMAL), suite()
    assert (support.lengths, support.samples) == ((2000, 8000, 32000), 50)
    assert support.budget == config.budget == Budget(0.05, 0.05, 0.2, 10)
    assert (config.effective_at, config.seed, config.concurrency) == (0.85, 0, 8)
    assert support.setup.model.params == {}


def test_paths_are_relative_to_the_config():
    assert suite().setup.prompt.path == "bot/prompts/a.j2"
    assert suite().sessions == ("bot/logs/*.jsonl",)
    assert load(MINIMAL).baseline == "bot/.context-rot/baseline.json"


def test_a_ca_bundle_is_beside_the_config_or_anywhere_on_the_machine(tmp_path):
    for written, found in (("ca.pem", tmp_path / "bot" / "ca.pem"), ("/etc/ca.pem", "/etc/ca.pem")):
        tree = MemoryTree({"bot/c.yml": MINIMAL + f"    model: {{ca_bundle: {written}}}"})
        config = load_config(tree, "bot/c.yml", tmp_path)
        assert config.suites["support"].setup.model.ca_bundle == str(found)


def test_quantities_are_read_as_people_write_them():
    support = suite(
        "    history: {keep_last: 16,000}\n"
        "    vars: {release: 1.10, agent: 007, open: no}\n"
        "lengths: [32K, 2,000, 8000]\n"
        "budget: {recall_drop: 2.5%, min_recall: 80 %, spend_usd: $3, spend_tokens: 5M}\n"
    )
    assert support.lengths == (2000, 8000, 32000)
    assert support.setup.history.keep_last == 16000
    assert support.setup.vars == {"release": "1.10", "agent": "007", "open": "no"}
    assert support.budget == Budget(0.025, spend_usd=3, spend_tokens=5_000_000, min_recall=0.8)


def test_a_suite_overrides_part_of_the_budget_and_the_smallest_cap_holds():
    config = load(
        MINIMAL
        + "    budget: {recall_drop: 10, spend_usd: 2}\nbudget: {min_recall: 50, spend_usd: 40}"
    )
    budget = config.suites["support"].budget
    assert (budget.recall_drop, budget.min_recall, config.budget.spend_usd) == (0.1, 0.5, 2)


def test_a_model_inherits_its_endpoint_only_when_it_names_no_provider():
    text = MINIMAL.replace("gpt-x", "gpt-x, api_key_env: KEY, price: {input: 1, output: 2}")
    renamed = load(text + "    model: {name: gpt-y}").suites["support"].setup.model
    assert (renamed.api_key_env, renamed.price) == ("KEY", None)
    other = load(text + "    model: {provider: gemini, name: g}").suites["support"].setup.model
    assert other.api_key_env is None


def test_a_variant_changes_only_what_it_names():
    support = suite(
        "    vars: {a: 1, b: 2}\n"
        "    variants:\n      short: {history: {keep_last: 1k}, vars: {b: 3}}"
    )
    short = support.variants["short"]
    assert (short.history.keep_last, short.vars) == (1000, {"a": 1, "b": 3})
    assert short.prompt == support.setup.prompt


def test_a_snapshot_restores_the_setup_without_the_values_of_headers():
    headers = "headers: {X-Key: hunter2-hunter2, X-Team: '${TEAM}', X-Both: 'hunter2:${PIN}'}"
    text = MINIMAL.replace("gpt-x", f"gpt-x, {headers}, params: {{temperature: 0.70}}")
    text += "    vars: {v: 1.10}\n    history: {summarize: {at: 4k, model: {name: small}}}"
    setup = load(text).suites["support"].setup
    stored = json.dumps(setup.written)
    restored = restore_setup(json.loads(stored), "bot/context-rot.yml")
    assert "hunter2" not in stored
    assert restored.model.headers == {"X-Team": "${TEAM}"}
    whole = [replace(model, headers=setup.model.headers) for model in restored.models]
    assert [m.digest for m in whole] == [m.digest for m in setup.models]
    assert restored.vars == setup.vars


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("    histroy: {}", r":6: .*no key `histroy`. Did you mean `history`\?"),
        ("    history: {keep_last: lots}", r":6: .*`lots`.*such as `8k`"),
        ("    history: {summarize: {at: 1k, keep: 2k}}", r":6: .*smaller than `at`"),
        ("    rules:\n      - {id: a}", r":7: .*checks nothing"),
        ("    rules:\n      - {max_word: 3}", r":7: .*Did you mean `max_words`"),
        ("    rules:\n      - {matches: '('}", r":7: .*regular expression"),
        ("    rules: [{id: a, max_words: 1}, {id: a, max_words: 2}]", r":6: .*repeats `a`"),
        ("    reminder: ../../outside.md", r":6: .*outside the repository"),
        ("    reminder: {key: a}", r":6: .*one of `file` and `python`"),
        ("    model: {provider: antropic, name: c}", r":6: .*Did you mean `anthropic`"),
        ("    model: {provider: openai-compatible, name: c}", r":6: .*base_url"),
        ("    model: {base_url: 'https://h.example/v1?api-key=1'}", r":6: .*holds a secret"),
        ("    canaries: {kinds: [litteral]}", r":6: .*Did you mean `literal`"),
        ("samples: 0", r":6: .*at least 1"),
        ("samples: many", r":6: .*Write a whole number"),
        ("lengths: []", r":6: .*is empty"),
        ("lengths: [2, 8]", r":6: .*2 tokens"),
        ("budget: {min_recall: 0.8}", r":6: .*Write `80%`"),
        ("budget: {cost_increase: 0.2}", r":6: .*Write `20%`, or `0.2%`"),
        ("budget: {min_recall: 1}", r":6: .*from `0%` to `100%`"),
        ("    model: {params: {api_key: abc}}", r":6: .*holds a secret"),
        ("budget: {spend_usd: -1}", r":6: .*zero or more"),
        ("version: 2\nnew_key: 1", r":6: .*Upgrade"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_a_remedy(addition, message):
    with pytest.raises(InputError, match=r"^bot/context-rot.yml" + message):
        load(MINIMAL + addition)


def test_a_key_pasted_in_place_of_its_variable_is_not_repeated():
    with pytest.raises(InputError, match="never the key itself") as caught:
        load(MINIMAL + "    model: {api_key_env: my-own-secret-value}")
    assert "my-own-secret" not in str(caught.value)


@pytest.mark.parametrize("text", ["", "[]", "just words"])
def test_a_file_that_is_no_config_is_refused(text):
    with pytest.raises(InputError, match="Write a mapping"):
        load(text)
