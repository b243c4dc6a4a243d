"""Runs a command, and ends it with all that it started once context-rot lets go or is killed.

Run as a script, with the standard library alone: `supervisor.py DESCRIPTOR COMMAND...`. The
descriptor is a socket to context-rot. The command's exit code is written to it, and its closing
is the order to stop.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36


def main(link: int, command: list[str]) -> None:
    if sys.platform == "linux":
        # A daemon leaves the process group. This makes it our child when its parent ends.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = subprocess.Popen(command, start_new_session=True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    threading.Thread(target=_report_exit, args=(child, link), daemon=True).start()
    try:
        with suppress(OSError):
            os.read(link, 1)
    finally:
        _end_all(child.pid)


def _report_exit(child: subprocess.Popen[bytes], link: int) -> None:
    with suppress(OSError):
        os.write(link, b"%d\n" % child.wait())


def _end_all(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    while children := _children():
        for pid in children:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                os.kill(int(pid), 0)  # raises for one that we may not end, as after `sudo`
                found.append(int(pid))
    return found


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
