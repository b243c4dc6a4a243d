"""Starts a child process in such a way that neither it nor its own children outlive the run."""

import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

_SUPERVISOR = Path(__file__).with_name("supervisor.py")


class Child:
    """A command with pipes to its standard input and output."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        stderr: IO[bytes] | int = subprocess.PIPE,
    ) -> None:
        self._link, theirs = socket.socketpair()
        self._supervised = sys.platform != "win32"
        supervisor = [sys.executable, "-I", "-S", str(_SUPERVISOR), str(theirs.fileno())]
        with theirs:
            self._process = subprocess.Popen(
                [*supervisor, *command] if self._supervised else command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                cwd=folder,
                env=env,
                pass_fds=[theirs.fileno()] if self._supervised else [],
                start_new_session=True,
            )
        assert self._process.stdin
        assert self._process.stdout
        self.stdin, self.stdout = self._process.stdin, self._process.stdout
        self.stderr = self._process.stderr

    def fileno(self) -> int:
        """Becomes readable when the command has exited."""
        return self._link.fileno()

    def exit_code(self) -> int:
        """Waits for the command to exit. Call it once."""
        reported = self._link.recv(16) if self._supervised else b""
        return int(reported) if reported else self._process.wait()

    def kill(self) -> None:
        """End the command and all that it started. Any thread may call this."""
        with suppress(OSError):
            if self._supervised:
                self._link.shutdown(socket.SHUT_WR)
            else:
                self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        for stream in (self._link, self.stdin, self.stdout, self.stderr):
            if stream is not None:
                with suppress(OSError):
                    stream.close()
