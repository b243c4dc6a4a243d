"""The driver's protocol: a line of JSON in for each user turn, and a line out for its reply."""

import asyncio
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from context_rot.core.redact import redact_credentials
from context_rot.core.untyped_json import as_text, storable
from context_rot.targets.app.command import Command

Failure = Literal["error", "hang", "flood", "exit"]

_MOST_OUTPUT = 200 * 2**20
_POLL_SECONDS = 0.25
_MOST_OPENINGS = 20


@dataclass(frozen=True)
class Result:
    """What the user got for a turn."""

    text: str = ""
    failure: Failure | None = None
    cause: str = ""
    """Completes a sentence that begins "The application"."""

    @property
    def fatal(self) -> bool:
        """Whether the driver can take no further turn."""
        return self.failure not in (None, "error")


class Driver(Command):
    def __init__(self, text: str, folder: Path, env: Mapping[str, str]) -> None:
        super().__init__(text, folder, env, self._take_answer)
        self._session = b""
        self._said = ""
        self._answer: asyncio.Future[Result] | None = None

    async def say(
        self, line: Mapping[str, Any], seconds: float, waits_for_model: Callable[[], bool]
    ) -> Result:
        """Time that is spent waiting for a real model does not count against `seconds`."""
        loop = asyncio.get_running_loop()
        self._session, self._said = line["session"].encode(), line["text"]
        answer: asyncio.Future[Result] = loop.create_future()
        self._answer = answer
        self.send(json.dumps(line, default=str).encode() + b"\n")
        deadline, printed = loop.time() + seconds, self.printed
        awaited: list[asyncio.Future[Any]] = [answer, self.exited]
        while True:
            await asyncio.wait(awaited, timeout=_POLL_SECONDS, return_when="FIRST_COMPLETED")
            if answer.done():
                return answer.result()
            if self.exited.done():
                return Result(failure="exit", cause=f"exited with code {self.exited.result()}")
            if self.printed - printed > _MOST_OUTPUT:
                cause = f"printed over {_MOST_OUTPUT // 2**20} MB without answering"
                return Result(failure="flood", cause=cause)
            deadline += _POLL_SECONDS * waits_for_model()
            if loop.time() > deadline:
                return Result(failure="hang", cause=f"gave no answer within {seconds:g} s")

    def _take_answer(self, lines: bytes) -> bytes:
        if self._answer is None or self._answer.done() or self._session not in lines:
            return lines
        log = []
        for line in lines.split(b"\n"):
            done = self._answer.done()
            if result := None if done else _read_answer(line, self._session, self._said):
                self._answer.set_result(result)
            else:
                log.append(line)
        return b"\n".join(log)


def _read_answer(line: bytes, session: bytes, said: str) -> Result | None:
    data = _object_of(session.decode(), line.decode(errors="replace")) if session in line else None
    if data is None:
        return None
    if data.get("error"):
        why = " ".join(redact_credentials(storable(as_text(data["error"])[:4_000])).split())
        return Result(failure="error", cause=f"failed: {why[:300]}")
    if "user" in data and data.get("text") == said:
        return None  # the driver has logged the line that it read
    return Result(storable(as_text(data["text"]))) if "text" in data else None


def _object_of(session: str, line: str) -> dict[str, Any] | None:
    """A progress bar or another thread's log may stand on either side of it, on the same line."""
    for opening in islice(re.finditer(r'\{\s*"', line), _MOST_OPENINGS):
        with suppress(ValueError, RecursionError):
            data: dict[str, Any] = json.JSONDecoder().raw_decode(line, opening.start())[0]
            if data.get("session") == session:
                return data
    return None
