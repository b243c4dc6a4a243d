"""Settling the prompt, the sessions and the model: by flag, by search, and last by asking."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from context_rot.core.errors import InputError, Where, suggest
from context_rot.core.settings import PromptSource
from context_rot.importing.importer import listed
from context_rot.providers import PROVIDERS
from context_rot.scaffold.find_prompts import find_prompts
from context_rot.scaffold.find_sessions import FIXTURE_SUFFIXES, find_sessions, sensitive
from context_rot.scaffold.models import Choice, ModelWishes, choose_model
from context_rot.scaffold.repository import Repository

_FUNCTION = re.compile(r"[^:\s]+:[A-Za-z_][\w.]*")
_MOST_OFFERED = 6
_SAMPLE = "To try a sample first: `context-rot init --example demo`."


@dataclass(frozen=True)
class Wishes:
    """What the flags say. Paths are as typed in the shell."""

    config: Path
    prompt: str | None = None
    prompt_key: str | None = None
    sessions: tuple[str, ...] = ()
    import_to: Path | None = None
    model: ModelWishes = field(default_factory=ModelWishes)
    workflows: bool = True
    extra_workflows: tuple[str, ...] = ()


class Guide:
    """Hears what was found, and answers questions. This one takes every default."""

    def tell(self, message: str) -> None: ...

    def pick(self, question: str, options: Sequence[str]) -> int:
        return 0

    def ask(self, question: str, default: str = "") -> str:
        return default

    def agree(self, question: str) -> bool:
        """To do more than was asked, which takes a person."""
        return False


@dataclass(frozen=True)
class SessionChoice:
    globs: tuple[str, ...]
    to_import: tuple[str, ...] = ()
    out: Path = Path()
    warnings: tuple[str, ...] = ()


def settle_prompt(repo: Repository, wishes: Wishes, guide: Guide) -> PromptSource:
    if wishes.prompt:
        return _typed_prompt(repo, wishes.prompt, wishes.prompt_key)
    found = find_prompts(repo)
    for error in found.refused[:3]:
        guide.tell(f"Passed over {error}")
    if offered := found.usable[:_MOST_OFFERED]:
        names = [repo.from_shell(s.path or "") + f" ({s.key})" * bool(s.key) for s in offered]
        index = guide.pick("Which prompt does your assistant use?", names) if names[1:] else 0
        others = ", ".join(names[:index] + names[index + 1 :])
        guide.tell(
            f"Prompt: {names[index]}" + f" (--prompt picks another: {others})" * bool(others)
        )
        return offered[index]
    if typed := guide.ask("No prompt was found. Its file, or module:function"):
        return _typed_prompt(repo, typed, wishes.prompt_key)
    raise InputError(
        str(repo.root / repo.folder),
        "no prompt was found here, so nothing was written",
        "Name its file with `--prompt FILE`. If your code builds it, name a Python function that"
        f" returns it, with `--prompt module:function`. {_SAMPLE}",
    )


def _typed_prompt(repo: Repository, typed: str, key: str | None) -> PromptSource:
    if _FUNCTION.fullmatch(typed) and not os.path.exists(typed):
        return PromptSource(Where("--prompt"), python=typed, folder=repo.folder)
    path = repo.inside(typed)
    if path is None:
        raise InputError(typed, "this is outside the repository", "Copy the prompt into it.")
    if not repo.tree.exists(path):
        raise InputError(typed, "there is no such file", "Check the path given to --prompt.")
    return PromptSource(Where("--prompt"), path, key, folder=repo.folder)


def settle_sessions(repo: Repository, wishes: Wishes, guide: Guide) -> SessionChoice:
    globs, outside = _session_globs(repo, wishes, guide)
    raw = {
        pattern: logs
        for pattern in globs
        if (logs := [p for p in repo.tree.glob(pattern) if not p.endswith(FIXTURE_SUFFIXES)])
    }
    out = wishes.import_to or wishes.config.parent / "golden"
    risks = [] if wishes.import_to else _risks(repo, [p for logs in raw.values() for p in logs])
    question = f"{' '.join(risks)} Import them, redacted, into {out}/ and use that?"
    importing = bool(wishes.import_to or (risks and guide.agree(question)))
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


def _session_globs(repo: Repository, wishes: Wishes, guide: Guide) -> tuple[list[str], list[str]]:
    """Those in the repository, and those outside it as they were typed."""
    typed = wishes.sessions
    if not typed:
        found = find_sessions(repo)
        if found.globs:
            others = f" (--sessions picks others: {_few(repo, found.others)})" * bool(found.others)
            guide.tell(f"Sessions: {_few(repo, found.globs)}{others}")
            return list(found.globs), []
        typed = (guide.ask("No logs were found. A file, folder or glob, which may be anywhere"),)
    if not any(typed):
        raise InputError(
            str(repo.root / repo.folder),
            "no logs of conversations were found here, so nothing was written",
            "Name them with `--sessions PATH`; from outside the repository they are imported. One"
            ' is enough, even a file that holds {"messages": [{"role": "user", "content": "Hi"},'
            f' {{"role": "assistant", "content": "Hello"}}]}}. {_SAMPLE}',
        )
    placed = {name: repo.inside(name) for name in typed}
    for name, pattern in placed.items():
        if pattern and not repo.tree.glob(pattern):
            raise InputError(name, "no file matches this", "Check the path given to --sessions.")
    return [p for p in placed.values() if p], [name for name, p in placed.items() if p is None]


def _few(repo: Repository, globs: Sequence[str]) -> str:
    more = f" and {len(globs) - _MOST_OFFERED:,} more" if globs[_MOST_OFFERED:] else ""
    return ", ".join(map(repo.from_shell, globs[:_MOST_OFFERED])) + more


def _risks(repo: Repository, logs: Sequence[str]) -> list[str]:
    risks = []
    if logs and (ignored := repo.ignored(logs)):
        risks.append(f"Git ignores {repo.from_shell(ignored[0])}, so CI would not find the logs.")
    if found := sensitive(repo, logs):
        risks.append(f"The logs would be committed as they are, and hold at least {listed(found)}.")
    return risks


def settle_model(
    repo: Repository, wishes: Wishes, prompt: PromptSource, env: Mapping[str, str], guide: Guide
) -> Choice:
    wanted = wishes.model
    if wanted.provider and wanted.provider not in PROVIDERS:
        cause = f"there is no provider `{wanted.provider}`"
        raise InputError("--provider", cause, suggest(wanted.provider, PROVIDERS))
    choice = choose_model(wanted, env, repo, prompt.path)
    provider = choice.model.provider
    if choice.reason:
        guide.tell(f"Provider: {provider}, since {choice.reason} (--provider picks another)")
    if provider in ("azure", "openai-compatible") and not choice.model.base_url:
        wanted = replace(wanted, base_url=_needed(guide, "--base-url", "endpoint", provider))
    if not choice.model.name:
        wanted = replace(wanted, name=_needed(guide, "--model", "model's name", provider))
    elif choice.guessed_name and provider != "local":
        name = guide.ask("Which model does your application use?", choice.model.name)
        wanted = replace(wanted, name=None if name == choice.model.name else name)
    return choose_model(replace(wanted, provider=provider), env, repo, prompt.path)


def _needed(guide: Guide, flag: str, what: str, provider: str) -> str:
    if answer := guide.ask(f"The {what}"):
        return answer
    raise InputError(flag, f"`{provider}` needs the {what}", "Give it with this flag.")
