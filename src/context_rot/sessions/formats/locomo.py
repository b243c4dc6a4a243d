"""LoCoMo: two people's dated sessions as one conversation, the first of them as the user."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from context_rot.core.golden import Expect, Probe
from context_rot.core.untyped_json import as_dict, as_list, as_str, as_text, dig, storable
from context_rot.sessions.answers import expect_answer
from context_rot.sessions.model import Diagnostics, Format, Json, Record, Transcript, Turn

_SESSION = re.compile(r"session_\d+")
# The published file also has `D8:6; D9:17`, `D:11:26` and `D30:05`.
_TURN_ID = re.compile(r"D:?0*(\d{1,6}):0*(\d{1,6})")
_ADVERSARIAL = 5


def matches(value: Any) -> bool:
    return "speaker_a" in as_dict(dig(value, "conversation"))


def read(records: Iterable[Record], notes: Diagnostics) -> Iterator[Transcript]:
    for value, line in notes.each(records, matches):
        turns, places = _turns(value["conversation"])
        questions = enumerate(map(as_dict, as_list(value.get("qa"))), 1)
        drafted = [_probe(f"q{number}", question, places) for number, question in questions]
        probes = tuple(probe for probe in drafted if probe)
        notes.note("left out {} with no evidence", "question", len(drafted) - len(probes))
        # A closing turn that got no reply is part of no exchange, so no context could hold it.
        if any(len(turns) - 1 in probe.evidence for probe in probes) and turns[-1].role == "user":
            turns.append(Turn("assistant", "(no reply)"))
        yield Transcript(turns, line, probes=probes, title=as_str(value.get("sample_id")))


def _turns(conversation: Json) -> tuple[list[Turn], dict[tuple[str, str], int]]:
    turns: list[Turn] = []
    places: dict[tuple[str, str], int] = {}
    for key in sorted(filter(_SESSION.fullmatch, conversation), key=lambda key: (len(key), key)):
        date = as_str(conversation.get(f"{key}_date_time"))
        for raw in map(as_dict, as_list(conversation[key])):
            places |= dict.fromkeys(_TURN_ID.findall(as_str(raw.get("dia_id"))), len(turns))
            speaker, caption = as_str(raw.get("speaker")), as_str(raw.get("blip_caption"))
            pieces = (
                date and f"[{date}]",
                f"{speaker}: {as_text(raw.get('text'))}",
                caption and f"[shares {caption}]",
            )
            by_user = speaker == conversation["speaker_a"]
            turns.append(Turn("user" if by_user else "assistant", " ".join(filter(None, pieces))))
    return turns, places


def _probe(name: str, question: Json, places: dict[tuple[str, str], int]) -> Probe | None:
    cited = _TURN_ID.findall(as_text(question.get("evidence")))
    evidence = tuple(places[turn_id] for turn_id in cited if turn_id in places)
    ask, answer = storable(as_text(question.get("question"))), question.get("answer")
    if ask and answer is None and question.get("category") == _ADVERSARIAL:
        return Probe(name, ask, Expect(absent=True), evidence)
    usable = ask and evidence and answer is not None
    return Probe(name, ask, expect_answer(answer), evidence) if usable else None


FORMAT = Format("LoCoMo", matches, read)
