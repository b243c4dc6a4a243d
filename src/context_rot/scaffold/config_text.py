"""The commented `context-rot.yml` that `init` writes."""

import posixpath
from collections.abc import Sequence
from typing import Any

from context_rot.core.settings import Model, PromptSource
from context_rot.core.units import format_tokens
from context_rot.importing.fixture import slug
from context_rot.importing.yaml_text import Noted, dump
from context_rot.replies import pricing
from context_rot.scaffold.models import Choice
from context_rot.scaffold.repository import Repository
from context_rot.scaffold.variables import Variables

_LENGTHS = (2_000, 8_000, 32_000)
_LOCAL_LENGTHS = (500, 1_000, 2_000)
_ROOM_FOR_TOOLS_AND_REPLY = 1_000
_GENERIC_NAMES = ("", "prompt", "prompts", "system", "system-prompt", "config", "settings")

_TEMPLATE = """\
# Paths are relative to this file. `context-rot plan` checks it, and says what a run would cost.
version: 1

{model}
suites:
{suite}\
    # Logs or fixtures. Logs are committed as they are; `context-rot import` redacts them.
{sessions}\
{canaries}\
    # What your application does to history before each call. Default: it sends everything.
    # history: {{keep_last: 16k}}
    # Checked on every reply.
    # rules:
    #   - {{id: brief, max_words: 120}}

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
_WHY_SHORT = "\n# These suit a small model on a CPU. For a hosted one, try [2k, 8k, 32k] and 50."


def config_text(
    repo: Repository,
    choice: Choice,
    prompt: PromptSource,
    variables: Variables,
    sessions: Sequence[str],
) -> str:
    local = choice.model.provider == "local"
    return _TEMPLATE.format(
        model=dump({"model": _model(choice)}),
        suite=dump({_suite_name(prompt): _setup(repo, prompt, variables)}, 2),
        sessions=dump({"sessions": [repo.from_config(pattern) for pattern in sessions]}, 4),
        canaries=_LOCAL_CANARIES * local,
        why_short=_WHY_SHORT * local,
        lengths=", ".join(map(format_tokens, _lengths(choice.model, variables.tokens))),
        samples=20 if local else 50,
    )


def _model(choice: Choice) -> dict[str, Any]:
    model = choice.model
    edit = "EDIT: the model that your application uses"
    keys = {
        "provider": model.provider,
        "name": Noted(model.name, edit) if choice.guessed_name else model.name,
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
        setup["bind"] = Noted(variables.bind, "your template's names for what each case supplies")
    values = {
        **{n: Noted(v, "from the prompt's own sample") for n, v in variables.sampled.items()},
        **{n: Noted(v, "EDIT: a placeholder") for n, v in variables.placeholders.items()},
    }
    return setup | {"vars": values} if values else setup


def _suite_name(prompt: PromptSource) -> str:
    name = slug(posixpath.basename(prompt.path or "").partition(".")[0])
    return "assistant" if name in _GENERIC_NAMES else name


def _lengths(model: Model, prompt_tokens: int) -> Sequence[int]:
    """As many as fit the window. Another tokenizer may count a quarter more than ours."""
    lengths = _LOCAL_LENGTHS if model.provider == "local" else _LENGTHS
    window = pricing(model).window
    if window is None:
        return lengths
    room = window - 1.25 * prompt_tokens - _ROOM_FOR_TOOLS_AND_REPLY
    return [length for length in lengths if length <= room] or lengths[:1]
