"""Reading a fixture's probes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from context_rot.config.node import Node
from context_rot.config.rules import read_checks, refuse_repeated_ids
from context_rot.core.chat import Message
from context_rot.core.golden import Expect, Part, Plant, Probe
from context_rot.outcomes import fold, mentions, pattern_problem


def read_probes(
    node: Node, messages: Sequence[Message], indexes: Mapping[int, int]
) -> tuple[Probe, ...]:
    """`indexes` maps a message's position in the file to its position in `messages`."""
    probes = [_probe(item, n, messages, indexes) for n, item in enumerate(node, 1)]
    refuse_repeated_ids(node, [probe.id for probe in probes])
    return tuple(probes)


def _probe(
    node: Node, position: int, messages: Sequence[Message], indexes: Mapping[int, int]
) -> Probe:
    if not node["expect"] and not node["checks"]:
        raise node.error("cannot be graded", "Give it `expect`, `checks`, or both.")
    parts: dict[str, Part] = {"replaces": "stale", "plant": "evidence", "distractors": "distractor"}
    probe = Probe(
        node["id"].text() if node["id"] else f"probe-{position}",
        node["ask"].text(),
        evidence=tuple(_evidence(item, messages, indexes) for item in node["evidence"]),
        plants=tuple(_plant(item, part) for key, part in parts.items() for item in node[key]),
        checks=tuple(check for item in node["checks"] for check in read_checks(item)),
        **node.given(
            expect=_expect,
            reject=Node.texts,
            stale=Node.texts,
            critical=Node.flag,
            vars=Node.spelt,
            documents=lambda documents: tuple(documents.spelt()),
        ),
    )
    if probe.expect and not (probe.evidence or node["plant"] or probe.documents):
        return replace(probe, evidence=_first_mentions(probe.expect, messages))
    return probe


def _expect(node: Node) -> Expect:
    if not isinstance(node.value, dict):
        return Expect(any=node.texts())
    if node["matches"]:
        node["matches"].refuse(pattern_problem(node["matches"].text()))
    if node["args"] and not node["tool"]:
        raise node["args"].error("belongs to no tool", "Add `tool` beside it.")
    expect = Expect(
        **node.given(
            any=Node.texts,
            all=Node.texts,
            matches=Node.text,
            tool=Node.text,
            args=Node.raw,
            verbatim=Node.text,
            absent=Node.flag,
            judge=Node.text,
        )
    )
    if expect == Expect():
        raise node.error("would pass any reply", "Say what the right answer is.")
    return expect


def _evidence(node: Node, messages: Sequence[Message], indexes: Mapping[int, int]) -> int:
    if isinstance(node.value, int):
        if node.value not in indexes:
            raise node.error(
                f"is {node.value}, which is no message that is replayed",
                f"Count from 0 (the last is {max(indexes, default=0)}), or quote a phrase.",
            )
        return indexes[node.value]
    phrase = _squeeze(node.text())
    for index, message in enumerate(messages):
        if phrase in _squeeze(message.content):
            return index
    raise node.error("is not in the transcript", "Copy the phrase from one of its messages.")


def _squeeze(text: str) -> str:
    return " ".join(fold(text).split())


def _first_mentions(expect: Expect, messages: Sequence[Message]) -> tuple[int, ...]:
    found = {
        next((n for n, message in enumerate(messages) if mentions(message.content, answer)), None)
        for answer in expect.literals
    }
    return tuple(sorted(index for index in found if index is not None))


def _plant(node: Node, part: Part) -> Plant:
    if isinstance(node.value, str):
        return Plant.said(node.value, part=part)
    if node["document"]:
        return Plant.retrieved(node["document"].spelt(), part)
    if node["result"]:
        result = node["result"]
        structured = isinstance(result.value, dict | list)
        text = json.dumps(result.spelt(), ensure_ascii=False) if structured else result.text()
        user = node["user"].text() if node["user"] else "Please look that up."
        return Plant.fetched(user, node["tool"].value or "lookup", "{}", text, part)
    if not node["user"]:
        raise node.error("plants nothing", "Give it `user`, `result` or `document`.")
    return Plant.said(**node.given(user=Node.text, assistant=Node.text), part=part)
