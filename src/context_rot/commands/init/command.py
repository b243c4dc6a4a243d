"""Runs `init`: chooses what to test, then writes the config and the workflows."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from context_rot.commands.importing.importer import ImportResult, import_logs
from context_rot.commands.init.choices import (
    Dialog,
    InitOptions,
    choose_model,
    choose_sessions,
    choose_targets,
)
from context_rot.commands.init.config_text import PromptSuite, config_text
from context_rot.commands.init.driver import draft_app
from context_rot.commands.init.find_model import ModelOptions
from context_rot.commands.init.repository import Repository
from context_rot.commands.init.variables import propose_variables
from context_rot.commands.init.workflows import is_checked
from context_rot.commands.init.write_files import (
    IGNORE_FILE,
    IGNORED,
    extend_workflows,
    key_variables,
    workflows_for,
    write_new,
)
from context_rot.config.settings import Config
from context_rot.core.errors import InputError
from context_rot.files.tree import MemoryTree
from context_rot.models.providers import self_hosted
from context_rot.project.apps import draft_driver
from context_rot.project.config_file import load_config

ShowImport = Callable[[Iterable[ImportResult], Path], list[ImportResult]]


@dataclass(frozen=True)
class InitResult:
    files: Mapping[Path, bool]
    """Whether each was written, or was there already."""
    lines_to_edit: tuple[int, ...]
    keys: tuple[str, ...]
    """The variables that must hold the models' keys."""
    warnings: tuple[str, ...]
    drivers_to_fill_in: tuple[str, ...]
    has_prompt: bool
    runs_application: bool
    """Whether `plan` would install and start the user's application, which `init` never does."""
    extended: tuple[Path, ...]
    """The workflows that were there, and now run more configs."""


def initialize(
    options: InitOptions, env: Mapping[str, str], dialog: Dialog, show: ShowImport
) -> InitResult:
    """Write the config and the workflows. With a config in place, add only missing files."""
    repo = Repository(options.config)
    drivers: dict[str, str] = {}
    if repo.tree.exists(repo.config):
        text = repo.tree.text(repo.config)
        asked = replace(options, workflows=True, extra_workflows=()) != InitOptions(options.config)
        warnings = [f"{options.config} exists, so the flags were not applied to it."] * asked
    else:
        text, drivers, warnings = _new_config(repo, options, env, dialog, show)
    config = _load(repo, text)
    wanted = options.workflows and not repo.on_gitlab
    workflows = workflows_for(repo, config, options.extra_workflows) if wanted else {}
    texts = {repo.config: text, **drivers}
    texts |= {posixpath.join(repo.folder, IGNORE_FILE): IGNORED, **workflows}
    extended = extend_workflows(repo, workflows)
    texts = {path: text for path, text in texts.items() if path not in extended}
    files = write_new({Path(repo.from_shell(path)): text for path, text in texts.items()})
    apps = [suite.setup.app for suite in config.suites.values() if suite.setup.app]
    drafts = [path for app in apps if (path := draft_driver(repo.tree, app))]
    return InitResult(
        files,
        tuple(n for n, line in enumerate(text.split("\n"), 1) if "# EDIT" in line),
        tuple(key_variables(config)),
        (*warnings, *_ci_warnings(repo, config, workflows)),
        tuple(map(repo.from_shell, drafts)),
        has_prompt=len(apps) < len(config.suites),
        runs_application=len(drafts) < len(apps),
        extended=tuple(Path(repo.from_shell(path)) for path in extended),
    )


def _new_config(
    repo: Repository, options: InitOptions, env: Mapping[str, str], dialog: Dialog, show: ShowImport
) -> tuple[str, dict[str, str], list[str]]:
    """The config's text, the driver's text by its path, and warnings."""
    app, prompt = choose_targets(repo, options, env, dialog)
    variables = prompt and propose_variables(repo.tree, prompt)
    sessions = choose_sessions(repo, options, dialog)
    suite = None
    if prompt and variables:
        suite = PromptSuite(prompt, variables, choose_model(repo, options, prompt, env, dialog))
    draft = draft_app(repo, app) if app else None
    text = config_text(repo, draft, suite, sessions.globs)
    try:
        _load(repo, text)
    except InputError as error:
        raise InputError("Nothing was written", error.cause, error.remedy) from None
    warnings = list(sessions.warnings)
    if sessions.to_import:
        results = show(import_logs(sessions.to_import, sessions.out), sessions.out)
        if not any(log.fixtures for log in results):
            raise InputError(
                sessions.to_import[0], "no conversation could be imported", "Name other logs."
            )
        warnings += [f"{log.name} was not imported." for log in results if log.error]
    if suite is None and options.model != ModelOptions():
        warnings.append("The model's flags were not used: the application is checked without one.")
    return text, {draft.path: draft.driver} if draft else {}, warnings


def _load(repo: Repository, text: str) -> Config:
    return load_config(MemoryTree({repo.config: text}), repo.config, repo.root)


def _ci_warnings(repo: Repository, config: Config, workflows: Mapping[str, str]) -> Iterator[str]:
    setups = [suite.setup for suite in config.suites.values()]
    prompts = [setup.prompt.path for setup in setups if setup.prompt.path]
    for path in repo.ignored([config.path, config.baseline, *prompts]):
        yield f"Git ignores {repo.from_shell(path)}, which CI needs. Change the rule that does so."
    if repo.on_gitlab:
        yield "This looks like a GitLab project, so no workflow was written. See docs/ci.md."
    if workflows and not is_checked(repo.config, workflows):
        yield "The workflow that is there does not name this config. Add it as docs/ci.md shows."
    models = [m for setup in setups for m in setup.models[:1] if m.provider != "local"]
    if workflows and any(map(self_hosted, models)):
        yield "The model is served on this machine. CI needs a `base_url` that it can reach."
