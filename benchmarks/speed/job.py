"""The job: synthetic support sessions, and a simulated endpoint that always says the same."""

import json
import time
from itertools import islice
from pathlib import Path
from typing import Any

from context_rot.cases.neutral import neutral_filler
from context_rot.core.hashing import Dice
from tests.support.project import Project
from tests.support.server import Answer, Call

LENGTHS = ["2k", "8k", "32k", "128k"]
SAMPLES = 50
REQUESTS = SAMPLES * len(LENGTHS)
CONCURRENCY = 8
REPLY = "You never told me."

_SESSIONS, _EXCHANGES = 50, 20


def write_project(folder: Path, base_url: str, **settings: Any) -> Project:
    job = {"lengths": LENGTHS, "samples": SAMPLES, "concurrency": CONCURRENCY}
    project = Project(folder, base_url, **{**job, "tokenizer": "o200k_base", **settings})
    logs = (json.dumps({"messages": _session(number)}) + "\n" for number in range(_SESSIONS))
    project.write("logs/chats.jsonl", "".join(logs))
    return project


def _session(number: int) -> list[dict[str, Any]]:
    """Chat with a tool call in every third exchange."""
    dice = Dice("speed", number)
    messages: list[dict[str, Any]] = []
    for turn, (question, answer) in enumerate(islice(neutral_filler(str(number)), _EXCHANGES)):
        ticket = f"{number}-{turn}"
        messages.append({"role": "user", "content": f"Ticket {ticket}. {question.text}"})
        if turn % 3 == 1:
            function = {"name": "list_orders", "arguments": json.dumps({"ticket": ticket})}
            call = {"id": ticket, "type": "function", "function": function}
            orders = [_order(dice) for _ in range(dice.between(2, 14))]
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": ticket, "content": json.dumps(orders)})
        messages.append({"role": "assistant", "content": f"On {ticket}: {answer.text}"})
    return messages


def _order(dice: Dice) -> dict[str, Any]:
    return {
        "order": f"W{dice.between(10**6, 10**7)}",
        "placed": f"2025-{dice.between(1, 12):02}-{dice.between(1, 28):02}",
        "status": dice.pick(["packed", "shipped", "delivered", "returned"]),
        "total": dice.between(500, 90_000) / 100,
    }


class Endpoint:
    """Chat Completions. It parses nothing, so that it never holds a client up."""

    def __init__(self) -> None:
        self.latency = 0.0
        self.arrivals: list[float] = []
        self.received = 0

    def reset(self) -> None:
        self.arrivals, self.received = [], 0

    def __call__(self, call: Call) -> Answer:
        self.arrivals.append(time.monotonic())
        self.received += len(call.body)
        time.sleep(self.latency)
        return completion(len(call.body) // 4)


def completion(input_tokens: int) -> Answer:
    message = {"role": "assistant", "content": REPLY}
    usage = {"prompt_tokens": input_tokens, "completion_tokens": 5}
    return Answer(
        {
            "id": "simulated",
            "object": "chat.completion",
            "created": 0,
            "model": "simulated",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {**usage, "total_tokens": sum(usage.values())},
        }
    )
