"""`replay`: one shard's share of the first look, into the reply cache."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from context_rot.core.chat import Reply, Request
from context_rot.core.settings import Model
from context_rot.files.text import write_text
from context_rot.replies import Spend, reply_key
from context_rot.report.model import SpendReport
from context_rot.runs.bench import BaseFailedError, Job
from context_rot.runs.forecast import Call, forecast, require_affordable
from context_rot.runs.lab import Lab
from context_rot.runs.looks import first_jobs
from context_rot.runs.options import Options
from context_rot.runs.project import Project, load_project
from context_rot.runs.tasks import run

_LEDGERS = "shards"


def replay(options: Options, shard: tuple[int, int]) -> SpendReport:
    """`shard` is (I, N), with I from 1."""
    return run(_replay(load_project(options), *shard))


async def _replay(project: Project, index: int, shards: int) -> SpendReport:
    ledger = project.options.cache_folder / _LEDGERS / f"{index}-of-{shards}.json"
    earlier = _read_ledger(ledger)
    lab = Lab(project, shards=shards, spent=earlier)
    try:
        async with lab:
            await _measure(lab, await _share(lab, index, shards), f"Shard {index} of {shards}")
    finally:
        # `check` counts for itself what it reuses.
        write_text(ledger, json.dumps({**lab.bench.caller.spend.to_json(), "reused": 0}))
    return lab.spend_report()


async def _measure(lab: Lab, jobs: list[Job], label: str) -> None:
    try:
        await lab.bench.measure(label, jobs)
    except BaseFailedError as failed:
        await _measure(lab, [job for job in jobs if job.assembler is not failed.trial.base], label)


async def _share(lab: Lab, index: int, shards: int) -> list[Job]:
    """Decided by the baseline and not by the cache, so that all shards agree on it."""
    project = lab.project
    stored = {} if project.options.refresh else project.recorded

    def recorded(model: Model, request: Request, draw: str) -> Reply | None:
        return stored.get(reply_key(model, request, draw))

    try:
        jobs = first_jobs(project)
        await require_affordable(jobs, lab.bench.caller.known, lab.cap, Spend())
        planned = [(job, await forecast(job, recorded)) for job in jobs]
    except BaseFailedError as failed:
        failed.trial.lose_base(str(failed))
        return await _share(lab, index, shards)
    return split(planned, shards)[index - 1]


@dataclass(eq=False)
class _Bundle:
    jobs: list[Job] = field(default_factory=list)
    tokens: dict[str, int] = field(default_factory=dict)


def split(planned: Sequence[tuple[Job, list[Call]]], shards: int) -> list[list[Job]]:
    """Whole contexts, balanced by tokens. Jobs that have a request in common stay together."""
    owners: dict[str, _Bundle] = {}
    for job, calls in planned:
        bundle = _Bundle(
            [job], {c.key: c.usage.input + c.usage.output for c in calls if not c.known}
        )
        for other in dict.fromkeys(owners[key] for key in bundle.tokens if key in owners):
            bundle = _Bundle(other.jobs + bundle.jobs, other.tokens | bundle.tokens)
        owners.update(dict.fromkeys(bundle.tokens, bundle))
    shares = [_Bundle() for _ in range(shards)]
    loads = dict.fromkeys(shares, 0)
    for bundle in sorted(dict.fromkeys(owners.values()), key=lambda b: -sum(b.tokens.values())):
        lightest = min(loads, key=loads.__getitem__)
        lightest.jobs += bundle.jobs
        loads[lightest] += sum(bundle.tokens.values())
    return [share.jobs for share in shares]


def collect_shard_spend(project: Project) -> Spend:
    """What shards spent since the last `check`. It counts against this run's cap only."""
    total = Spend()
    for ledger in sorted((project.options.cache_folder / _LEDGERS).glob("*.json")):
        total += _read_ledger(ledger)
        with suppress(OSError):
            ledger.unlink()
    return total


def _read_ledger(path: Path) -> Spend:
    try:
        return Spend.from_json(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return Spend()
