"""Time and peak memory of reading and redacting synthetic logs of growing size.

    python benchmarks/large_log.py [MEGABYTES ...]

Each file is read in a process of its own, so that peak memory is that file's alone.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from context_rot.core.redact import Redactor
from context_rot.logs import read_log, redact_conversation

SIZES = (25, 50, 100, 200)
PROSE = "The parcel left the depot on Tuesday and should reach the customer within two days. "


def exchange(chat: int, turn: int) -> list[dict[str, Any]]:
    key = f"{chat}-{turn}"
    function = {"name": "track", "arguments": json.dumps({"order": key})}
    return [
        {"role": "user", "content": f"Where is order {key}? Write to c{chat}@example.com."},
        {"role": "assistant", "tool_calls": [{"id": key, "function": function}]},
        {"role": "tool", "tool_call_id": key, "content": PROSE * 20},
        {"role": "assistant", "content": f"Order {key}: {PROSE * 3}"},
    ]


def transcripts() -> Iterator[Any]:
    for chat in count():
        yield {"messages": [message for turn in range(20) for message in exchange(chat, turn)]}


def requests() -> Iterator[Any]:
    for transcript in transcripts():
        messages = transcript["messages"]
        for end in range(1, len(messages), 2):
            response = {"choices": [{"message": messages[end]}]}
            yield {"request": {"model": "m", "messages": messages[:end]}, "response": response}


def one_session() -> Iterator[Any]:
    messages = (message for turn in count() for message in exchange(0, turn))
    for number, message in enumerate(messages, 1):
        kind = "assistant" if message["role"] == "assistant" else "user"
        yield {"type": kind, "uuid": number, "parentUuid": number - 1, "message": message}


SHAPES: dict[str, Callable[[], Iterator[Any]]] = {
    "Transcripts": transcripts,
    "Request log": requests,
    "One agent session": one_session,
}


def write(path: Path, records: Iterator[Any], megabytes: int) -> None:
    with path.open("wb") as file:
        while file.tell() < megabytes * 1_000_000:
            file.write(json.dumps(next(records)).encode() + b"\n")


def measure(path: Path) -> None:
    start = time.process_time()
    log = read_log(path.name, path.read_bytes())
    read = time.process_time()
    redactor = Redactor()
    for conversation in log.conversations:
        redact_conversation(conversation, redactor)
    redacted = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    cells = f"{read - start:.1f} | {redacted - read:.1f} | {megabytes:.0f}"
    print(f"{len(log.conversations):,} | {cells}")


def main(sizes: list[int]) -> None:
    print("| Shape | MB | Conversations | Read, CPU s | Redact, CPU s | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.jsonl")
        for name, records in SHAPES.items():
            for size in sizes:
                write(path, records(), size)
                command = [sys.executable, __file__, "--measure", str(path)]
                cells = subprocess.check_output(command, text=True).strip()
                print(f"| {name} | {size} | {cells} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(Path(sys.argv[2]))
    else:
        main([int(size) for size in sys.argv[1:]] or list(SIZES))
