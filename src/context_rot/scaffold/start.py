"""`init`: from a repository with a prompt and some logs to one that is ready for a baseline."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from context_rot.config.load import load_config
from context_rot.core.errors import InputError
from context_rot.core.settings import Config
from context_rot.files.tree import MemoryTree
from context_rot.importing.importer import Imported, import_logs
from context_rot.providers import self_hosted
from context_rot.scaffold.choosing import (
    Guide,
    Wishes,
    settle_model,
    settle_prompt,
    settle_sessions,
)
from context_rot.scaffold.config_text import config_text
from context_rot.scaffold.repository import Repository
from context_rot.scaffold.variables import propose_variables
from context_rot.scaffold.writing import (
    IGNORE_FILE,
    IGNORED,
    key_variables,
    workflows_for,
    write_new,
)

ShowImport = Callable[[Iterable[Imported], Path], list[Imported]]


@dataclass(frozen=True)
class Started:
    files: Mapping[Path, bool]
    """Whether each was written, or was there already."""
    lines_to_edit: tuple[int, ...]
    keys: tuple[str, ...]
    """The variables that must hold the models' keys."""
    warnings: tuple[str, ...]


def start(wishes: Wishes, env: Mapping[str, str], guide: Guide, show: ShowImport) -> Started:
    """With a config in place, it only adds the files that are missing."""
    repo = Repository(wishes.config)
    if repo.tree.exists(repo.config):
        text = repo.tree.text(repo.config)
        asked = replace(wishes, workflows=True, extra_workflows=()) != Wishes(wishes.config)
        warnings = [f"{wishes.config} exists, so the flags were not applied to it."] * asked
    else:
        text, warnings = _new_config(repo, wishes, env, guide, show)
    config = _load(repo, text)
    wanted = wishes.workflows and not repo.on_gitlab
    workflows = workflows_for(repo, config, wishes.extra_workflows) if wanted else {}
    texts = {repo.config: text, posixpath.join(repo.folder, IGNORE_FILE): IGNORED, **workflows}
    files = write_new({Path(repo.from_shell(path)): text for path, text in texts.items()})
    return Started(
        files,
        tuple(n for n, line in enumerate(text.split("\n"), 1) if "# EDIT" in line),
        tuple(key_variables(config)),
        (*warnings, *_troubles_in_ci(repo, config, workflows)),
    )


def _new_config(
    repo: Repository, wishes: Wishes, env: Mapping[str, str], guide: Guide, show: ShowImport
) -> tuple[str, list[str]]:
    prompt = settle_prompt(repo, wishes, guide)
    variables = propose_variables(repo.tree, prompt)
    sessions = settle_sessions(repo, wishes, guide)
    choice = settle_model(repo, wishes, prompt, env, guide)
    text = config_text(repo, choice, prompt, variables, sessions.globs)
    try:
        _load(repo, text)
    except InputError as error:
        raise InputError("Nothing was written", error.cause, error.remedy) from None
    warnings = list(sessions.warnings)
    if sessions.to_import:
        results = show(import_logs(sessions.to_import, sessions.out), sessions.out)
        if not any(result.fixtures for result in results):
            raise InputError(
                sessions.to_import[0], "no conversation could be imported", "Name other logs."
            )
        warnings += [f"{result.name} was not imported." for result in results if result.error]
    return text, warnings


def _load(repo: Repository, text: str) -> Config:
    return load_config(MemoryTree({repo.config: text}), repo.config, repo.root)


def _troubles_in_ci(repo: Repository, config: Config, workflows: Iterable[str]) -> Iterator[str]:
    setups = [suite.setup for suite in config.suites.values()]
    prompts = [setup.prompt.path for setup in setups if setup.prompt.path]
    for path in repo.ignored([config.path, config.baseline, *prompts]):
        yield f"Git ignores {repo.from_shell(path)}, which CI needs. Change the rule that does so."
    if repo.on_gitlab:
        yield "This looks like a GitLab project, so no workflow was written. See docs/gitlab.md."
    for path in workflows:
        if repo.config not in repo.head(path, 100_000).decode(errors="replace"):
            yield f"{repo.from_shell(path)} does not name this config. See docs/workflows.md."
    models = [setup.model for setup in setups if setup.model.provider != "local"]
    if workflows and any(map(self_hosted, models)):
        yield "The model is served on this machine. CI needs a `base_url` that it can reach."
