"""What a command costs, by the kernel's own account of it."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

# A child's peak memory starts at its parent's, so a small process stands between the two.
_LAUNCHER = """
import os, sys, time
start = time.monotonic()
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ,
                      file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, used = os.wait4(pid, 0)
print([used.ru_utime + used.ru_stime, time.monotonic() - start, used.ru_maxrss])
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float


def measure(command: Sequence[str | Path], folder: Path, env: Mapping[str, str]) -> Cost:
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *command],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} exited {done.returncode}:\n{done.stderr[-3000:]}")
    cpu, wall, kibibytes = json.loads(done.stdout)
    return Cost(cpu, wall, kibibytes * 1024 / 1e6)


def least(costs: Sequence[Cost]) -> Cost:
    """Other work on the machine, or on its host, only ever adds to a cost."""
    return Cost(*map(min, zip(*map(astuple, costs), strict=True)))
