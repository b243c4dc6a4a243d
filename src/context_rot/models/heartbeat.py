"""Says what a run is waiting for, whenever no reply has come for a while."""

import asyncio
import time
from collections.abc import Callable, Sequence

from context_rot.config.model import Model
from context_rot.core.units import count_of
from context_rot.models.client import PendingRequest

Pending = Sequence[tuple[Model, PendingRequest]]


class Heartbeat:
    def __init__(
        self, pending: Callable[[], Pending], say: Callable[[str], None], seconds: float
    ) -> None:
        self._pending = pending
        self._say = say
        self._seconds = seconds
        self._timer: asyncio.TimerHandle | None = None

    def start(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(self._seconds, self._beat)

    def restart(self) -> None:
        self.stop()
        self.start()

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _beat(self) -> None:
        self._timer = None
        if pending := self._pending():
            self._say(_describe(pending))
            self.start()


def _describe(pending: Pending) -> str:
    sent = [(model, call) for model, call in pending if call.in_flight]
    if not sent:
        why = next((f" {call.failure}" for _, call in pending if call.failure), "")
        return f"Waiting to send {count_of(len(pending), 'request')} again.{why}"
    model, oldest = min(sent, key=lambda pair: pair[1].sent_at)
    waited = time.monotonic() - oldest.sent_at
    return (
        f"Waiting for {model.label} to answer {count_of(len(sent), 'request')}: "
        f"{waited:.0f} s so far, with a `timeout` of {model.timeout:g} s."
    )
