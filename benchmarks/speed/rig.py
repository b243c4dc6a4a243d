"""Running one contender on one job, and making sure that it did the job."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.speed import peers
from benchmarks.speed.job import REQUESTS, Endpoint, write_project
from benchmarks.speed.process import Cost, least, measure
from benchmarks.speed.tools import Tools
from tests.support.project import Project
from tests.support.server import Server

Peer = Callable[[Tools, Path, str, Sequence[peers.Messages]], peers.Command]


@dataclass
class Rig:
    tools: Tools
    scratch: Path
    server: Server
    endpoint: Endpoint
    measured: dict[str, tuple[int, Cost]] = field(default_factory=dict)
    """By label: the requests that a run sent, and the least that it has cost in any round."""
    done: set[str] = field(default_factory=set)
    """The labels that this round has measured."""

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def project(self, url: str | None = None, **settings: Any) -> Project:
        return write_project(self.folder(), url or self.server.url, **settings)

    def command(self, *args: str) -> peers.Command:
        return [self.tools.ours / "bin/context-rot", *args]

    def once(self, command: peers.Command, folder: Path) -> Cost:
        """With an empty reply cache and home folder, and none of the caller's keys or proxies."""
        shutil.rmtree(folder / ".context-rot/cache", ignore_errors=True)
        self.endpoint.reset()
        kept = {name: os.environ[name] for name in ("PATH", "TIKTOKEN_CACHE_DIR")}
        own = {"HOME": str(self.folder()), "ANTHROPIC_API_KEY": "simulated"}
        return measure(command, folder, {**kept, **peers.ENV, **own})

    def time(self, label: str, command: peers.Command, folder: Path, runs: int = 1) -> Cost:
        if label not in self.done:
            print(f"Measuring: {label}", file=sys.stderr)
            costs = [self.once(command, folder) for _ in range(runs)]
            costs += [self.measured[label][1]] if label in self.measured else []
            self.measured[label] = len(self.endpoint.arrivals), least(costs)
            self.done.add(label)
        return self.measured[label][1]

    def sent(self, label: str) -> int:
        return self.measured[label][0]

    def check(self, label: str, **settings: Any) -> Cost:
        """A cold `check`: no baseline and no cached reply."""
        project = self.project(**settings)
        cost = self.time(label, self.command("check"), project.folder)
        cases = project.settings["samples"] * len(project.settings["lengths"])
        if self.sent(label) < cases:
            raise RuntimeError(f"{label} sent {self.sent(label)} requests for {cases} cases")
        return cost

    def peer(self, label: str, job: Peer) -> Cost:
        folder = self.folder()
        command = job(self.tools, folder, self.server.url, self._requests)
        cost = self.time(label, command, folder)
        text = sum(len(message["content"]) for one in self._requests for message in one)
        if self.sent(label) != len(self._requests) or self.endpoint.received < text:
            raise RuntimeError(f"{label} did not send the job's requests, whole and once each")
        return cost

    @cached_property
    def _requests(self) -> list[peers.Messages]:
        """Those that `check` sends, less the focused controls, which are the shortest."""
        with Server(self.endpoint) as recorder:
            self.once(self.command("check"), self.project(recorder.url).folder)
        calls = sorted(recorder.calls, key=lambda call: -len(call.body))
        return [call.json["messages"] for call in calls[:REQUESTS]]
