"""Chooses what to test, the sessions and the model: by flag, by search, and last by asking."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from context_rot.commands.importing.importer import format_counts
from context_rot.commands.init.find_app import Application, find_apps
from context_rot.commands.init.find_model import (
    ModelChoice,
    ModelOptions,
    find_model,
    is_model_given,
)
from context_rot.commands.init.find_prompts import find_prompts, ranked_keys
from context_rot.commands.init.find_sessions import FIXTURE_SUFFIXES, find_sessions, sensitive
from context_rot.commands.init.repository import Repository
from context_rot.config.setup import PromptSource
from context_rot.core.errors import InputError, Where, suggest
from context_rot.core.units import listed
from context_rot.models.providers import PROVIDERS
from context_rot.targets.template.prompts.code import CODE_SUFFIXES

_FUNCTION = re.compile(r"[^:\s]+:[A-Za-z_][\w.]*")
_MAX_OFFERED = 6
_SAMPLE = "To try a sample first: `context-rot init --example demo`."


@dataclass(frozen=True)
class InitOptions:
    """The command's flags. Paths are as typed in the shell."""

    config: Path
    prompt: str | None = None
    prompt_key: str | None = None
    sessions: tuple[str, ...] = ()
    import_to: Path | None = None
    model: ModelOptions = field(default_factory=ModelOptions)
    workflows: bool = True
    extra_workflows: tuple[str, ...] = ()


class Dialog:
    """The messages and questions for the user. This base class takes every default."""

    def tell(self, message: str) -> None: ...

    def pick(self, question: str, options: Sequence[str]) -> int:
        return 0

    def ask(self, question: str, default: str = "") -> str:
        return default

    def confirm(self, question: str) -> bool:
        """Ask a yes-or-no question. With nobody to ask, the answer is no."""
        return False


@dataclass(frozen=True)
class SessionChoice:
    globs: tuple[str, ...]
    to_import: tuple[str, ...] = ()
    out: Path = Path()
    warnings: tuple[str, ...] = ()


def choose_targets(
    repo: Repository, options: InitOptions, env: Mapping[str, str], dialog: Dialog
) -> tuple[Application | None, PromptSource | None]:
    """Choose the application, its prompt, or both. The application is offered first."""
    if options.prompt:
        return None, _typed_prompt(repo, options.prompt, options.prompt_key)
    apps, found = find_apps(repo)[:_MAX_OFFERED], find_prompts(repo)
    for error in found.refused[:3]:
        dialog.tell(f"Passed over {error}")
    prompts = found.usable[:_MAX_OFFERED]
    if not apps and not prompts:
        return None, _asked_prompt(repo, options, dialog)
    app_names = [f"on {app.sdk.name}, by {repo.from_shell(app.manifest)}" for app in apps]
    names = [repo.from_shell(s.path or "") + f" ({s.key})" * bool(s.key) for s in prompts]
    offered = [*(f"The application {name}" for name in app_names), *names]
    index = dialog.pick("What should be tested?", offered) if offered[1:] else 0
    app = apps[index] if index < len(apps) else None
    if app:
        dialog.tell(f"Application: {app_names[index]}")
        # A prompt needs a model, and the application does not.
        if not (found.likely and is_model_given(options.model, env)):
            if found.likely:
                dialog.tell(f"To test a prompt with a model instead, use --prompt: {names[0]}")
            return app, None
    index = 0 if app else index - len(apps)
    others = ", ".join(names[:index] + names[index + 1 :])
    hint = f" (--prompt picks another: {others})" if others else ""
    dialog.tell(f"Prompt: {names[index]}{hint}")
    return app, prompts[index]


def _asked_prompt(repo: Repository, options: InitOptions, dialog: Dialog) -> PromptSource:
    question = "Which file holds your assistant's prompt?"
    if typed := dialog.ask(f"No prompt or application was found. {question}"):
        return _typed_prompt(repo, typed, options.prompt_key)
    raise InputError(
        str(repo.root / repo.folder),
        "no prompt or application was found here, so nothing was written",
        f"{question} Answer with `--prompt FILE`, or with `--prompt module:function` for a Python"
        f" function that returns it. {_SAMPLE}",
    )


def _typed_prompt(repo: Repository, typed: str, key: str | None) -> PromptSource:
    if _FUNCTION.fullmatch(typed) and not os.path.exists(typed):
        return PromptSource(Where("--prompt"), python=typed, folder=repo.folder)
    path = repo.inside(typed)
    if path is None:
        raise InputError(typed, "this is outside the repository", "Copy the prompt into it.")
    if not repo.tree.exists(path):
        raise InputError(typed, "there is no such file", "Check the path given to --prompt.")
    if key is None and path.endswith(CODE_SUFFIXES):
        key = next((key for key, *_ in ranked_keys(repo, path)), None)
    return PromptSource(Where("--prompt"), path, key, folder=repo.folder)


