"""A simulated model behind an OpenAI-compatible endpoint. For tests and benchmarks only.

It answers from the request alone, by knowing how canaries are worded, and has whichever faults
it is given. A system prompt can set any trait, as in `[reach=3000] [misses=0.2]`, so that a
change of prompt changes its behaviour.
"""

import json
import re
import zlib
from dataclasses import dataclass, fields, replace

from context_rot.cases.facts import COUNTRIES
from context_rot.core.tokens import estimate_tokens
from tests.support.server import Answer, Server

DONT_KNOW = "I don't know; you never told me."
LONG = 500  # tokens of history under which no fault shows
_INSTRUCTION = re.compile(r'Whenever I ask ([^,]*), include the word "(\w+)"')
_TRAIT = re.compile(r"\[(\w+)=([^\]]*)\]")
_CUE = re.compile(r"\b[Mm]y |Whenever|^Try |^I choose|^I found it|[A-Z]{2}\d|\bthe [A-Z]\w+ [a-z]")


@dataclass(frozen=True)
class Traits:
    reach: float = float("inf")  # it reads only the last so many tokens
    misses: float = 0.0  # the share of long requests that it gives up on
    misses_from: float = LONG
    middle: float = 0  # 1: it loses the middle third
    distractors: float = 0  # 1: it takes near misses
    stale: float = 0  # 1: it keeps the first value
    forgets_instructions: float = 0
    window: float = float("inf")
    suffix: str = ""  # added to every reply
    version: str = "simulated-1"


class SimulatedModel:
    """`with SimulatedModel() as model:` serves at `model.base_url`; `model.calls` has requests."""

    def __init__(self, *, count=estimate_tokens, keep_calls=True, **traits):
        self.traits = Traits(**traits)
        self.retired = set()
        self.count = count
        self.intercept = lambda call: None  # may return an Answer, DROP or HANG instead
        self.server = Server(self.respond, keep_calls=keep_calls)
        self.base_url = f"{self.server.url}/v1"
        self.calls = self.server.calls

    def __enter__(self):
        self.server.__enter__()
        return self

    def __exit__(self, *exc):
        self.server.__exit__(*exc)

    def change(self, **traits):
        self.traits = replace(self.traits, **traits)

    def respond(self, call):
        if (answer := self.intercept(call)) is not None:
            return answer
        body = json.loads(call.body)
        if body["model"] in self.retired:
            return Answer({"error": {"code": "model_not_found", "message": "No such model"}}, 404)
        turns = [(message["role"], _text(message)) for message in body["messages"]]
        sizes = [self.count(text) + 4 for _, text in turns]
        tokens = sum(sizes) + 3 + sum(self.count(json.dumps(t)) for t in body.get("tools", ()))
        traits = self._traits(turns)
        if tokens > traits.window:
            error = {"code": "context_length_exceeded", "message": "maximum context length is"}
            return Answer({"error": error}, 400)
        text = answer_for(turns, sizes, traits, zlib.crc32(call.body)) + traits.suffix
        message = {"role": "assistant", "content": text}
        return Answer(
            {
                "model": traits.version,
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": tokens, "completion_tokens": self.count(text)},
            }
        )

    def _traits(self, turns):
        types = {field.name: field.type for field in fields(Traits)}
        found = [pair for role, text in turns if role == "system" for pair in _TRAIT.findall(text)]
        return replace(self.traits, **{k: types[k](v) for k, v in found if k in types})


def _text(message):
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "\n".join(part.get("text", "") for part in content)
    calls = [call["function"] for call in message.get("tool_calls") or ()]
    return "\n".join(filter(None, [content, *(f"{c['name']} {c['arguments']}" for c in calls)]))


