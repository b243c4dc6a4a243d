"""A simulated model for live sessions, and synthetic logs with overflows planted in them."""

import json
import threading

from tests.support.project import synthetic_log
from tests.support.simulated import SimulatedModel

SMALL_TALK = "That takes a little care, and is soon done. "


def is_probe(body):
    last = body["messages"][-1]
    return last["role"] == "user" and last["content"].startswith("Remind me")


class Talker(SimulatedModel):
    """Answers probes as the simulated model does, and other turns with numbered small talk.

    With `gather`, it answers only the first request until that many are open together.
    """

    def __init__(self, *, sentences=2, gather=1, **traits):
        super().__init__(**traits)
        self.say = lambda body: {"content": f"Reply {len(body['messages'])}. {self.talk}"}
        self.talk = SMALL_TALK * sentences
        self.open = self.most_open = self.rejected = self.served = 0
        self._gather = gather
        self._gathered = threading.Event()
        self._lock = threading.Lock()

    def respond(self, call):
        with self._lock:
            self.open += 1
            self.most_open = max(self.most_open, self.open)
            if self.open >= self._gather:
                self._gathered.set()
        if self.served:
            self._gathered.wait(20)
            self._gathered.set()
        answer = super().respond(call)
        summary = b"Write the summary now" in call.body
        if answer.status == 200 and not summary and not is_probe(call.json):
            message = {"role": "assistant", **self.say(call.json)}
            answer.body["choices"][0]["message"] = message
            answer.body["usage"]["completion_tokens"] = self.count(json.dumps(message))
        with self._lock:
            self.open -= 1
            self.served += 1
            self.rejected += answer.status == 400
        return answer


def logs_with_overflows(sessions, every, window):
    """In one log of `every`, the user pastes more than `window` tokens, at a turn from 2 to 8."""
    logs = [synthetic_log(number, tools=number % 2) for number in range(sessions)]
    turns = []
    for number, log in enumerate(logs[::every]):
        turns.append(2 + number % 7)
        said = [message for message in log["messages"] if message["role"] == "user"]
        said[turns[-1] - 1]["content"] += " pasted" * window
    return "\n".join(map(json.dumps, logs)), sorted(turns)
