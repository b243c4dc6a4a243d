"""The job: synthetic support sessions, and a simulated endpoint that does next to nothing."""

import json
import time
from itertools import islice
from pathlib import Path
from typing import Any

from context_rot.cases.dialogue import dialogue
from context_rot.core.hashing import SeededRandom
from tests.support.project import Project
from tests.support.server import Answer, Call
from tests.support.simulated import Traits, answer_for

LENGTHS = ["2k", "8k", "32k", "128k"]
SAMPLES = 50
REQUESTS = SAMPLES * len(LENGTHS)
CONCURRENCY = 8
EXCHANGES = 20
REPLY = "You never told me."

_SESSIONS = 50
_SHORT_BYTES = 4_000


def write_project(folder: Path, base_url: str, **settings: Any) -> Project:
    job: dict[str, Any] = {"lengths": LENGTHS, "samples": SAMPLES, "concurrency": CONCURRENCY}
    job["budget"] = {"spend_tokens": "100000M"}  # the simulated model has no price
    project = Project(folder, base_url, **{**job, "tokenizer": "o200k_base", **settings})
    project.write("logs/chats.jsonl", logs(_SESSIONS))
    return project


def logs(sessions: int, exchanges: int = EXCHANGES) -> str:
    conversations = (_session(number, exchanges) for number in range(sessions))
    return "".join(json.dumps({"messages": messages}) + "\n" for messages in conversations)


def _session(number: int, exchanges: int) -> list[dict[str, Any]]:
    """Chat with a tool call in every third exchange."""
    dice = SeededRandom("speed", number)
    messages: list[dict[str, Any]] = []
    for turn, (question, answer) in enumerate(islice(dialogue(str(number)), exchanges)):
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


def _order(dice: SeededRandom) -> dict[str, Any]:
    return {
        "order": f"W{dice.between(10**6, 10**7)}",
        "placed": f"2025-{dice.between(1, 12):02}-{dice.between(1, 28):02}",
        "status": dice.pick(["packed", "shipped", "delivered", "returned"]),
        "total": dice.between(500, 90_000) / 100,
    }


class Endpoint:
    """Chat Completions. It parses only short requests, so that it never holds a client up."""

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
        # No fewer tokens than were sent, or the check would look for silent truncation.
        return completion(call, len(call.body) // 3)


def reply_to(call: Call) -> str:
    """A focused control gets its answer, since a run that answers no probe is an error."""
    if len(call.body) > _SHORT_BYTES:
        return REPLY
    turns = [(message["role"], _text(message["content"])) for message in call.json["messages"]]
    return answer_for(turns, [0] * len(turns), Traits(), chance=0)


def _text(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)


def completion(call: Call, input_tokens: int) -> Answer:
    message = {"role": "assistant", "content": reply_to(call)}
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
