"""`show`: one case of the initial run, exactly as it was asked, answered and graded."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import basename

from context_rot.cases.model import Case
from context_rot.commands.apps import ShownTurn, show_turn
from context_rot.config.model import Model
from context_rot.core.chat import Reply, Request
from context_rot.core.errors import InputError
from context_rot.core.tasks import run
from context_rot.files.text import decode
from context_rot.files.tree import read_file
from context_rot.grading import Outcome
from context_rot.project.model import LoadedSuite, Project
from context_rot.report.jsonfile import MAX_REPORT_CHARACTERS, read_report
from context_rot.report.model import CaseRow
from context_rot.runs.apps import run_started
from context_rot.runs.job import Job
from context_rot.runs.options import Options
from context_rot.runs.runner import Runner
from context_rot.runs.scoring import grade_reply
from context_rot.targets.target import Call, Target

_TURN = r"\d+(\.[\w-]+)?/\d+"
_UNKNOWN = Reply(stop="error", detail="its reply is in neither the baseline nor the cache")


@dataclass(frozen=True)
class CaseSide:
    model: Model | None
    request: Request | None
    """`None` when the setup cannot be run, or a summary that it needs is not at hand."""
    reply: Reply | None
    outcome: Outcome | None


@dataclass(frozen=True)
class CaseDetails:
    id: str
    case: Case
    base: CaseSide | None
    head: CaseSide


def show(options: Options, name: str) -> CaseDetails | ShownTurn:
    """Find one case or turn, with its requests and replies.

    `name` is a case's id, or any part of it that no other has. No model is called.
    """
    project = options.load_project()
    project.require_suite()
    named = [app for app in project.apps if re.fullmatch(rf"{re.escape(app.name)}/{_TURN}", name)]
    if named or not project.suites:
        return run(show_turn(options, project, replace((named or project.apps)[0], pools={}), name))
    return run_started(Runner(options, project), lambda runner: _show(runner, name))


def show_reported(file: Path, name: str) -> CaseRow:
    """A case from another run's `report.json`, its folder, or the zip that CI hands out."""
    file = file / "report.json" if file.is_dir() else file
    path = str(file)
    report = read_report(decode(_report_bytes(file), path), path)
    cases = {case.id: case for suite in report.suites.values() for case in suite.cases}
    if not cases:
        raise InputError(path, "this report has no cases", "Download that of the run that failed.")
    return cases[_match(name, list(cases), path)]


def _report_bytes(file: Path) -> bytes:
    if not zipfile.is_zipfile(file):
        return read_file(file, str(file))
    try:
        with zipfile.ZipFile(file) as archive:
            [name] = (name for name in archive.namelist() if basename(name) == "report.json")
            with archive.open(name) as member:
                return member.read(4 * MAX_REPORT_CHARACTERS + 1)
    except (ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        cause = "this archive does not hold one readable `report.json`"
        raise InputError(str(file), cause, "Unpack it, and name that file.") from None


def _find(project: Project, name: str) -> tuple[LoadedSuite, Case]:
    cases = {
        f"{suite.settings.name}/{case.id}": (suite, case)
        for suite in sorted(project.suites, key=lambda suite: not suite.base_tests)
        for context in (*suite.design.ladder, *suite.design.focused, *suite.design.blind)
        for case in context.cases
    }
    return cases[_match(name, list(cases), project.config.path)]


def _match(name: str, ids: Sequence[str], path: str) -> str:
    found = [name] if name in ids else [known for known in ids if name in known]
    if not found:
        raise InputError(
            path,
            f"there is no case `{name}`",
            f"Copy an id from the report, such as `{ids[0]}`. For a pull request that"
            " changes `lengths` or `samples`, add `--base` and its base branch.",
        )
    if len(found) > 1:
        listed = ", ".join(found[:8]) + (", ..." if found[8:] else "")
        raise InputError(path, f"{len(found)} cases match `{name}`", f"Pick one: {listed}")
    return found[0]


async def _show(runner: Runner, name: str) -> CaseDetails:
    suite, case = _find(runner.project, name)

    async def stored(call: Call) -> Reply:
        return runner.caller.known(call.model, call.request) or _UNKNOWN

    async def graded(model: Model | None, request: Request | None, reply: Reply) -> CaseSide:
        if reply is _UNKNOWN:
            return CaseSide(model, request, None, None)
        outcome = await grade_reply(suite, case.probe, reply, stored)
        return CaseSide(model, request, reply, outcome)

    async def side(target: Target) -> CaseSide:
        # An application's request also holds the probes that were asked before.
        _, turns = await Job(suite, target, case.context.cases).play(stored)
        turn = turns[case.context.cases.index(case)]
        if not any(call.main for call, _ in turn.calls):
            return CaseSide(turn.main.model, None, None, None)
        return await graded(turn.main.model, turn.main.request, turn.reply)

    base = await side(suite.base) if suite.base else None
    if base is None and (recorded := suite.recorded_reply(case)):
        base = await graded(None, None, recorded)
    return CaseDetails(f"{suite.settings.name}/{case.id}", case, base, await side(suite.head))
