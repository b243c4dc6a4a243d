"""Each row of the table: what is measured, and the target that it is held to."""

import json
import math
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import tiktoken

from benchmarks.speed import peers
from benchmarks.speed.application import against_idle_server, write_application
from benchmarks.speed.job import SAMPLES, completion, reply_to
from benchmarks.speed.process import Cost
from benchmarks.speed.rig import Rig
from benchmarks.speed.tools import megabytes
from tests.support.prefix_cache import PrefixCache
from tests.support.repo import Repo
from tests.support.server import Answer, Call, Server

_COLD = "`check`, cold"
_DEFAULT_LADDER = ["2k", "8k", "32k"]
_LATENCY, _WIDE = 0.5, 32
# Ten times the work, with a fifth more allowed for noise. Quadratic growth would give 100.
_LINEAR = 12
_SHORT_RUNS = 5
_LONG_LOG = 700
_PULL_REQUEST = ("check", "--base", "HEAD")


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    most: float

    @property
    def met(self) -> bool:
        return self.value <= self.most


def against_peers(rig: Rig) -> Iterator[Figure]:
    others = [rig.peer("promptfoo", peers.promptfoo), rig.peer("Inspect", peers.inspect)]
    share = rig.check(_COLD).cpu / min(cost.cpu for cost in others)
    yield Figure("Cold `check`: CPU over the faster peer's", share, 0.1)


def against_bare_loop(rig: Rig) -> Iterator[Figure]:
    bare, ours = rig.peer("Bare loop", peers.bare_loop), rig.check(_COLD)
    yield Figure("Cold `check`: CPU over the bare loop's", ours.cpu / bare.cpu, 3)
    yield Figure("Cold `check`: peak MB", ours.megabytes, 200)


def unchanged(rig: Rig) -> Iterator[Figure]:
    project, label = rig.project(), "`check --base`, nothing under test changed"
    rig.once(rig.command("baseline"), project.folder)
    Repo.init(project.folder).commit()
    project.write("README.md", "An unrelated change.\n")
    httpx = [rig.tools.ours / "bin/python", "-c", "import httpx"]
    least = rig.time("`python -c 'import httpx'`", httpx, rig.scratch, _SHORT_RUNS)
    ours = rig.time(label, rig.command(*_PULL_REQUEST), project.folder, _SHORT_RUNS)
    yield Figure("Nothing changed: model calls", rig.sent(label), 0)
    yield Figure("Nothing changed: CPU over that of `import httpx`", ours.cpu / least.cpu, 5)
    # These two have no target.
    rig.time("`check` with no `--base`, nothing changed", rig.command("check"), project.folder)
    project.prompt("Be brief.")
    rig.time("`check --base`, prompt edited", rig.command(*_PULL_REQUEST), project.folder)


def help_text(rig: Rig) -> Iterator[Figure]:
    ours = rig.time("`context-rot --help`", rig.command("--help"), rig.scratch)
    others = [
        rig.time(f"`{peer.name} --help`", [peer, "--help"], rig.scratch).cpu
        for peer in (rig.tools.promptfoo, rig.tools.inspect)
    ]
    yield Figure("`--help`: CPU over the quicker peer's", ours.cpu / min(others), 0.1)


def latency(rig: Rig) -> Iterator[Figure]:
    label = "`check`, 500 ms latency, concurrency 32"
    rig.endpoint.latency = _LATENCY
    whole = rig.check(label, concurrency=_WIDE).wall
    rig.endpoint.latency = 0
    arrivals = rig.endpoint.arrivals
    # The order costs no round here: there are always enough other contexts to fill every place.
    allowed = math.ceil(len(arrivals) / _WIDE) * _LATENCY
    sending = arrivals[-1] + _LATENCY - arrivals[0]
    yield Figure("Latency: wall time of the command over the least possible", whole / allowed, 1.25)
    yield Figure("Latency: the same, from first request to last reply", sending / allowed, 1.25)


def more_cases(rig: Rig) -> Iterator[Figure]:
    large = rig.check("`check`, ten times the cases", samples=10 * SAMPLES)
    yield from _growth(rig, "Ten times the cases", rig.check(_COLD), large)


def longer(rig: Rig) -> Iterator[Figure]:
    small = rig.check("`check`, 100k alone", lengths=["100k"])
    large = rig.check("`check`, 1M alone", lengths=["1M"])
    yield from _growth(rig, "1M tokens against 100k", small, large)


