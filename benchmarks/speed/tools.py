"""Installing the contenders, each in a folder of its own."""

import os
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

import tiktoken

ROOT = Path(__file__).parents[2]
PROMPTFOO = "0.126.0"
INSPECT = "0.3.298"


@dataclass(frozen=True)
class Tools:
    folder: Path

    @property
    def ours(self) -> Path:
        return self.folder / "context-rot"

    @property
    def promptfoo(self) -> Path:
        return self.folder / "promptfoo/node_modules/.bin/promptfoo"

    @property
    def inspect(self) -> Path:
        return self.folder / "inspect/bin/inspect"

    def install_ours(self, *, fresh: bool) -> None:
        """This checkout as a user gets it: built, compiled, and with no development package."""
        if fresh or not self.ours.exists():
            venv.create(self.ours, clear=True, symlinks=True, with_pip=True)
        _pip(self.ours, ROOT)
        os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(self.folder / "tiktoken"))
        tiktoken.get_encoding("o200k_base")  # fetched now, while there is a network

    def install_peers(self) -> None:
        if not self.promptfoo.exists():
            npm = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"]
            _run([*npm, "--prefix", self.folder / "promptfoo", f"promptfoo@{PROMPTFOO}"])
        if not (self.folder / "inspect").exists():
            venv.create(self.folder / "inspect", symlinks=True, with_pip=True)
        _pip(self.folder / "inspect", f"inspect-ai=={INSPECT}", "openai")


def megabytes(folder: Path) -> float:
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sum(file.lstat().st_size for file in files) / 1e6


def _pip(environment: Path, *wanted: str | Path) -> None:
    _run([environment / "bin/python", "-m", "pip", "install", "--quiet", *wanted])


def _run(command: list[str | Path]) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"`{' '.join(map(str, command))}` failed:\n{done.stderr[-3000:]}")
