"""The reply cache on disk.

Each is one small JSON file, written in one step and named by its key. With no index to agree on,
two runs can share a folder, and two folders are joined by copying one over the other.
"""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from context_rot.config.model import Model
from context_rot.core.chat import RawReply, Reply, Request
from context_rot.core.hashing import digest
from context_rot.files.text import write_text

_VERSION = 1
_DAY = 86_400
_LARGEST_ENTRY = 16_000_000
_DISK_BLOCK = 4_096
_ENTRY = re.compile(r"[0-9a-f]{32}\.json")
_TEMPORARY = re.compile(r"\.[0-9a-f]{32}\.json\.\w+\.tmp")


def reply_key(model: Model, request: Request, sample_id: str = "") -> str:
    """The key of a reply in the cache and the baseline. Each `sample_id` has its own reply."""
    return digest(model.digest, request.digest, sample_id)


@dataclass(frozen=True)
class ReplyCache:
    folder: Path
    max_days: float = 30
    max_bytes: int = 500_000_000

    def get(self, key: str) -> Reply | None:
        """The stored reply. One that is damaged, foreign or too old is a miss."""
        path = self._path(key)
        try:
            if not path.is_file() or path.stat().st_size > _LARGEST_ENTRY:
                return None
            entry = json.loads(path.read_bytes())
            # The age is in the entry because copying a file gives it a new date.
            fresh = time.time() - entry["written"] <= self.max_days * _DAY
            if fresh and (entry["version"], entry["key"]) == (_VERSION, key):
                raw = RawReply(**entry["raw"]) if entry.get("raw") else None
                return replace(Reply.from_json(entry["reply"]), raw=raw)
        except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError):
            return None
        return None

    def put(self, key: str, reply: Reply) -> None:
        """Store anything but an `error`. Raises `InputError` if the folder cannot be written."""
        if reply.stop == "error":
            return
        ignore = Path(self.folder, ".gitignore")
        if not os.path.lexists(ignore):
            write_text(ignore, "*\n")
        entry = {"version": _VERSION, "key": key, "written": int(time.time())}
        if reply.raw:
            entry["raw"] = vars(reply.raw)
        write_text(self._path(key), json.dumps({**entry, "reply": reply.to_json()}) + "\n")

    def prune(self) -> None:
        """Delete what is past the age limit, then the oldest past the size limit."""
        now, used = time.time(), 0
        for written, size, path in sorted(self._files(), reverse=True):
            if _TEMPORARY.fullmatch(path.name):
                # Left by a killed run, unless another run is writing it now.
                expired = now - written > _DAY
            else:
                used += max(size, _DISK_BLOCK)
                expired = used > self.max_bytes or now - written > self.max_days * _DAY
            if expired:
                with suppress(OSError):
                    path.unlink()

    def _files(self) -> Iterator[tuple[float, int, Path]]:
        """The cache's own files, and nothing else that the folder may hold."""
        for path in Path(self.folder).glob("[0-9a-f][0-9a-f]/*"):
            if _ENTRY.fullmatch(path.name) or _TEMPORARY.fullmatch(path.name):
                with suppress(OSError):  # another run may be pruning too
                    status = path.lstat()
                    yield status.st_mtime, status.st_size, path

    def _path(self, key: str) -> Path:
        return Path(self.folder, key[:2], f"{key}.json")
