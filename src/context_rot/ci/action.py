"""One run of the action, from its inputs to its exit code."""

import traceback
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

from context_rot.ci import modes, named_commit
from context_rot.ci.api import ApiError
from context_rot.ci.base import base_tree
from context_rot.ci.folders import find_folders
from context_rot.ci.github import github_job
from context_rot.ci.gitlab import gitlab_job
from context_rot.ci.inputs import read_inputs
from context_rot.ci.job import Change, ChangeGoneError, Job
from context_rot.ci.proposal import Proposal
from context_rot.ci.publish import Publisher
from context_rot.ci.step_output import StepOutput
from context_rot.core.errors import ContextRotError, MeasureError, MissingKeyError, SkippedError
from context_rot.report.model import Report
from context_rot.report.output import clear_reports
from context_rot.runs.options import Options, ProgressListener


def run_action(
    env: Mapping[str, str], overrides: Mapping[str, str], watcher: ProgressListener
) -> int:
    """Run the action and return its exit code. Errors are published too, replacing old verdicts."""
    with ExitStack() as cleanup:
        return _Action(env, overrides, watcher, cleanup).run()


class _Action:
    def __init__(
        self,
        env: Mapping[str, str],
        overrides: Mapping[str, str],
        watcher: ProgressListener,
        cleanup: ExitStack,
    ) -> None:
        self.env = env
        self.watcher = watcher
        self.cleanup = cleanup
        self.inputs = read_inputs(env, overrides)
        self.folders = find_folders(self.inputs, env)
        self.output = StepOutput(env, watcher)
        self.job = Job()
        self.change: Change | None = None
        cleanup.callback(self.folders.restore_owner, [self.folders.report, self.folders.cache])

    @property
    def publisher(self) -> Publisher:
        return Publisher(self.inputs, self.folders, self.output, self.job, self.change)

    def run(self) -> int:
        try:
            code = self._publish_any_outcome()
        except Exception:
            if not self.inputs.advisory:
                raise
            traceback.print_exc()
            return 0
        return 0 if self.inputs.advisory else code

    def _publish_any_outcome(self) -> int:
        try:
            return self._attempt()
        except ContextRotError as error:
            return self.publisher.failure(error)
        except KeyboardInterrupt:
            stop = MeasureError("The run was cancelled, or ran out of time. Run it again.")
            self.publisher.failure(stop, interrupted=True)
            raise
        except BaseException as error:
            name = type(error).__name__
            self.publisher.failure(MeasureError(f"context-rot crashed ({name}). See the log."))
            raise

    def _attempt(self) -> int:
        try:
            self._read_job()
            self.inputs.validate()
            if self._can_skip_push():
                print("This push changes nothing under test, so there is nothing to measure.")
                return 0
            if self.inputs.mode == "replay":
                return self._replay()
            report = self._report()
        except ChangeGoneError:
            report = self._skipped("The pull request was closed or pushed to since this run began.")
        except MissingKeyError:
            if not self.job.keyless:
                raise
            report = self._skipped(self._why_keyless())
        self._look_for_request_again()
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
        return Report.stopped(self.folders.config_name, SkippedError(reason))

    def _why_keyless(self) -> str:
        reason = f"Measuring it needs the model's key. {self.job.keyless}"
        if not (self.job.github and self.change):
            return reason
        return (
            f"{reason} A maintainer can measure it, or accept the skip, by starting the review "
            f"workflow (`context-rot init --workflow forks`) with `{self.change.head}`."
        )

    def _look_for_request_again(self) -> None:
        """Look for the merge request again, as it is often opened while the pipeline runs."""
        if self.change and self.change.target and not self.change.api:
            found = self.job.find_change()
            self.change = found if found and found.target == self.change.target else self.change

    def _can_skip_push(self) -> bool:
        fills_cache = self.inputs.mode == "replay" and not self.inputs["shard"]
        if self.change or not (fills_cache or self.inputs.mode == "update") or self.inputs.accept:
            return False
        from context_rot.ci.merged import leaves_setups_alone

        return leaves_setups_alone(
            self._options(), self.folders, self.job, self.cleanup, records=self.inputs.records
        )

    def _report(self) -> Report:
        if self.inputs.mode == "comment":
            return modes.earlier_report(self.folders, self.job)
        # Before any money is spent on a report that could not be written.
        self.folders.require_inside_workspace(self.folders.report)
        clear_reports(self.folders.report)
        if self.inputs.records:
            return self._baseline()
        if self.inputs.commit:
            return self._named_commit()
        from context_rot.commands.check import check

        return check(self._options())

    def _named_commit(self) -> Report:
        from context_rot.commands.check import check

        named = named_commit.find_commit(self.job, self.inputs.commit)
        self.change = named.change
        if self.inputs.accept:
            return self._skipped("A maintainer chose not to measure this commit.")
        folders, base = named.check_out(self.folders, self.job, self.cleanup)
        options = modes.run_options(self.inputs, folders, self.job, self.env, self.watcher)
        options = replace(options, base=base, untrusted=True)
        return check(named_commit.with_copy_of_cache(options, self.cleanup))

    def _baseline(self) -> Report:
        from context_rot.commands.baseline import record_baseline

        options = replace(self._options(), base=None)
        file = modes.baseline_file(self.folders)
        self.folders.require_inside_workspace(file)
        self.cleanup.callback(self.folders.restore_owner, [file])
        updates, proposal = self.inputs.mode == "update" and not self.change, None
        if updates and self.job.github:
            proposal = Proposal(self.folders, file, self.job, self.cleanup)
            proposal.resume()
        accept = self.inputs.accept or (updates and self._merged_with_acceptance())
        report = record_baseline(options, accept=accept)
        self.output.set_outputs({"baseline-file": self.folders.display_path(file)})
        if proposal and report.recorded:
            proposal.publish(self.output)
            return replace(report, reasons=())
        return report

    def _merged_with_acceptance(self) -> bool:
        """Whether the merged pull request's loss was accepted, so that it need not be again."""
        from context_rot.ci.merged import was_accepted

        try:
            return was_accepted(self.job, self.folders.config_name)
        except ApiError as error:
            self.publisher.warn(f"Whether the merge was accepted could not be read: {error}")
            return False

    def _replay(self) -> int:
        from context_rot.commands.replay import collect_shard_spend, replay

        shard, options = self.inputs.shard, self._options()
        try:
            return self.publisher.replayed(replay(options, shard))
        finally:
            if not self.inputs["shard"]:
                # Left in the cache, it would count against the cap of every later pull request.
                collect_shard_spend(options)

    def _options(self) -> Options:
        options = modes.run_options(self.inputs, self.folders, self.job, self.env, self.watcher)
        if self.change:
            base = base_tree(self.folders.root, self.change, self.job.remote, self.cleanup)
            options = replace(options, base=base)
            if fault := modes.committed_cache(self.folders):
                # A shard that no later job can read would be paid for twice.
                if self.inputs.mode == "replay":
                    raise fault
                self.output.warn(str(fault))
                return modes.with_empty_cache(options, self.cleanup)
        self.folders.require_inside_workspace(self.folders.cache)
        return options
