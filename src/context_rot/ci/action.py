"""One run of the action, from its inputs to its exit code."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

from context_rot.ci import modes
from context_rot.ci.base import base_tree
from context_rot.ci.folders import find_folders
from context_rot.ci.github import github_job
from context_rot.ci.gitlab import gitlab_job
from context_rot.ci.inputs import read_inputs
from context_rot.ci.job import Change, ChangeGoneError, Job
from context_rot.ci.publish import Publisher
from context_rot.ci.runner import Runner
from context_rot.core.errors import ContextRotError, MeasureError, MissingKeyError
from context_rot.report.model import Report
from context_rot.runs.options import Options, Watcher


def run_action(env: Mapping[str, str], overrides: Mapping[str, str], watcher: Watcher) -> int:
    """Returns the exit code. However the run ends, that is told, so no old verdict stays up."""
    with ExitStack() as cleanup:
        return _Action(env, overrides, watcher, cleanup).run()


class _Action:
    def __init__(
        self,
        env: Mapping[str, str],
        overrides: Mapping[str, str],
        watcher: Watcher,
        cleanup: ExitStack,
    ) -> None:
        self.env = env
        self.watcher = watcher
        self.cleanup = cleanup
        self.inputs = read_inputs(env, overrides)
        self.folders = find_folders(self.inputs, env)
        self.runner = Runner(env, watcher)
        self.job = Job()
        self.change: Change | None = None
        cleanup.callback(self.folders.hand_back, [self.folders.report, self.folders.cache])

    @property
    def publisher(self) -> Publisher:
        return Publisher(self.inputs, self.folders, self.runner, self.job, self.change)

    def run(self) -> int:
        try:
            return self._attempt()
        except ContextRotError as error:
            return self.publisher.failure(error)
        except KeyboardInterrupt:
            stop = MeasureError("The run was cancelled, or ran out of time. Run it again.")
            self.publisher.failure(stop, interrupted=True)
            raise
        except Exception as error:
            name = type(error).__name__
            self.publisher.failure(MeasureError(f"context-rot crashed ({name}). See the log."))
            raise

    def _attempt(self) -> int:
        try:
            self._read_job()
            self.inputs.validate()
            if self.inputs.mode == "replay":
                return self._replay()
            report = self._report()
        except ChangeGoneError:
            report = self._skipped("The pull request was closed or pushed to since this run began.")
        except MissingKeyError:
            if not self.job.keyless:
                raise
            report = self._skipped(f"Measuring it needs the model's key. {self.job.keyless}")
        return self.publisher.report(report)

    def _read_job(self) -> None:
        token = self.inputs["github-token"]
        if self.env.get("GITLAB_CI"):
            token = self.env.get("GITLAB_TOKEN", "").strip()
            self.job = gitlab_job(self.env, token)
        else:
            token = token or self.env.get("GITHUB_TOKEN", "").strip()
            self.job = github_job(self.env, token)
        self.change = self.job.find_change()

    def _skipped(self, reason: str) -> Report:
        return Report("skipped", self.folders.config_name, reasons=(reason,))

    def _report(self) -> Report:
        if self.inputs.mode == "comment":
            return modes.earlier_report(self.folders, self.job)
        # Before any money is spent on a report that could not be written.
        self.folders.refuse_escape(self.folders.report)
        if self.inputs.mode == "baseline":
            return self._baseline()
        from context_rot.runs.check import check

        return check(self._options())

    def _baseline(self) -> Report:
        from context_rot.runs.baseline import record_baseline

        options = replace(self._options(), base=None)
        file = modes.baseline_file(self.folders)
        self.folders.refuse_escape(file)
        self.cleanup.callback(self.folders.hand_back, [file])
        report = record_baseline(options)
        self.runner.set_outputs({"baseline-file": self.folders.shown(file)})
        return report

    def _replay(self) -> int:
        from context_rot.runs.replay import replay

        shard = self.inputs.shard
        return self.publisher.share(replay(self._options(), shard))

    def _options(self) -> Options:
        options = modes.run_options(self.inputs, self.folders, self.job, self.env, self.watcher)
        if self.change:
            base = base_tree(self.folders.root, self.change, self.job.remote, self.cleanup)
            options = replace(options, base=base)
            if fault := modes.committed_cache(self.folders):
                # A share that no later job can read would be paid for twice.
                if self.inputs.mode == "replay":
                    raise fault
                self.runner.warn(str(fault))
                return modes.with_empty_cache(options, self.cleanup)
        self.folders.refuse_escape(self.folders.cache)
        return options
