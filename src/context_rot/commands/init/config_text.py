"""The commented `context-rot.yml` that `init` writes."""

import posixpath
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from context_rot.commands.importing.fixture import slug
from context_rot.commands.init.draft_rules import draft_rules
from context_rot.commands.init.driver import AppDraft
from context_rot.commands.init.find_model import ModelChoice
from context_rot.commands.init.repository import Repository
from context_rot.commands.init.variables import Variables
from context_rot.config.model import Model
from context_rot.config.settings import DEFAULT_LENGTHS, DEFAULT_SAMPLES
from context_rot.config.setup import PromptSource
from context_rot.core.tokens import estimate_tokens
from context_rot.core.units import format_tokens
from context_rot.files.yaml_writer import Commented, dump
from context_rot.models import pricing

_LOCAL_LENGTHS = (500, 1_000, 2_000)
_ROOM_FOR_TOOLS_AND_REPLY = 1_000
_GENERIC_NAMES = (
    *("", "prompt", "prompts", "system", "system-prompt", "config", "settings", "route", "index"),
    *("main", "application", "app", "agents", "claude", "gemini"),
)

_HEADER = """\
# Paths are relative to this file. `context-rot plan` checks it, and says what a run would cost.
version: 1

"""
_APP_SUITE = """\
  # Your application itself: its own code builds every request. This needs no model and no key.
{suite}\
      # The tools that may really run. Default: none.
      # tools: [find_booking]
{sessions}"""
_PROMPT_SUITE = """\
{suite}{sessions}{canaries}\
    # What your application does to history before each call. Default: it sends everything.
    # history: {{keep_last: 16k}}
{rules}"""
_SESSIONS = (
    "    # Logs or fixtures. Logs are committed as they are; `context-rot import` redacts them.\n"
)
_NO_SESSIONS = """\
    # Conversations are generated. Your own logs would add your users' topics and your tools.
    # sessions: [logs/*.jsonl]
"""
_APP_SETTINGS = """
# Tokens of history at which to measure.
lengths: [2k, 8k, 32k]

# What blocks a merge, beside any new fault in the requests.
budget:
  recall_drop: 5     # percentage points
  cost_increase: 20  # percent
"""
_SETTINGS = """
# Tokens of history at which to measure, and the questions asked at each.{why_short}
lengths: [{lengths}]
samples: {samples}

# What blocks a merge, and the most that one run may spend.
budget:
  recall_drop: 5     # percentage points
  adherence_drop: 5
  cost_increase: 20  # percent
  spend_usd: 10
"""
_LOCAL_CANARIES = """\
    # A small model fails the harder kinds of question at any length. Remove this for a larger one.
    canaries: {kinds: [literal]}
"""
_SAMPLE_RULE = """\
    # Checked on every reply.
    # rules:
    #   - {id: brief, max_words: 120}
"""
_DRAFTED = """\
    # Drafted from your prompt. Uncomment those that should hold for every reply.
"""
_WHY_SHORT = "\n# These suit a small model on a CPU. For a hosted one, try [2k, 8k, 32k] and 50."


@dataclass(frozen=True)
class PromptSuite:
    prompt: PromptSource
    variables: Variables
    model: ModelChoice


def config_text(
    repo: Repository, app: AppDraft | None, suite: PromptSuite | None, sessions: Sequence[str]
) -> str:
    globs = dump({"sessions": [repo.from_config(pattern) for pattern in sessions]}, 4)
    logs = _SESSIONS + globs if sessions else _NO_SESSIONS
    first = (
        _APP_SUITE.format(suite=dump({"application": {"app": app.keys}}, 2), sessions=logs)
        if app
        else ""
    )
    if suite is None:
        return f"{_HEADER}suites:\n{first}{_APP_SETTINGS}"
    model, variables = suite.model.model, suite.variables
    local = model.provider == "local"
    second = _PROMPT_SUITE.format(
        suite=dump({_suite_name(suite.prompt): _setup(repo, suite.prompt, variables)}, 2),
        sessions=logs,
        canaries=_LOCAL_CANARIES * local,
        rules=_rules(variables.text),
    )
    settings = _SETTINGS.format(
        why_short=_WHY_SHORT * local,
        lengths=", ".join(map(format_tokens, _lengths(model, estimate_tokens(variables.text)))),
        samples=20 if local else DEFAULT_SAMPLES,
    )
    return f"{_HEADER}{dump({'model': _model(suite.model)})}\nsuites:\n{first}{second}{settings}"


def _rules(prompt: str) -> str:
    lines = ["rules:"]
    for rule in draft_rules(prompt):
        said = "".join(filter(str.isprintable, rule.sentence))
        lines += textwrap.wrap(said, 90, initial_indent="  # ", subsequent_indent="  # ")
        lines += dump({"rules": [{"id": rule.id, rule.check.name: rule.check.value}]}).split("\n")[
            1:-1
        ]
    return _DRAFTED + "".join(f"    # {line}\n" for line in lines) if lines[1:] else _SAMPLE_RULE


def _model(choice: ModelChoice) -> dict[str, Any]:
    model = choice.model
    edit = "EDIT: the model that your application uses"
    keys = {
        "provider": model.provider,
        "name": Commented(model.name, edit) if choice.guessed_name else model.name,
        "base_url": model.base_url,
        "api_key_env": model.api_key_env,
        "region": model.region,
        "context_window": model.context_window,
        "params": model.params,
    }
    return {key: value for key, value in keys.items() if value}


def _setup(repo: Repository, prompt: PromptSource, variables: Variables) -> dict[str, Any]:
    file = repo.from_config(prompt.path or ".")
    named = {"file": file, "key": prompt.key} if prompt.key else file
    setup: dict[str, Any] = {"prompt": {"python": prompt.python} if prompt.python else named}
    if variables.bind:
        setup["bind"] = Commented(
            variables.bind, "your template's names for what each case supplies"
        )
    values = {
        **{n: Commented(v, "from the prompt's own sample") for n, v in variables.sampled.items()},
        **{n: Commented(v, "EDIT: a placeholder") for n, v in variables.placeholders.items()},
    }
    return setup | {"vars": values} if values else setup


def _suite_name(prompt: PromptSource) -> str:
    name = slug(posixpath.basename(prompt.path or "").partition(".")[0])
    return "assistant" if name in _GENERIC_NAMES else name


def _lengths(model: Model, prompt_tokens: int) -> Sequence[int]:
    """The lengths that fit the window. Another tokenizer may count a quarter more than ours."""
    lengths = _LOCAL_LENGTHS if model.provider == "local" else DEFAULT_LENGTHS
    window = pricing(model).window
    if window is None:
        return lengths
    room = window - 1.25 * prompt_tokens - _ROOM_FOR_TOOLS_AND_REPLY
    return [length for length in lengths if length <= room] or lengths[:1]
