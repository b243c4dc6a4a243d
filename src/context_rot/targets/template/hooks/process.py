"""Starts the process of a hook and exchanges lines with it, under a deadline."""

import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from context_rot.targets.process import Child
from context_rot.targets.template.hooks import child

_LAST_BYTES = 20_000


class ProcessExitedError(Exception):
    """The child process exited. The message gives its exit code and last output."""


class Process:
    def __init__(self, folder: Path, arguments: Sequence[str]) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process
        # A fixed seed keeps the order of sets, and so the request, the same in every run.
        env = {**os.environ, "PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
        python = os.environ.get("CONTEXT_ROT_PYTHON") or sys.executable
        command = [python, "-B", "-P", "-u", child.__file__, *arguments]
        self._process = Child(command, folder, env, self._output)
        self.close = weakref.finalize(self, _close, self._process, self._output)

    def ask(self, line: str, seconds: float) -> bytes:
        late = threading.Event()

        def give_up() -> None:
            late.set()
            self._process.kill()

        timer = threading.Timer(seconds, give_up)
        timer.daemon = True
        timer.start()
        try:
            answer = self._exchange(line)
            if late.is_set():
                raise TimeoutError
            if not answer.endswith(b"\n"):
                code = self._process.exit_code()
                raise ProcessExitedError(f"exit code {code}{self._last_output()}")
        except BaseException:
            # After Ctrl-C too: its late answer would be taken for that of the next call.
            self.close()
            raise
        finally:
            timer.cancel()
            timer.join()  # until it ends, its thread keeps this object and so the child alive
        self._output.seek(0)
        self._output.truncate()
        return answer

    def _exchange(self, line: str) -> bytes:
        with suppress(BrokenPipeError):
            self._process.stdin.write(line.encode() + b"\n")
            self._process.stdin.flush()
        return self._process.stdout.readline()

    def _last_output(self) -> str:
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _LAST_BYTES))
        printed = self._output.read().decode(errors="replace")
        last = child.scrub(printed, child.secrets_in(os.environ)).strip().rpartition("\n")[2]
        return f", after printing: {last[:200]}" if last else ""


def _close(process: Child, output: IO[bytes]) -> None:
    process.close()
    output.close()
