"""The outline of a request: its roles and sizes, with none of its text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from context_rot.core.chat import Message
from context_rot.core.tokens import Tokenizer
from context_rot.core.units import count_of
from context_rot.inspection.findings import OutlineRow
from context_rot.inspection.script import FactFinder
from context_rot.inspection.text import MARK

_EDGE = 3


def outline(
    messages: Sequence[Message],
    finder: FactFinder,
    tokenizer: Tokenizer,
    notes: Mapping[int, str] | None = None,
    missing: str = "",
) -> tuple[OutlineRow, ...]:
    """Both ends of the request, and the messages that `notes` has by index with their neighbours.

    `missing` says what the request should have held.
    """
    notes = notes or {}
    shown = {*range(_EDGE), *range(len(messages) - _EDGE + 1, len(messages))}
    shown |= {index + step for index in sorted(notes)[:3] for step in (-1, 0, 1)}
    rows = [OutlineRow("missing", 0, missing)] if missing else []
    for is_shown, group in groupby(range(len(messages)), shown.__contains__):
        run = list(group)
        if not is_shown and len(run) > 1:
            tokens = tokenizer.messages(messages[run[0] : run[-1] + 1])
            rows.append(OutlineRow("...", tokens, count_of(len(run), "message")))
            continue
        for index in run:
            message = messages[index]
            note = "; ".join(filter(None, (*_contents(message, finder), notes.get(index))))
            rows.append(OutlineRow(message.role, tokenizer.message(message), note))
    return tuple(rows)


def _contents(message: Message, finder: FactFinder) -> Iterator[str]:
    if message.calls:
        yield "calls " + ", ".join(f"`{call.name[:64]}`" for call in message.calls[:3])
    if MARK.search(message.text):
        yield "holds a side call's reply"
    if turns := [fact.turn for fact in finder.in_message(message)]:
        yield describe_facts(turns)


def describe_facts(turns: Sequence[int]) -> str:
    if len(turns) == 1:
        return f"the fact of turn {turns[0]}"
    return f"{len(turns):,} facts from turns {min(turns)} to {max(turns)}"
