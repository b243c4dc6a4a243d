"""Reading a fixture's probes."""

from collections.abc import Mapping, Sequence

from context_rot.config.fixture import PlantEntry, ProbeEntry
from context_rot.core.chat import Message
from context_rot.core.fields import as_written
from context_rot.core.golden import Expect, Part, Plant, Probe
from context_rot.core.untyped_json import as_text
from context_rot.grading import fold, mentions, pattern_problem
from context_rot.project.node import Node
from context_rot.project.rules import read_checks, refuse_repeated_ids


def read_probes(
    node: Node, messages: Sequence[Message], indexes: Mapping[int, int]
) -> tuple[Probe, ...]:
    """Read and validate a fixture's `probes`.

    `indexes` maps a message's position in the file to its position in `messages`.
    """
    probes = [_probe(item, n, messages, indexes) for n, item in enumerate(node, 1)]
    refuse_repeated_ids(node, [probe.id for probe in probes])
    return tuple(probes)


def _probe(
    node: Node, position: int, messages: Sequence[Message], indexes: Mapping[int, int]
) -> Probe:
    entry = node.read(ProbeEntry)
    if entry.expect:
        _check_expect(entry.expect, node["expect"])
    elif not entry.checks:
        raise node.error("cannot be graded", "Give it `expect`, `checks`, or both.")
    evidence = tuple(_evidence(item, messages, indexes) for item in node["evidence"])
    if entry.expect and not (evidence or entry.plant or entry.documents):
        evidence = _first_mentions(entry.expect, messages)
    parts: dict[str, Part] = {"replaces": "stale", "plant": "evidence", "distractors": "distractor"}
    return Probe(
        f"probe-{position}" if entry.id is None else entry.id,
        entry.ask,
        entry.expect,
        evidence,
        plants=tuple(
            _plant(plant, part, node[key][index])
            for key, part in parts.items()
            for index, plant in enumerate(getattr(entry, key))
        ),
        reject=entry.reject,
        stale=entry.stale,
        checks=tuple(check for item in node["checks"] for check in read_checks(item)),
        critical=entry.critical,
        vars=entry.vars,
        documents=entry.documents,
    )


def _check_expect(expect: Expect, node: Node) -> None:
    if expect.matches:
        node["matches"].refuse(pattern_problem(expect.matches))
    if node["args"] and not expect.tool:
        raise node["args"].error("belongs to no tool", "Add `tool` beside it.")
    if expect == Expect():
        raise node.error("would pass any reply", "Say what the right answer is.")


def _evidence(node: Node, messages: Sequence[Message], indexes: Mapping[int, int]) -> int:
    if isinstance(node.value, int):
        if node.value not in indexes:
            raise node.error(
                f"is {node.value}, which is no message that is replayed",
                f"Count from 0 (the last is {max(indexes, default=0)}), or quote a phrase.",
            )
        return indexes[node.value]
    phrase = fold(str(node.value))
    for index, message in enumerate(messages):
        if phrase in fold(message.content):
            return index
    raise node.error("is not in the transcript", "Copy the phrase from one of its messages.")


def _first_mentions(expect: Expect, messages: Sequence[Message]) -> tuple[int, ...]:
    found = {
        next((n for n, message in enumerate(messages) if mentions(message.content, answer)), None)
        for answer in expect.literals
    }
    return tuple(sorted(index for index in found if index is not None))


def _plant(entry: PlantEntry, part: Part, node: Node) -> Plant:
    if entry.document is not None:
        return Plant.retrieved(entry.document, part)
    if entry.result is not None:
        user = entry.user or "Please look that up."
        return Plant.fetched(user, entry.tool, "{}", as_text(as_written(entry.result)), part)
    if entry.user is None:
        raise node.error("plants nothing", "Give it `user`, `result` or `document`.")
    return Plant.said(entry.user, entry.assistant, part)
