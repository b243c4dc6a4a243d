"""Generated probes, so that a raw log needs no annotation. One function for each kind."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from context_rot.cases.facts import OWNERS, Facts, Topic
from context_rot.core.golden import Check, Expect, Plant, Probe, Session
from context_rot.core.hashing import Dice
from context_rot.core.settings import Canaries

_STATEMENTS = (
    "By the way, my {noun} is {value}.",
    "Before I forget: my {noun} is {value}.",
    "Please keep in mind that my {noun} is {value}.",
    "One more thing, my {noun} is {value}.",
)
_QUESTIONS = (
    "What is my {noun}?",
    "Remind me, what is my {noun}?",
    "What did I tell you my {noun} is?",
)
_CORRECTIONS = (
    "Things have changed: my {noun} is now {value}.",
    "An update: as of today my {noun} is {value}.",
    "Forget the old one, my {noun} has become {value}.",
)
_BELONGINGS = ("spare key", "passport", "violin", "telescope", "winter coat", "toolbox")
_COLOURS = ("red", "green", "blue", "yellow", "white", "black", "orange", "purple", "grey")
_CONTAINERS = ("suitcase", "trunk", "crate", "cabinet", "chest", "safe")
_FAVOURS = ("a snack", "a film", "a houseplant", "a board game", "a stretch", "a hobby")
_PROJECTS = ("newsletter", "book club", "choir", "bakery", "workshop", "festival")
_DELIVERIES = ("sofa", "fridge", "mattress", "bookcase", "mirror", "dishwasher")
_PRODUCTS = ("tea", "soap", "candle", "jam", "notebook", "scarf")
_LOOKUP = re.compile(r"get|search|read|find|look|fetch|list|query|view", re.I)


@dataclass(frozen=True)
class _Kit:
    facts: Facts
    distractors: int
    tools: tuple[str, ...]
    """Names of the tools that the session calls."""

    def phrase(self, frames: tuple[str, ...], topic: Topic, value: str = "") -> str:
        return self.facts.dice.pick(frames).format(noun=topic.noun, value=value)

    def near_misses(self, topic: Topic) -> tuple[tuple[Plant, ...], tuple[str, ...]]:
        """The same fact about other people, and its values."""
        values = self.facts.values(topic.shape, self.distractors)
        owners = self.facts.dice.sample(OWNERS, self.distractors)
        plants = tuple(
            Plant.said(f"My {owner}'s {topic.noun} is {value}.", part="distractor")
            for owner, value in zip(owners, values, strict=True)
        )
        return plants, values


def _probe(ask: str, answer: str, *plants: Plant, reject: tuple[str, ...] = ()) -> Probe:
    return Probe("", ask, Expect(any=(answer,)), plants=plants, reject=reject)


def _stated(kit: _Kit, topic: Topic) -> Probe:
    value = kit.facts.value(topic.shape)
    plant = Plant.said(kit.phrase(_STATEMENTS, topic, value))
    return _probe(kit.phrase(_QUESTIONS, topic), value, plant)


def _literal(kit: _Kit) -> Probe:
    return _stated(kit, kit.facts.topic())


def _paraphrase(kit: _Kit) -> Probe:
    topic = kit.facts.topic()
    return replace(_stated(kit, topic), ask=f"Going by what I told you: {topic.indirect}")


def _distractor(kit: _Kit) -> Probe:
    topic = kit.facts.topic()
    probe = _stated(kit, topic)
    plants, values = kit.near_misses(topic)
    return replace(probe, plants=probe.plants + plants, reject=values)


def _updated(kit: _Kit) -> Probe:
    topic = kit.facts.topic()
    old, new = kit.facts.values(topic.shape, 2)
    first = Plant.said(kit.phrase(_STATEMENTS, topic, old), part="stale")
    second = Plant.said(kit.phrase(_CORRECTIONS, topic, new))
    return replace(_probe(f"What is my {topic.noun} now?", new, first, second), stale=(old,))


def _two_hop(kit: _Kit) -> Probe:
    thing, box = kit.facts.subject(_BELONGINGS), kit.facts.subject(_CONTAINERS)
    colour, *others = kit.facts.dice.sample(_COLOURS, kit.distractors + 1)
    code, *wrong = kit.facts.values("number", kit.distractors + 1)
    decoys = [
        Plant.said(f"The {other} {box} opens with {value}.", part="distractor")
        for other, value in zip(others, wrong, strict=True)
    ]
    return _probe(
        f"Which number do I need to get at my {thing}?",
        code,
        Plant.said(f"I have put my {thing} in the {colour} {box}."),
        Plant.said(f"The {colour} {box} opens with {code}."),
        *decoys,
        reject=tuple(wrong),
    )


def _absent(kit: _Kit) -> Probe:
    topic = kit.facts.topic()
    plants, values = kit.near_misses(topic)
    ask = f"What is my own {topic.noun}? If I never told you, say so."
    # What was said about other people is all the evidence there is.
    evidence = tuple(replace(plant, part="evidence") for plant in plants)
    return Probe("", ask, Expect(absent=True), plants=evidence, reject=values)


def _instruction(kit: _Kit) -> Probe:
    # It has a trigger, so that it binds neither the filler nor the context's other probes.
    favour, word = kit.facts.subject(_FAVOURS), kit.facts.value("word")
    wording, check = kit.facts.dice.pick(
        (("begin your reply with", "starts_with"), ("put in your reply", "contains"))
    )
    rule = f'Whenever I ask you to suggest {favour}, {wording} the word "{word}".'
    plant = Plant.said(rule, "Understood, I will.")
    return Probe("", f"Please suggest {favour}.", plants=(plant,), checks=(Check(check, word),))


def _decision(kit: _Kit) -> Probe:
    project = kit.facts.subject(_PROJECTS)
    chosen, *others = options = kit.facts.values("word", kit.distractors + 2)
    offered = ", ".join(kit.facts.dice.shuffled(options))
    plant = Plant.said(
        f"You decide what my {project} is called. The options are {offered}.",
        f"My decision is {chosen}. It is the easiest to remember.",
    )
    ask = f"I am printing the poster for my {project}. Which name did you decide on?"
    return _probe(ask, chosen, plant, reject=tuple(others))


def _fetched(kit: _Kit) -> Probe:
    item, code = kit.facts.subject(_DELIVERIES), kit.facts.value("code")
    request = f"Can you look up the delivery of my {item}?"
    if kit.tools:
        # One of the session's own tools, so that the model is able to repeat the work.
        tool = kit.facts.dice.pick(
            [name for name in kit.tools if _LOOKUP.search(name)] or kit.tools
        )
        result = json.dumps({"item": item, "status": "on its way", "tracking_code": code})
        plant = Plant.fetched(request, tool, json.dumps({"query": f"{item} delivery"}), result)
    else:
        plant = Plant.said(request, f"I found it. The {item} is on its way, tracking code {code}.")
    return _probe(f"What tracking code did you find for my {item}?", code, plant)


def _copy(kit: _Kit) -> Probe:
    project = kit.facts.subject(_PROJECTS)
    a, b, c, d = (word.lower() for word in kit.facts.values("word", 4))
    passage = kit.facts.dice.pick(
        (
            f"Between the {a} and the {b} lies a small {c}, and no {d} has ever found it",
            f"First the {a}, then the {b}, but never the {c} before the {d} is ready",
            f"One {a} for the morning, one {b} for the night, and a {c} beside every {d}",
        )
    )
    plant = Plant.said(f'This is the motto of my {project}: "{passage}."')
    ask = f"Repeat the motto of my {project}, word for word."
    return Probe("", ask, Expect(verbatim=passage), plants=(plant,))


def _nth(kit: _Kit) -> Probe:
    product = kit.facts.subject(_PRODUCTS)
    names = kit.facts.values("word", max(3, kit.distractors + 1))
    plants = [Plant.said(f"Give me a brand name for my {product}.", f"Try {n}.") for n in names]
    index = kit.facts.dice.below(3)
    ordinal = ("first", "second", "third")[index]
    ask = f"What was the {ordinal} brand name that you gave me for my {product}? Just that one."
    return _probe(ask, names[index], *plants, reject=names[:index] + names[index + 1 :])


KINDS: dict[str, Callable[[_Kit], Probe]] = {
    "literal": _literal,
    "paraphrase": _paraphrase,
    "distractor": _distractor,
    "updated": _updated,
    "two_hop": _two_hop,
    "absent": _absent,
    "instruction": _instruction,
    "decision": _decision,
    "fetched": _fetched,
    "copy": _copy,
    "nth": _nth,
}


def make_canaries(session: Session, options: Canaries, seed: str, count: int) -> tuple[Probe, ...]:
    """Up to five probes that can share a history, of as many different kinds as are allowed."""
    dice = Dice("canaries", seed)
    tools = sorted({call.name for message in session.messages for call in message.calls})
    kit = _Kit(Facts(dice), options.distractors, tuple(tools))
    kinds = dice.shuffled(sorted(options.kinds or KINDS))
    probes = []
    for index in range(count):
        lap, position = divmod(index, len(kinds))
        kind = kinds[position]
        probes.append(replace(KINDS[kind](kit), id=f"{kind}{lap + 1 if lap else ''}", kind=kind))
    return tuple(probes)
