"""CPU time and peak memory of `context-rot import` on synthetic logs of growing size.

python benchmarks/large_log.py [--shape NAME] [MEGABYTES ...]
"""

import argparse
import csv
import io
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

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


def table() -> Iterator[str]:
    """A message on each row, with 50 conversations under way at once, and not only ASCII."""
    yield "conversation_id,created_at,role,content\n"
    for row in count():
        turn, chat = row // 50 % 40, row // 2_000 * 50 + row % 50
        asked = f"Where is order {chat}-{turn}? Write to c{chat}@example.com 🙂"
        said = (
            ("assistant", f'Order "{chat}-{turn}":\n{PROSE * 6}') if turn % 2 else ("user", asked)
        )
        line = io.StringIO()
        csv.writer(line).writerow([chat, datetime.fromtimestamp(2e9 + row, UTC).isoformat(), *said])
        yield line.getvalue()


def json_lines(records: Callable[[], Iterator[Any]]) -> Callable[[], Iterator[str]]:
    return lambda: (json.dumps(record) + "\n" for record in records())


SHAPES: dict[str, Callable[[], Iterator[str]]] = {
    "CSV": table,
    "Transcripts": json_lines(transcripts),
    "Request log": json_lines(requests),
    "One agent session": json_lines(one_session),
}


def measure(lines: Iterator[str], megabytes: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        log, out = Path(folder, "log"), Path(folder, "out")
        with log.open("wb") as file:
            while file.tell() < megabytes * 1_000_000:
                file.write(next(lines).encode())
        command = [sys.executable, "-m", "context_rot", "import", str(log), "--out", str(out)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("The import failed.")
        peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return f"{len(os.listdir(out)):,} | {usage.ru_utime + usage.ru_stime:.1f} | {peak:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    parser.add_argument("megabytes", type=int, nargs="*", default=[20, 200])
    options = parser.parse_args()
    print("| Shape | MB | Fixtures | CPU seconds | Peak MB |")
    print("|---|--:|--:|--:|--:|")
    for name in options.shape or SHAPES:
        for size in options.megabytes:
            print(f"| {name} | {size} | {measure(SHAPES[name](), size)} |", flush=True)


if __name__ == "__main__":
    main()
