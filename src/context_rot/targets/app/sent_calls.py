"""Keeps a sample of each sort of call that an application makes, to compare with the base's."""

from collections.abc import Mapping

from context_rot.core.chat import Message
from context_rot.core.redact import holds_secret, redact_credentials
from context_rot.inspection.changes import SentCall
from context_rot.targets.app.call_kinds import CallKind
from context_rot.targets.app.gateway.wire import Received
from context_rot.targets.app.identity import RequestIdentity, parameters
from context_rot.targets.app.turns import PlayedTurn

_SHORTEST_SECRET = 6


class SentCalls:
    def __init__(self, env: Mapping[str, str]) -> None:
        """`env` is the application's, whose secrets a prompt may quote."""
        self._env = env
        self._first: dict[CallKind, Received] = {}
        self._last: dict[CallKind, Received] = {}
        self._openings: list[list[Message]] = []
        """The system messages of each session's first turn."""

    def add(self, turn: PlayedTurn, is_first: bool) -> None:
        for call in turn.calls:
            self._first.setdefault(call.kind, call.received)
            self._last[call.kind] = call.received
        if is_first and turn.main:
            self._openings.append(_system(turn.main))

    def samples(self) -> tuple[SentCall, ...]:
        """The first request of each sort, and the last one's instructions, which may have grown."""
        identity = RequestIdentity(*self._openings[:2])
        secrets = {
            value: name
            for name, value in self._env.items()
            if len(value) >= _SHORTEST_SECRET and holds_secret(name, value)
        }

        def mask(text: str) -> str:
            for value in sorted(secrets, key=len, reverse=True):
                text = text.replace(value, f"${secrets[value]}")
            return identity.steady(redact_credentials(text))

        return tuple(
            SentCall(
                kind.main,
                first.raw.model,
                {} if first.raw.embeds else _without_tools(parameters(first)),
                first.tools,
                () if first.raw.embeds else (*first.messages, *_system(self._last[kind])),
                mask,
            )
            for kind, first in self._first.items()
        )


def _system(received: Received) -> list[Message]:
    return [message for message in received.messages if message.role == "system"]


def _without_tools(body: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in body.items() if key not in ("tools", "functions")}