def choose_sessions(repo: Repository, options: InitOptions, dialog: Dialog) -> SessionChoice:
    globs, outside = _session_globs(repo, options, dialog)
    raw = {
        pattern: logs
        for pattern in globs
        if (logs := [p for p in repo.tree.glob(pattern) if not p.endswith(FIXTURE_SUFFIXES)])
    }
    out = options.import_to or options.config.parent / "golden"
    risks = [] if options.import_to else _risks(repo, [p for logs in raw.values() for p in logs])
    question = f"{' '.join(risks)} Import them, redacted, into {out}/ and use that?"
    importing = bool(options.import_to or (risks and dialog.confirm(question)))
    typed = [repo.from_shell(pattern) for pattern in raw]
    to_import = (*outside, *(typed if importing else ()))
    if to_import:
        if (folder := repo.inside(out)) in (None, ".", repo.folder):
            remedy = "Name a folder inside the repository, apart from the config's."
            raise InputError(str(out), "fixtures cannot go here", remedy)
        globs = [*(g for g in globs if not (importing and g in raw)), f"{folder}/*.yml"]
    remedy = (
        f"Run `context-rot import {shlex.join(typed)} --out {shlex.quote(str(out))}`, which"
        " redacts them, and name that folder under `sessions` instead."
    )
    warnings = (f"{' '.join(risks)} {remedy}",) if risks and not importing else ()
    return SessionChoice(tuple(dict.fromkeys(globs)), to_import, out, warnings)


def _session_globs(
    repo: Repository, options: InitOptions, dialog: Dialog
) -> tuple[list[str], list[str]]:
    """The globs inside the repository, and those outside it as they were typed."""
    typed = options.sessions
    if not typed:
        found = find_sessions(repo)
        if found.globs:
            others = f" (--sessions picks others: {_short_list(repo, found.others)})" * bool(
                found.others
            )
            dialog.tell(f"Sessions: {_short_list(repo, found.globs)}{others}")
            return list(found.globs), []
        answer = dialog.ask("No logs were found. A file, folder or glob, or Enter to go without")
        if not answer:
            dialog.tell("Sessions: generated, since no logs were found (--sessions names yours)")
            return [], []
        typed = (answer,)
    placed = {name: repo.inside(name) for name in typed}
    for name, pattern in placed.items():
        if pattern and not repo.tree.glob(pattern):
            raise InputError(name, "no file matches this", "Check the path given to --sessions.")
    return [p for p in placed.values() if p], [name for name, p in placed.items() if p is None]


def _short_list(repo: Repository, globs: Sequence[str]) -> str:
    return listed([repo.from_shell(pattern) for pattern in globs], _MAX_OFFERED)


def _risks(repo: Repository, logs: Sequence[str]) -> list[str]:
    risks = []
    if logs and (ignored := repo.ignored(logs)):
        risks.append(f"Git ignores {repo.from_shell(ignored[0])}, so CI would not find the logs.")
    if found := sensitive(repo, logs):
        risks.append(
            f"The logs would be committed as they are, and hold at least {format_counts(found)}."
        )
    return risks


def choose_model(
    repo: Repository,
    options: InitOptions,
    prompt: PromptSource,
    env: Mapping[str, str],
    dialog: Dialog,
) -> ModelChoice:
    wanted = options.model
    if wanted.provider and wanted.provider not in PROVIDERS:
        cause = f"there is no provider `{wanted.provider}`"
        raise InputError("--provider", cause, suggest(wanted.provider, PROVIDERS))
    choice = find_model(wanted, env, repo, prompt.path)
    provider = choice.model.provider
    if choice.reason:
        dialog.tell(f"Provider: {provider}, since {choice.reason} (--provider picks another)")
    if provider in ("azure", "openai-compatible") and not choice.model.base_url:
        wanted = replace(wanted, base_url=_ask_required(dialog, "--base-url", "endpoint", provider))
    if not choice.model.name:
        wanted = replace(wanted, name=_ask_required(dialog, "--model", "model's name", provider))
    elif choice.guessed_name and provider != "local":
        name = dialog.ask("Which model does your application use?", choice.model.name)
        wanted = replace(wanted, name=None if name == choice.model.name else name)
    return find_model(replace(wanted, provider=provider), env, repo, prompt.path)


def _ask_required(dialog: Dialog, flag: str, what: str, provider: str) -> str:
    if answer := dialog.ask(f"The {what}"):
        return answer
    raise InputError(flag, f"`{provider}` needs the {what}", "Give it with this flag.")
