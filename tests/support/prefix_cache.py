"""A simulated Anthropic endpoint that bills as a prefix cache does."""

import hashlib
import json
import time

from tests.support.server import Answer

WRITE, READ = 1.25, 0.1
_SMALLEST = 1024
_TIME_TO_FIRST_TOKEN = 0.02


class PrefixCache:
    """An entry is made only at a cache mark, and can be read only once its reply has begun."""

    def __init__(self, reply=lambda call: "You never told me."):
        self.reply = reply
        self.entries = set()
        self.bills = []

    @property
    def billed(self):
        return sum(billed for billed, _ in self.bills)

    @property
    def uncached(self):
        return sum(tokens for _, tokens in self.bills)

    def __call__(self, call):
        body = json.loads(call.body)
        blocks = [*body.get("tools", ()), *_blocks(body.get("system", ()))]
        blocks += [block for turn in body["messages"] for block in _blocks(turn["content"])]
        marks = [n + 1 for n, block in enumerate(blocks) if block.pop("cache_control", None)]
        texts = [block.get("text") or json.dumps(block) for block in blocks]
        prefix = "\0".join(texts[: max(marks, default=0)])
        total, marked = len("\0".join(texts)) // 4, len(prefix) // 4
        marked *= marked >= _SMALLEST
        entry = hashlib.sha256(prefix.encode()).digest()
        read = marked * (entry in self.entries)
        time.sleep(_TIME_TO_FIRST_TOKEN)
        self.entries.add(entry)
        self.bills.append((read * READ + (marked - read) * WRITE + total - marked, total))
        usage = {
            "input_tokens": total - marked,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": marked - read,
            "output_tokens": 5,
        }
        content = [{"type": "text", "text": self.reply(call)}]
        return Answer(
            {"type": "message", "content": content, "stop_reason": "end_turn", "usage": usage}
        )


def _blocks(content):
    return [{"text": content}] if isinstance(content, str) else content
