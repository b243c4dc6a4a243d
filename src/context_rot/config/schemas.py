"""The JSON Schemas of the config and of a fixture. The reference pages are made from them.

Alternatives are written as lists of types, never `anyOf`, so that an error names one fault.
"""

from collections.abc import Mapping
from typing import Any

from context_rot.cases.canaries import KINDS
from context_rot.outcomes import CHECKS, WHEN_SCHEMA
from context_rot.prompts import FORMATS
from context_rot.providers import PROVIDERS

Schema = dict[str, Any]

MAX_LENGTH = 20_000_000
_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def _value(kind: str | list[str], about: str, **more: Any) -> Schema:
    return {"type": kind, "description": about, **more}


def _keys(about: str, keys: Mapping[str, Any], *required: str, kind: Any = "object") -> Schema:
    needed = {"required": list(required)} if required else {}
    return _value(kind, about, properties=dict(keys), additionalProperties=False, **needed)


def _text(about: str, **more: Any) -> Schema:
    return _value("string", about, minLength=1, **more)


def _tokens(about: str, **more: Any) -> Schema:
    return _value(["integer", "string"], about, **more)


def _number(about: str, **more: Any) -> Schema:
    return _value(["number", "string"], about, **more)


def _choice(about: str, choices: Any, **more: Any) -> Schema:
    return {"description": about, "enum": list(choices), **more}


def _flag(about: str) -> Schema:
    return _choice(about, [True, False, "yes", "no", "on", "off"], default=False)


def _one_or_more(about: str, item: Schema) -> Schema:
    kinds = item["type"] if isinstance(item["type"], list) else [item["type"]]
    return {**item, "type": [*kinds, "array"], "description": about, "items": item, "minItems": 1}


_WORDING = {"type": ["string", "number", "boolean"], "minLength": 1}
_GLOB = {"type": "string", "minLength": 1}
_PYTHON = _text("Your own function, as `module:function`.", pattern=r"^[^:\s]+:[\w.]+$")
_VARS = _value("object", "Values for the prompt's variables.")

_RATES = {
    "input": _number("USD per million input tokens."),
    "output": _number("USD per million output tokens."),
    "cached_input": _number("For tokens read from the prefix cache; default: as `input`."),
    "cache_write": _number("For tokens written to it; default: as `input`."),
}
_TIER = _keys(
    "", {"tokens": _tokens("Applies to larger requests."), **_RATES}, "tokens", "input", "output"
)
_MODEL_KEYS = {
    "provider": _choice("Who serves the model.", PROVIDERS),
    "name": _value(["string", "number"], "The model's name there; on Azure, the deployment."),
    "base_url": _text("The endpoint, if not the provider's own."),
    "api_key_env": _text(
        "The name of the environment variable that holds the key, never the key itself."
        " Default: the vendor's usual one.",
        pattern=r"^[A-Za-z_][A-Za-z0-9_]*$",
    ),
    "params": _value("object", "Request parameters, such as `max_tokens`. Sent only when set."),
    "price": _keys(
        "Overrides the price table.",
        {**_RATES, "above": _value("array", "Long-context tiers.", items=_TIER)},
        "input",
        "output",
    ),
    "context_window": _tokens("Overrides the price table's window."),
    "api": _choice("For `openai` and `azure`.", ["responses", "chat"]),
    "api_version": _text("For `azure` and `anthropic`."),
    "region": _text("For `bedrock`."),
    "headers": _value(
        "object",
        "Extra HTTP headers. Write a secret as `${VARIABLE}`.",
        additionalProperties={"type": ["string", "number", "boolean"]},
    ),
    "ca_bundle": _text("A PEM file of certificates to trust."),
    "timeout": _number("Seconds for one attempt.", default=600),
}
_MODEL = _keys("The model under test.", _MODEL_KEYS, "provider", "name")


def _other_model(purpose: str) -> Schema:
    about = f"{purpose} Keys as in `model`; without `provider`, the rest is inherited."
    return _keys(about, _MODEL_KEYS)


def _prompt(about: str) -> Schema:
    keys = {
        "file": _text("A file."),
        "key": _text("Where in a YAML or JSON file the template is, such as `agent.system`."),
        "format": _choice("Overrides detection.", FORMATS),
        "python": _PYTHON,
    }
    return {**_keys(about, keys, kind=["string", "object"]), "minLength": 1}


