"""Builds what each mode needs: the options of a run, or the report of an earlier job."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from context_rot.ci.folders import Folders
from context_rot.ci.inputs import Inputs
from context_rot.ci.job import Job
from context_rot.core.errors import InputError
from context_rot.files.text import decode
from context_rot.files.tree import DiskTree, read_file
from context_rot.project.config_file import load_config
from context_rot.report import read_report
from context_rot.report.model import Report
from context_rot.runs.options import Options, ProgressListener


def run_options(
    inputs: Inputs, folders: Folders, job: Job, env: Mapping[str, str], watcher: ProgressListener
) -> Options:
    if not folders.config.is_file():
        remedy = "Check the repository out first, and give `config` as a path from its root."
        raise InputError(folders.config_name, "there is no such file", remedy)
    folders.require_inside_workspace(folders.config)
    # A config chooses which variable is sent to which endpoint, so it is offered none of these.
    private = ("INPUT_", "ACTIONS_", "CI_JOB_TOKEN", "GITLAB_TOKEN")
    return Options(
        config=folders.config,
        env={name: value for name, value in env.items() if not name.startswith(private)},
        untrusted=job.untrusted,
        refresh=inputs.refresh,
        cache_dir=folders.cache,
        watcher=watcher,
    )


def baseline_file(folders: Folders) -> Path:
    return folders.root / load_config(DiskTree(folders.root), folders.config_name).baseline


def committed_cache(folders: Folders) -> InputError | None:
    if not folders.cache_is_committed():
        return None
    return InputError(
        folders.display_path(folders.cache),
        "git tracks files here, so these replies could be forged and are not used",
        "Remove them from git, or set `cache-dir` to a folder outside the checkout.",
    )


def with_empty_cache(options: Options, cleanup: ExitStack) -> Options:
    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="context-rot-"))
    return replace(options, cache_dir=Path(folder))


def earlier_report(folders: Folders, job: Job) -> Report:
    """Read another job's `report.json`, without trusting its config name or acceptance."""
    file = folders.report / "report.json"
    name = folders.display_path(file)
    folders.require_inside_workspace(file)
    if file.is_symlink() or not file.is_file():
        remedy = "See why the run that measures made none, or set `report-dir` to where it is."
        raise InputError(name, "there is no report here", remedy)
    report = read_report(decode(read_file(file, name), name), name)
    # Whether the label holds is decided here, and a digest from outside could be that of a
    # setup which its author means to push once the label is on.
    return replace(
        report.accept(False),
        config=folders.config_name,
        setup_digest="" if job.relayed else report.setup_digest,
    )
