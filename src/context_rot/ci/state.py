"""What one run leaves for the next, hidden in the first line of its comment.

Only that line is read, and only in a comment of the token's own, so neither a report's text nor
another person's comment can forge it.
"""

import json
from dataclasses import asdict, dataclass

from context_rot.core.hashing import digest


@dataclass(frozen=True)
class Version:
    """A pull request at one time."""

    commit: str = ""
    digest: str = ""
    """Of its setups. Empty when they could not be read, or came in a report from outside."""

    def covers(self, other: "Version") -> bool:
        if self.digest and other.digest:
            return self.digest == other.digest
        return self.same_commit(other)

    def same_commit(self, other: "Version") -> bool:
        return bool(self.commit) and self.commit == other.commit

    def filled_from(self, known: "Version") -> "Version":
        """With the digest that an earlier run found for the same commit, if this has none."""
        return known if not self.digest and self.same_commit(known) else self


@dataclass(frozen=True)
class State:
    run: int = 0
    shown: Version = Version()
    """What the comment is about."""
    labelling: str = ""
    """Which adding of the label was in force; empty if the label was off."""
    accepted: Version = Version()


def marker(config: str) -> str:
    return f"<!-- context-rot {digest(config)[:16]} "


def write_state(config: str, state: State) -> str:
    data = json.dumps(asdict(state), separators=(",", ":"))
    return marker(config) + data.replace(">", "\\u003e").replace("-", "\\u002d") + " -->"


def read_state(config: str, body: str) -> State:
    """A line that was damaged by hand counts as none, which accepts nothing."""
    line = body.partition("\n")[0].rstrip()
    try:
        data = json.loads(line.removeprefix(marker(config)).removesuffix(" -->"))
        shown, accepted = (
            Version(str(data[key]["commit"]), str(data[key]["digest"]))
            for key in ("shown", "accepted")
        )
        return State(int(data["run"]), shown, str(data["labelling"]), accepted)
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
        return State()