_HISTORY = _keys(
    "What the application does to history before each call, in the order below. Default: nothing.",
    {
        "drop_tool_results": _value("integer", "Blank all but the last n results.", minimum=0),
        "summarize": _keys(
            "Compact the history through a model each time it passes a limit.",
            {
                "at": _tokens("The limit."),
                "keep": _tokens("Latest tokens left as they are; default: a quarter of `at`."),
                "prompt": _prompt("Your compaction prompt; default: a built-in one."),
                "model": _other_model("The summariser."),
            },
            "at",
        ),
        "retrieve": _value(
            "integer", "Keep the k exchanges or documents nearest to the question.", minimum=1
        ),
        "keep_last": _tokens("Keep the latest whole exchanges that fit in this many tokens."),
        "python": _PYTHON,
    },
)
SETUP_KEYS = {
    "model": _other_model("This suite's model."),
    "prompt": _prompt("The prompt: a path, or the keys below."),
    "vars": _VARS,
    "bind": _keys(
        "Your template's own names for what it places itself.",
        {part: _text(f"Its name for `{part}`.") for part in ("history", "question", "documents")},
    ),
    "reminder": _prompt("Restated just before the last user turn. Written like `prompt`."),
    "tools": _text("A JSON or YAML file of declarations. Default: inferred from the sessions."),
    "history": _HISTORY,
}
SETUP_SCHEMA = _keys("", {**SETUP_KEYS, "model": _MODEL}, "model", "prompt")

_CHECK_KEYS = {name: {**spec.schema, "description": spec.doc} for name, spec in CHECKS.items()}
_CRITICAL = _flag("Block on this alone, if it fails again and again on head and not on base.")
_RULE = _keys(
    "One or more checks that a reply must keep.",
    {
        "id": _value(["string", "number"], "Its name in reports; default: its first check's."),
        "when": WHEN_SCHEMA,
        "critical": _CRITICAL,
        **_CHECK_KEYS,
    },
)
_BUDGET = _keys(
    "What blocks a merge, and what a run may spend.",
    {
        "recall_drop": _number("Percentage points, at any length or overall.", default=5),
        "adherence_drop": _number("Likewise.", default=5),
        "cost_increase": _number("Percent, in the mean cost of a request.", default=20),
        "spend_usd": _number(
            "Cap on one run, all suites and shards together: the smallest that is set.", default=10
        ),
        "spend_tokens": _tokens("The same in tokens; 10M if a hosted model has no known price."),
        "min_recall": _number("A floor in percent, at every length."),
        "min_adherence": _number("Likewise."),
        "min_effective_context": _tokens("A floor on effective context."),
        "max_request_tokens": _tokens("A soft limit on the assembled request."),
    },
)
_LADDER = {
    "lengths": {
        **_one_or_more("Tokens of history at which to measure.", {"type": ["integer", "string"]}),
        "default": ["2k", "8k", "32k"],
    },
    "samples": _value(
        "integer", "Cases to aim for at each length.", minimum=1, maximum=100_000, default=50
    ),
    "budget": _BUDGET,
}
_CANARIES = _keys(
    "The probes generated for sessions that have none.",
    {
        "kinds": _value("array", "Default: all.", items={"enum": list(KINDS)}, minItems=1),
        "distractors": _value(
            "integer", "Near misses beside a fact.", minimum=1, maximum=8, default=2
        ),
    },
)
_SUITE = _keys(
    "One setup with its sessions and rules.",
    {
        **SETUP_KEYS,
        "sessions": _one_or_more("Fixtures or raw logs: files, folders or globs.", _GLOB),
        "filler": _one_or_more(
            "`sessions`, `neutral` or globs. Default: other sessions, then neutral text; only"
            " neutral text where a probe's evidence is in the transcript.",
            _GLOB,
        ),
        "shuffle_filler": _flag("Mix recorded filler exchange by exchange."),
        "canaries": _CANARIES,
        "rules": _value("array", "Checked on every reply they apply to.", items=_RULE),
        "judge": _other_model("The model that grades `judge` checks."),
        "variants": _value(
            "object",
            "Setups for `compare`, by name. Each gives the suite's keys that it changes.",
            additionalProperties=_keys("", SETUP_KEYS),
        ),
        **_LADDER,
    },
    "prompt",
    "sessions",
)

