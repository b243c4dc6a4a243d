"""Probes mined from a log with no model: a value that was given early and used later."""

from collections.abc import Iterator

from context_rot.cases.mining.coding import commands, decisions, errors, paths
from context_rot.cases.mining.transcript import Mined, Transcript
from context_rot.cases.mining.values import given_values, next_turns
from context_rot.core.golden import Session
from context_rot.core.hashing import SeededRandom

__all__ = ["Mined", "mine"]


def mine(session: Session, dice: SeededRandom) -> Iterator[Mined]:
    """Each answer once. The session's own turns come first, as they need no question of ours."""
    transcript = Transcript(session.messages, dice)
    asking = dice.shuffled([given_values, paths, commands, errors, decisions])
    answers = set()
    for miner in (next_turns, *asking):
        for mined in miner(transcript):
            if mined.answer not in answers:
                answers.add(mined.answer)
                yield mined
