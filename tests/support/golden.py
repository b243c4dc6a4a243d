"""Sessions and designs, built without any file."""

import json

from context_rot.cases.design import Design
from context_rot.core.errors import Where
from context_rot.core.golden import Session
from context_rot.core.settings import Model, PromptSource, Setup, Suite
from context_rot.core.tokens import Tokenizer, estimate_tokens
from context_rot.logs import read_log
from tests.support.project import synthetic_log

TOKENIZER = Tokenizer("estimate", estimate_tokens)
WHERE = Where("context-rot.yml", 1)
SETUP = Setup(Model("openai", "simulated"), PromptSource(WHERE, "prompt.j2"))


def session(number, exchanges=12, tools=False, **fields):
    data = json.dumps(synthetic_log(number, exchanges, tools)).encode()
    return Session(f"log-{number}", read_log("log", data).conversations[0].messages, **fields)


def design(sessions, seed=0, **fields):
    return Design(Suite("suite", WHERE, SETUP, (), **fields), sessions, sessions, seed, TOKENIZER)