CONFIG_SCHEMA: Schema = {
    "$schema": _DIALECT,
    "title": "context-rot.yml",
    **_keys(
        "Paths are relative to this file.",
        {
            "version": _value("integer", "The version of this format.", default=1),
            "model": _MODEL,
            "suites": _value(
                "object", "The suites, by name.", additionalProperties=_SUITE, minProperties=1
            ),
            **_LADDER,
            "effective_at": _number(
                "Percent of focused recall that a length must hold to be effective.", default=85
            ),
            "seed": _value("integer", "Changes every case.", default=0),
            "tokenizer": _text(
                "`auto`, `o200k_base`, `cl100k_base`, `estimate`, or `hf:` and a model's name.",
                pattern=r"^(auto|o200k_base|cl100k_base|estimate|hf:.+)$",
                default="auto",
            ),
            "concurrency": _value("integer", "Requests in flight.", minimum=1, default=8),
            "baseline": _text("Where the baseline is kept.", default=".context-rot/baseline.json"),
        },
        "model",
        "suites",
    ),
}

_DOCUMENTS = _value("array", "Retrieved for this question.", items={"type": ["string", "object"]})
_PLANT = _keys(
    "What the user says, or the keys below.",
    {
        "user": {**_WORDING, "description": "The user's turn."},
        "assistant": {**_WORDING, "description": "The assistant's reply."},
        "tool": _text("The tool that returned `result`; default: `lookup`."),
        "result": _value(["string", "number", "object", "array"], "A tool's result."),
        "document": _value(["string", "object"], "A document of an earlier turn."),
    },
    kind=["string", "object"],
)
_EXPECT = _keys(
    "The right answer: a text, a list of alternatives, or the keys below, all of which must hold.",
    {
        "any": _one_or_more("One of these is in the reply.", _WORDING),
        "all": _one_or_more("Each of these is.", _WORDING),
        "matches": {**_WORDING, "description": "This regular expression is found."},
        "tool": _text("The reply calls this tool."),
        "args": _value("object", "With at least these arguments."),
        "verbatim": _text("This passage is copied word for word."),
        "absent": _flag("The reply says that it was never told."),
        "judge": {**_WORDING, "description": "A model finds that the reply agrees with this."},
    },
    kind=["string", "number", "boolean", "array", "object"],
)
_PROBE = _keys(
    "A question put at the end of the session.",
    {
        "id": _value(["string", "number"], "Its name in reports; default: its position."),
        "ask": {**_WORDING, "description": "The question."},
        "expect": {**_EXPECT, "items": _WORDING, "minItems": 1, "minLength": 1, "minProperties": 1},
        "evidence": _one_or_more(
            "Where the transcript holds the answer: indexes into `messages`, from 0, or phrases"
            " to find. Default: wherever `expect` is found, unless something is planted.",
            {"type": ["integer", "string"], "minimum": 0, "minLength": 1},
        ),
        "plant": _one_or_more("Evidence to add to the history, in this order.", _PLANT),
        "distractors": _one_or_more("Near misses to add anywhere. Written like `plant`.", _PLANT),
        "replaces": _one_or_more("Outdated facts to add before `plant`. Written like it.", _PLANT),
        "reject": _one_or_more("Answers that mean a distractor was taken.", _WORDING),
        "stale": _one_or_more("Answers that were right before an update.", _WORDING),
        "checks": _one_or_more(
            "What the reply must keep to.", {**_keys("", _CHECK_KEYS), "minProperties": 1}
        ),
        "critical": _CRITICAL,
        "vars": _value("object", "Override the fixture's and the suite's."),
        "documents": _DOCUMENTS,
        "written_by": _text("Who wrote it, such as `model: NAME`. For readers only."),
    },
    "ask",
)

FIXTURE_SCHEMA: Schema = {
    "$schema": _DIALECT,
    "title": "A context-rot fixture",
    **_keys(
        "One session. Its text is data, and is never rendered as a template.",
        {
            "title": _value(["string", "number"], "For readers only."),
            "vars": _value("object", "Override the suite's."),
            "messages": _value(
                "array", "In OpenAI's chat shape; a user's turn may carry `documents`."
            ),
            "transcript": _text("In place of `messages`: a log, relative to this file."),
            "conversation": _value("integer", "Which of the log's, from 1.", minimum=1),
            "tools": _value("array", "Tool declarations, used when the suite has none."),
            "probes": _value(["array", "null"], "With none, canaries are generated.", items=_PROBE),
        },
    ),
}
