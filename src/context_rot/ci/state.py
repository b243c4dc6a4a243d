"""The state that one run leaves for the next, hidden in the first line of its comment.

Only that line is read, and only in a comment of the token's own, so neither a report's text nor
another person's comment can forge it.
"""

import json
from dataclasses import asdict, dataclass, replace

from context_rot.core.hashing import digest


@dataclass(frozen=True)
class Version:
    """A version of a pull request: its commit and the digest of its setups."""

    commit: str = ""
    digest: str = ""
    """Empty when the setups could not be read, or came in an untrusted report."""
    verdict: str = ""
    """What was found for it, before any acceptance."""

    def covers(self, other: "Version") -> bool:
        if self.digest and other.digest:
            return self.digest == other.digest
        return self.same_commit(other)

    def same_commit(self, other: "Version") -> bool:
        return bool(self.commit) and self.commit == other.commit

    def filled_from(self, known: "Version") -> "Version":
        """This version, with a missing digest taken from an earlier run on the same commit."""
        missing = not self.digest and self.same_commit(known)
        return replace(self, digest=known.digest) if missing else self


@dataclass(frozen=True)
class State:
    run: int = 0
    shown: Version = Version()
    """The version that the comment reports on."""
    labelling: str = ""
    """The id of the event that added the accept label; empty if the label was off."""
    accepted: Version = Version()
    accepted_by: str = ""
    reviewed: str = ""
    """The commit, if any, that a maintainer measured or accepted by its hash."""


def marker(config: str) -> str:
    return f"<!-- context-rot {digest(config)[:16]} "


def write_state(config: str, state: State) -> str:
    data = json.dumps(asdict(state), separators=(",", ":"))
    return marker(config) + data.replace(">", "\\u003e").replace("-", "\\u002d") + " -->"


def read_state(config: str, body: str) -> State:
    """Parse the hidden line. A damaged one gives the empty state, which accepts nothing."""
    line = body.partition("\n")[0].rstrip()
    try:
        data = json.loads(line.removeprefix(marker(config)).removesuffix(" -->"))
        # The first release wrote no verdict, and only a regression could be accepted.
        shown, accepted = (
            Version(str(one["commit"]), str(one["digest"]), str(one.get("verdict", "regressed")))
            for one in (data["shown"], data["accepted"])
        )
        by, reviewed = (str(data.get(key, "")) for key in ("accepted_by", "reviewed"))
        return State(int(data["run"]), shown, str(data["labelling"]), accepted, by, reviewed)
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
        return State()
