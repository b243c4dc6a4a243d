"""What a load test is asked to do, and `load.json` as types. Rates run from 0 to 1."""

from dataclasses import dataclass, field
from typing import Literal

from context_rot.core.errors import InputError
from context_rot.gate.results import Unit
from context_rot.report.model import Interval, SpendReport

LOAD_VERSION = 1

LoadVerdict = Literal["pass", "failed", "error"]


@dataclass(frozen=True)
class Workload:
    sessions: int = 100
    turns: tuple[int, int] = (8, 45)
    """The fewest and the most user turns of a session."""
    probe_every: int = 5
    min_recall: float = 0.95
    concurrency: int | None = None
    """Sessions open at once. Default: all, but one for a local model."""

    def __post_init__(self) -> None:
        counts = (self.sessions, self.turns[0], self.probe_every, self.concurrency)
        if any(count is not None and count < 1 for count in counts):
            raise InputError("load", "a count is under 1", "Give 1 or more.")
        if self.turns[0] > self.turns[1]:
            raise InputError("--turns", "the range runs backwards", "Give the fewest first.")
        if not 0 <= self.min_recall <= 1:
            raise InputError("load", "`min_recall` is not a rate", "Give it from 0 to 1.")


@dataclass(frozen=True)
class Recall:
    probes: int = 0
    rate: float | None = None
    interval: Interval | None = None
    """95%, allowing for a session's probes failing together."""


@dataclass(frozen=True)
class Latency:
    """Percentiles of latency, in seconds."""

    count: int
    p50: float
    p90: float
    p99: float
    most: float


@dataclass(frozen=True)
class Bucket:
    """The figures for a range of turns or of tokens of history, with both ends included."""

    first: int
    last: int
    turns: int
    recall: Recall
    overflows: int
    input_tokens: float | None
    """Mean per request, by the provider's count."""
    latency: Latency | None
    turn_cost: float | None
    """Mean at list price, with its tool rounds and summaries. Probes are left out."""


@dataclass(frozen=True)
class Overflow:
    """The request that ended a session."""

    session: int
    turn: int
    history_tokens: int


@dataclass(frozen=True)
class LoadReport:
    verdict: LoadVerdict
    reasons: tuple[str, ...]
    config: str
    suite: str
    model: str
    workload: Workload
    completed_sessions: int
    turns: int
    """Answered, in all sessions together."""
    errors: int
    """Turns and probes that got no usable reply."""
    overflows: tuple[Overflow, ...]
    recall: Recall
    by_turn: tuple[Bucket, ...]
    by_tokens: tuple[Bucket, ...]
    """By the history's length before the setup touches it."""
    request_latency: Latency | None
    """Of the attempt that was answered."""
    turn_latency: Latency | None
    """As a user waits: with queueing, retries, summaries and tool rounds."""
    cost_unit: Unit
    session_cost: tuple[float, ...]
    """What a session has cost on average after its first turn, its second, and so on."""
    seconds: float
    spend: SpendReport
    failure_reasons: dict[str, int] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    version: int = LOAD_VERSION

    @property
    def exit_code(self) -> int:
        return {"pass": 0, "failed": 1, "error": 3}[self.verdict]
