"""How much of a team's own traffic already runs past the effective context."""

from collections.abc import Sequence

from context_rot.core.golden import Session
from context_rot.core.hashing import ranked
from context_rot.core.tokens import Tokenizer
from context_rot.report.model import TurnsPastContext

# Counting every token of a huge golden set would cost more than the rest of a run.
_MOST_SESSIONS = 500


def turns_past(
    sessions: Sequence[Session], limit: int, tokenizer: Tokenizer
) -> TurnsPastContext | None:
    """The assistant turns that were written behind more than `limit` tokens of history."""
    turns = beyond = 0
    for session in ranked(sessions, "exposure", lambda session: session.key)[:_MOST_SESSIONS]:
        tokens = 0
        for message in session.messages:
            if message.role == "assistant":
                turns += 1
                beyond += tokens > limit
            if tokens <= limit:
                tokens += tokenizer.message(message)
    return TurnsPastContext(turns, beyond, limit) if turns else None