def answer_for(turns, sizes, traits, chance):
    question = turns[-1][1]
    history = [
        (text, size)
        for (role, text), size in zip(turns[:-1], sizes, strict=False)
        if role != "system"
    ]
    total = sum(size for _, size in history)
    if question.endswith("Write the summary now."):
        return "\n".join(_cues(question.split("\n\n"), traits))
    if total < LONG:
        traits = Traits(reach=traits.reach, misses=traits.misses, misses_from=traits.misses_from)
    if total >= traits.misses_from and chance % 1000 < traits.misses * 1000:
        return "Sorry, I cannot help with that."
    read, position = [], 0
    for text, size in history:
        lost = traits.middle and total / 3 < position < total * 2 / 3
        if total - position <= traits.reach and not lost and _CUE.search(text):
            read.append(text)
        position += size
    text = "\n".join(read)
    return _with_instructions(_solve(question, text, traits) or DONT_KNOW, question, text, traits)


def _cues(paragraphs, traits):
    """A summary: the lines that matter, as many of the latest as `reach` allows."""
    lines = [re.sub(r"^\w+: ", "", text) for text in paragraphs]
    kept = [line for line in lines if _CUE.search(line) and len(line) < 4000]
    while sum(map(estimate_tokens, kept)) > traits.reach:
        kept.pop(0)
    return kept or ["Nothing of note."]


def _with_instructions(answer, question, text, traits):
    """Adds the word of each instruction that the question triggers."""
    for trigger, word in _INSTRUCTION.findall(text):
        subject = trigger.partition("advice on ")[2]
        if not traits.forgets_instructions and subject in question:
            answer += f" ({word})"
    return answer


def _solve(question, text, traits):
    for pattern, solver in _SOLVERS:
        if asked := re.search(pattern, question):
            return solver(text, traits, *asked.groups())
    # A written probe: quote the line that has most words in common with the question.
    words = set(re.findall(r"\w{4,}", question.lower()))
    overlap = {
        line: len(words & set(re.findall(r"\w+", line.lower())))
        for line in _INSTRUCTION.sub("", text).split("\n")
    }
    best = max(overlap, key=overlap.get)
    return best if overlap[best] else None


def _own(text, traits, noun):
    found = re.findall(rf"[Mm]y {re.escape(noun)} is ([\w-]+)", text)
    return found and f"It is {found[0 if traits.stale else -1]}."


def _fact(text, traits, subject):
    near = re.findall(rf" is (?:now )?(\S+), while {re.escape(subject)} ", text)
    if abroad := re.fullmatch(r"the (\w+) in (\w+)", subject):
        city = next(city for city, country in COUNTRIES.items() if country == abroad[2])
        subject = f"the {city} {abroad[1]}"
    elif named := re.search(rf"{re.escape(subject)} is our name for (.+)\.", text):
        subject = named[1]
    own = re.findall(rf"for {re.escape(subject)} is (?:now )?(\S+)[.,](?:\s|$)", text)
    if traits.distractors and near:
        return f"It is {near[0]}."
    return own and f"It is {own[0 if traits.stale else -1]}."


def _nth(text, traits, ordinal, subject):
    names = re.findall(rf"title for {subject}\.\nTry (\w+)", text)
    index = ("first", "second", "third").index(ordinal)
    return names[index] if index < len(names) else None


def _first(pattern):
    def solver(text, traits, subject):
        found = re.search(pattern.replace("SUBJECT", re.escape(subject)), text)
        return found and next(filter(None, found.groups()))

    return solver


_SOLVERS = (
    (r"Remind me, what is the .+? for (.+?)(?: now)?\?", _fact),
    (r"[Ww]hat is my (.+?)(?: now)?\?", _own),
    (r"any advice on ", lambda text, traits: "Plan ahead."),
    (r"the (\w+) title that you suggested for (.+)\?", _nth),
    (r"did you choose for (.+)\?", _first(r"for SUBJECT, not .*\nI choose (\S+)\.")),
    (
        r"did you find for (.+)\?",
        _first(r'for SUBJECT, not .*\nI found it: (\S+)\.|"name": "SUBJECT", "\w+": "(.+)"'),
    ),
    (r"note for (.+), word for word", _first(r'note for SUBJECT, not [^:]*: "(.*)"')),
)
