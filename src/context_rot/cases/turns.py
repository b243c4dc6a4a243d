"""Turn order that every vendor accepts: the user speaks first, and the two sides alternate."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from context_rot.core.chat import Exchange, Message, split_exchanges

_HELLO = Message("user", "Hello.")
_GO_ON = Message("user", "Go on.")
_PAUSE = Message("assistant", "That step is done.")
_GOT_IT = Message("assistant", "Got it.")


def exchanges_of(
    messages: Sequence[Message], needed: Iterable[int] = ()
) -> tuple[list[Exchange], list[int]]:
    """A session's exchanges, and for each message the index of the one that holds it.

    Messages in a row from one side become one. A last turn that got no answer is left out, unless
    its index is among the `needed`.
    """
    merged = [*bridge(None, messages[0])] if messages else []
    positions = []
    for message in messages:
        last = merged[-1] if merged else None
        if last and last.role == message.role != "tool":
            text = "\n\n".join(filter(None, (last.text, message.text)))
            merged[-1] = replace(message, text=text, documents=last.documents + message.documents)
        else:
            merged.append(message)
        positions.append(len(merged) - 1)
    exchanges = split_exchanges(merged)
    answered = sum(map(len, exchanges))
    if any(positions[index] >= answered for index in needed):
        exchanges.append((*merged[answered:], _GOT_IT))
    owners = [index for index, exchange in enumerate(exchanges) for _ in exchange]
    return exchanges, [owners[at] for at in positions if at < len(owners)]


def bridge(before: Message | None, after: Message | None) -> Exchange:
    """What must be said between two exchanges for the sides to alternate.

    `before` is the last message of one and `after` the first of the next. `None` stands for the
    start of the history, or for its end, where the user asks a question.
    """
    user_is_next = after is None or after.role == "user"
    if before is None:
        return () if user_is_next else (_HELLO,)
    if before.role == "tool":
        return (_PAUSE,) if user_is_next else ()
    return () if user_is_next else (_GO_ON,)


def whole_turns(exchanges: Iterable[Exchange]) -> list[Exchange]:
    """Exchanges joined into turns, each from a user's message to the assistant's reply in text."""
    turns: list[list[Message]] = []
    for exchange in exchanges:
        if exchange[0].role == "user":
            turns.append([])
        turns[-1] += exchange
    return [(*turn, *bridge(turn[-1], None)) for turn in turns]