def _growth(rig: Rig, name: str, small: Cost, large: Cost) -> Iterator[Figure]:
    """Start-up is taken off both, or it would hide growth that is worse than linear."""
    fixed = rig.check("`check`, one case", lengths=["2k"], samples=1).cpu
    growth = (large.cpu - fixed) / (small.cpu - fixed)
    yield Figure(f"{name}: growth of CPU, less start-up", growth, _LINEAR)
    yield Figure(f"{name}: peak MB", large.megabytes, 500)


def application(rig: Rig) -> Iterator[Figure]:
    few, many = rig.folder(), rig.folder()
    scripts, more_scripts = write_application(few, 3), write_application(many, 30)
    idle = rig.time("Application, do-nothing server", against_idle_server(few, scripts), few)
    ours = rig.time("Application, `check`, 3 sessions", rig.command(*_PULL_REQUEST), few)
    large = rig.time("Application, `check`, 30 sessions", rig.command(*_PULL_REQUEST), many)
    yield Figure("Application: wall time over a do-nothing server's", ours.wall / idle.wall, 1.15)
    growth = large.cpu / ours.cpu
    yield Figure("Application, ten times the sessions: growth of CPU", growth, 11)
    # The check plays only so many sessions, which would hide growth that is worse than linear.
    each = growth * len(scripts) / len(more_scripts)
    yield Figure("Application: the same, for each session played", each, 1.1)


def application_with_long_logs(rig: Rig) -> Iterator[Figure]:
    """Generated turns grow long to save time. Recorded ones are short, so there are more."""
    folder, label = rig.folder(), "Application, logs of 128k"
    scripts = write_application(folder, 3, _LONG_LOG)
    idle = rig.time(f"{label}, do-nothing server", against_idle_server(folder, scripts), folder)
    ours = rig.time(f"{label}, `check`", rig.command(*_PULL_REQUEST), folder)
    yield Figure(f"{label}: wall time over a do-nothing server's", ours.wall / idle.wall, 1.15)


def size(rig: Rig) -> Iterator[Figure]:
    yield Figure("Installed without `local`: MB", megabytes(rig.tools.ours), 150)


def bill(rig: Rig) -> Iterator[Figure]:
    vendor = PrefixCache(reply_to)
    with Server(vendor, keep_calls=False) as server:
        project = rig.project(server.url, model={"provider": "anthropic"}, lengths=_DEFAULT_LADDER)
        rig.once(rig.command("check"), project.folder)
    yield Figure("Input bill over the uncached one", vendor.billed / vendor.uncached, 0.35)


def plan(rig: Rig) -> Iterator[Figure]:
    counts = []

    def respond(call: Call) -> Answer:
        counts.append(count := _openai_count(call))
        return completion(call, count)

    with Server(respond, keep_calls=False) as server:
        project = rig.project(server.url, lengths=_DEFAULT_LADDER)
        printed = subprocess.check_output(rig.command("plan", "--json"), cwd=project.folder)
        rig.once(rig.command("check"), project.folder)
    error = json.loads(printed)["first_look"]["input_tokens"] / sum(counts) - 1
    yield Figure("`plan`: error in input tokens, percent", abs(100 * error), 5)


def _openai_count(call: Call) -> int:
    """From the wire: three tokens round each message and before the reply; tools as their JSON."""
    texts = [json.dumps(tool["function"]) for tool in call.json.get("tools", ())]
    for message in call.json["messages"]:
        texts += [message["role"], message["content"]]
        texts += [t for made in message.get("tool_calls", ()) for t in made["function"].values()]
    return sum(map(_tokens, texts)) + 3 * len(call.json["messages"]) + 3


@cache
def _tokens(text: str) -> int:
    return len(tiktoken.get_encoding("o200k_base").encode_ordinary(text))


ROWS: dict[str, Callable[[Rig], Iterator[Figure]]] = {
    "peers": against_peers,
    "bare": against_bare_loop,
    "unchanged": unchanged,
    "help": help_text,
    "latency": latency,
    "cases": more_cases,
    "length": longer,
    "application": application,
    "long-logs": application_with_long_logs,
    "size": size,
    "bill": bill,
    "plan": plan,
}
NEED_PEERS = {"peers", "help"}
