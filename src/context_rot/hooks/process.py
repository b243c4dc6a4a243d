"""The child process, seen from outside: a line in, a line out, and a deadline."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from context_rot.hooks import child

_LAST_BYTES = 20_000


class EndedError(Exception):
    """The child is gone. The message says how."""


class Process:
    def __init__(self, folder: Path, arguments: Sequence[str]) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process
        self._process = subprocess.Popen(
            [sys.executable, "-B", "-P", "-u", child.__file__, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            cwd=folder,
            # A fixed seed keeps the order of sets, and so the request, the same in every run.
            env={**os.environ, "PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"},
            start_new_session=True,
        )
        self.close = weakref.finalize(self, _close, self._process, self._output)

    def ask(self, line: str, seconds: float) -> bytes:
        late = threading.Event()

        def give_up() -> None:
            late.set()
            _kill(self._process)

        timer = threading.Timer(seconds, give_up)
        timer.daemon = True
        timer.start()
        try:
            answer = self._exchange(line)
            if late.is_set():
                raise TimeoutError
            if not answer.endswith(b"\n"):
                raise EndedError(f"exit code {self._process.wait()}{self._last_words()}")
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
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        with suppress(BrokenPipeError):
            self._process.stdin.write(line.encode() + b"\n")
            self._process.stdin.flush()
        return self._process.stdout.readline()

    def _last_words(self) -> str:
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _LAST_BYTES))
        printed = self._output.read().decode(errors="replace")
        last = child.scrub(printed, child.secrets_in(os.environ)).strip().rpartition("\n")[2]
        return f", after printing: {last[:200]}" if last else ""


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End the child and whatever it started."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        elif process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)


def _close(process: subprocess.Popen[bytes], output: IO[bytes]) -> None:
    _kill(process)
    process.wait()
    for stream in (process.stdin, process.stdout, output):
        if stream is not None:
            with suppress(OSError):
                stream.close()
