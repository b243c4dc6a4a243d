"""`replay`: runs one shard of the initial run, to fill the reply cache."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from context_rot.config.model import Model
from context_rot.core.chat import Reply, Request
from context_rot.core.tasks import run
from context_rot.files.text import write_text
from context_rot.models import Spend, reply_key
from context_rot.report.model import SpendReport
from context_rot.runs.apps import running
from context_rot.runs.forecast import PlannedCall
from context_rot.runs.job import Job, initial_jobs
from context_rot.runs.options import Options
from context_rot.runs.runner import Runner
from context_rot.runs.unchanged import set_aside_unchanged

_LEDGERS = "shards"


def replay(options: Options, shard: tuple[int, int]) -> SpendReport:
    """Run shard I of N, counted from 1, and return what it spent."""
    return run(_replay(options, *shard))


async def _replay(options: Options, index: int, shards: int) -> SpendReport:
    ledger = options.cache_folder / _LEDGERS / f"{index}-of-{shards}.json"
    project = options.load_project(skip_unchanged=True)
    runner = Runner(options, project, shards=shards, spent=_read_ledger(ledger))
    try:
        async with running(runner):
            await runner.measure(f"Shard {index} of {shards}", await _share(runner, index, shards))
    finally:
        # `check` counts for itself what it reuses.
        write_text(ledger, json.dumps({**runner.caller.spend.to_json(), "reused": 0}))
    return runner.spend_report()


async def _share(runner: Runner, index: int, shards: int) -> list[Job]:
    """This shard's jobs.

    Decided by the baseline and not by the cache, so that all shards agree on it.
    """
    stored = {} if runner.options.refresh else runner.project.recorded

    def recorded(model: Model, request: Request, sample_id: str) -> Reply | None:
        return stored.get(reply_key(model, request, sample_id))

    await set_aside_unchanged(runner)
    jobs = initial_jobs(runner.project)
    await runner.require_affordable(jobs, Spend())
    planned = zip(jobs, await runner.forecast(jobs, recorded), strict=True)
    return split(list(planned), shards)[index - 1]


@dataclass(eq=False)
class _Bundle:
    jobs: list[Job] = field(default_factory=list)
    tokens: dict[str, int] = field(default_factory=dict)


def split(planned: Sequence[tuple[Job, list[PlannedCall]]], shards: int) -> list[list[Job]]:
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


def collect_shard_spend(options: Options) -> Spend:
    """What shards spent since the last `check`. It counts against this run's cap only."""
    total = Spend()
    for ledger in sorted((options.cache_folder / _LEDGERS).glob("*.json")):
        total += _read_ledger(ledger)
        with suppress(OSError):
            ledger.unlink()
    return total


def _read_ledger(path: Path) -> Spend:
    try:
        return Spend.from_json(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return Spend()
