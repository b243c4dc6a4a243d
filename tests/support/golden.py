"""Sessions and designs, built without any file."""

import json
import re
from itertools import islice

from context_rot.cases.design import Design
from context_rot.config.model import Model
from context_rot.config.settings import Suite
from context_rot.config.setup import PromptSource, Setup
from context_rot.core.chat import Message, ToolCall
from context_rot.core.errors import Where
from context_rot.core.golden import Session
from context_rot.core.tokens import Tokenizer, estimate_tokens
from context_rot.sessions.reader import read_log
from tests.support.project import synthetic_log

TOKENIZER = Tokenizer("estimate", estimate_tokens)
WHERE = Where("context-rot.yml", 1)
SETUP = Setup(Model("openai", "simulated"), PromptSource(WHERE, "prompt.j2"))


def session(number, exchanges=12, tools=False, **fields):
    data = json.dumps(synthetic_log(number, exchanges, tools)).encode()
    return Session(f"log-{number}", read_log("log", data).conversations[0].messages, **fields)


def design(sessions, seed=0, prompt="", tools=(), **fields):
    suite = Suite("suite", WHERE, SETUP, (), **fields)
    return Design(suite, sessions, sessions, seed, TOKENIZER, lambda _: prompt, tools)


def grown(built, length, seed, count):
    """New contexts, as a confirmation would ask for."""
    return [built.grow(slot, length) for slot in islice(built.new_slots(length, seed), count)]


def assert_turn_order(history):
    """The user speaks first, every call has its result, and the assistant speaks last."""
    order = "".join("c" if message.calls else message.role[0] for message in history)
    assert re.fullmatch("(u(ct+)*a)*", order), order
    for index, message in enumerate(history):
        results = history[index + 1 : index + 1 + len(message.calls)]
        assert [result.call_id for result in results] == [call.id for call in message.calls]
    assert order.count("t") == sum(len(message.calls) for message in history)


def chat(*turns, name="chat"):
    """A session from texts, which alternate, and `(tool, arguments, result)` calls."""
    messages = []
    for turn in turns:
        if isinstance(turn, str):
            role = "user" if not messages or messages[-1].role == "assistant" else "assistant"
            messages.append(Message(role, turn))
        else:
            tool, arguments, result = turn
            text = result if isinstance(result, str) else json.dumps(result)
            call = ToolCall(f"call{len(messages)}", tool, json.dumps(arguments))
            messages += [
                Message("assistant", calls=(call,)),
                Message("tool", text, call_id=call.id),
            ]
    return Session(name, tuple(messages))


def customer(number, first, last, cancels=False):
    """A synthetic session of a shop, in which a customer gives their name, id and order."""
    user, order = f"{first}_{last}_{4100 + number}".lower(), f"ORD-{71000 + number}"
    profile = {"first_name": first, "last_name": last, "email": f"{first.lower()}@example.com"}
    turns = [
        f"Hello, my name is {first} {last}. My user ID is {user}.",
        ("get_user", {"user_id": user}, profile),
        f"Thank you, {first}. Which order is it about?",
        f"It is {order}.",
        ("get_order", {"order_id": order}, {"order_id": order, "status": "packed"}),
        "It is packed, and leaves tomorrow.",
        "Could I still cancel it?",
        "Yes, at no charge. Shall I cancel it?",
    ]
    if cancels:
        turns += ["Yes, please.", ("cancel_order", {"order_id": order}, "ok"), "It is cancelled."]
    return chat(*turns, name=first)
