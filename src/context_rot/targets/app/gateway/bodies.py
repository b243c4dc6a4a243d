"""Parses request bodies, without parsing again the history that each one repeats."""

import json
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple

from context_rot.targets.app.gateway.wire import Json

_HISTORY_KEYS = ("messages", "input", "contents")
_MOST_REMEMBERED = 24
_MOST_BYTES = 32_000_000


class _Opening(NamedTuple):
    """A body up to the end of its last message."""

    data: bytes
    parsed: Json
    key: str
    """The one that lists the messages."""


class BodyParser:
    """Gives what `json.loads` would. The messages in its results are shared, so change none."""

    def __init__(self) -> None:
        self._recent: deque[_Opening] = deque(maxlen=_MOST_REMEMBERED)

    def parse(self, data: bytes) -> Any:
        body = self._continued(data) or json.loads(data)
        if isinstance(body, dict) and (opening := _opening(data, body)):
            self._recent.appendleft(opening)
            while sum(len(known.data) for known in self._recent) > _MOST_BYTES:
                self._recent.pop()
        return body

    def _continued(self, data: bytes) -> Json | None:
        for index, (start, parsed, key) in enumerate(self._recent):
            if data.startswith(start) and (rest := _rest(data, len(start))):
                del self._recent[index]  # its conversation has moved on
                messages, later = rest
                return {**parsed, key: parsed[key] + messages, **later}
        return None


def _opening(data: bytes, body: Json) -> _Opening | None:
    key = next((key for key in _HISTORY_KEYS if isinstance(body.get(key), list)), None)
    if key is None:
        return None
    keys = list(body)
    earlier, later = keys[: keys.index(key) + 1], keys[keys.index(key) + 1 :]
    # A guess at where the last message ends, which holds if just the later keys follow.
    next_key = data.rfind(json.dumps(later[0]).encode()) if later else len(data)
    end = data.rfind(b"}", 0, data.rfind(b"]", 0, next_key)) + 1
    rest = _rest(data, end)
    if not rest or rest[0] or list(rest[1]) != later:
        return None
    return _Opening(data[:end], {name: body[name] for name in earlier}, key)


def _rest(data: bytes, start: int) -> tuple[list[Any], Json] | None:
    """The messages and the keys after `start`, if that is the end of a message."""
    with suppress(ValueError):
        later = json.loads(b'{"\\u0000":[{}' + data[start:])  # no request has such a key
        return later.pop("\0")[1:], later
    return None
