"""One of the application's shell commands while it runs, with the end of what it printed."""

import asyncio
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from context_rot.core.errors import MeasureError
from context_rot.core.redact import redact_credentials
from context_rot.targets.process import Child

_KEPT_BYTES = 16_000
_LONGEST_LINE = 16 * 2**20
_LINES_SHOWN = 20
_CHARACTERS_SHOWN = 2_000
_LAST_WORDS = 160
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Command:
    """`on_lines` is given whole lines of standard output, and returns those that are log."""

    def __init__(
        self,
        text: str,
        folder: Path,
        env: Mapping[str, str],
        on_lines: Callable[[bytes], bytes] | None = None,
    ) -> None:
        self._start = (["/bin/sh", "-c", text], folder, env)
        self._on_lines = on_lines
        self._log = b""
        self._unended = bytearray()
        self._unsent = b""
        self.printed = 0
        """Bytes of output so far."""

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[int] = self._loop.create_future()
        self._child = child = Child(*self._start)
        assert child.stderr
        self._input = child.stdin.fileno()
        self._outputs = (child.stdout.fileno(), child.stderr.fileno())
        for pipe in (self._input, *self._outputs):
            os.set_blocking(pipe, False)
        for pipe in self._outputs:
            self._loop.add_reader(pipe, self._read, pipe)
        self._loop.add_reader(child.fileno(), self._on_exit)
        return self

    async def __aexit__(self, *error: object) -> None:
        # Nothing here waits on the loop, so a second Ctrl-C cannot leave it half done.
        for descriptor in (*self._outputs, self._child.fileno()):
            self._loop.remove_reader(descriptor)
        self._loop.remove_writer(self._input)
        self._child.close()

    def send(self, data: bytes) -> None:
        self._unsent += data
        try:
            self._unsent = self._unsent[os.write(self._input, self._unsent) :]
        except BlockingIOError:
            pass
        except OSError:  # it has exited, which `exited` reports
            self._unsent = b""
        if self._unsent:
            self._loop.add_writer(self._input, self.send, b"")
        else:
            self._loop.remove_writer(self._input)

    def close_input(self) -> None:
        """Give it an empty standard input, so that a prompt fails and does not wait."""
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), self._input, inheritable=False)

    @property
    def log(self) -> str:
        """The end of its output, without secrets."""
        text = (self._log + self._unended[-_KEPT_BYTES:]).decode(errors="replace")
        lines = redact_credentials(_ESCAPES.sub("", text)).strip().splitlines()
        return "\n".join(lines[-_LINES_SHOWN:])[-_CHARACTERS_SHOWN:]

    def _read(self, pipe: int) -> None:
        try:
            data = os.read(pipe, 2**20)
        except BlockingIOError:
            return
        if not data:
            self._loop.remove_reader(pipe)
        self.printed += len(data)
        if self._on_lines and pipe == self._outputs[0]:
            data = self._whole_lines(data, self._on_lines)
        self._log = (self._log + data[-_KEPT_BYTES:])[-_KEPT_BYTES:]

    def _whole_lines(self, data: bytes, on_lines: Callable[[bytes], bytes]) -> bytes:
        ended, newline, rest = data.rpartition(b"\n")
        if not newline and data and len(self._unended) < _LONGEST_LINE:
            self._unended += data
            return b""
        lines, self._unended = bytes(self._unended) + ended + newline, bytearray(rest)
        return on_lines(lines)

    def _on_exit(self) -> None:
        self._loop.remove_reader(self._child.fileno())
        for pipe in self._outputs:
            self._read(pipe)
        self.exited.set_result(self._child.exit_code())


def log_of(*commands: Command | None) -> str:
    return "\n".join(filter(None, (command.log for command in commands if command)))


def with_last_words(sentence: str, log: str) -> str:
    """With as much of the log as fits in a line of a report."""
    last = " ".join(log[-_LAST_WORDS:].replace("`", "'").split())
    return f"{sentence} Its log ends: `{last}`" if last else sentence


class ApplicationError(MeasureError):
    """The application cannot be tested: it does not start, or does not use the gateway."""

    def __init__(self, sentence: str, *commands: Command | None) -> None:
        self.log = log_of(*commands)
        self.brief = with_last_words(sentence, self.log)
        super().__init__(f"{sentence} Its log ends:\n{self.log}" if self.log else sentence)
