"""Reads the list of messages in a request, which repeats nearly all of the one before."""

import hashlib
import marshal
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from context_rot.core.chat import Api, Message, RawRequest
from context_rot.core.hashing import digest
from context_rot.core.prefixes import PrefixFold
from context_rot.core.untyped_json import storable
from context_rot.sessions.blocks import join_text, read_parts
from context_rot.sessions.messages import read_message
from context_rot.targets.app.gateway.wire import HttpError, Json

_CACHED_BYTES = 16_000_000


class Item(NamedTuple):
    """An element of the list."""

    raw: Any
    messages: tuple[Message, ...]
    digest: bytes


class _Joined(NamedTuple):
    messages: tuple[Message, ...] = ()
    digest: bytes = b""


class ItemReader:
    """Reads each distinct item once."""

    def __init__(self) -> None:
        self._items: dict[bytes, Item] = {}
        self._bytes = 0
        self._lists = PrefixFold[Any, list[Item]](
            [], lambda items, more: [*items, *map(self.item, more)]
        )
        self._joined = PrefixFold(_Joined(), _join)

    def read(self, raws: Any, key: str) -> list[Item]:
        if not isinstance(raws, list):
            raise HttpError(400, f"`{key}` must be a list.")
        items = self._lists(raws)
        raws[:] = map(itemgetter(0), items)  # equal values, so that one copy of each is kept
        return items

    def item(self, raw: Any) -> Item:
        # Version 2 has no back-references, so equal values give equal bytes.
        packed = marshal.dumps(raw, 2)
        if (item := self._items.get(packed)) is None:
            if self._bytes > _CACHED_BYTES:
                self._items, self._bytes = {}, 0
            self._bytes += len(packed)
            messages = tuple(
                Message(turn.role, storable(turn.text), turn.calls, turn.call_id or turn.name)
                for turn in read_message(raw)
            )
            item = self._items[packed] = Item(raw, messages, hashlib.sha256(packed).digest())
        return item

    def raw_request(
        self, api: Api, model: str, body: Json, key: str, items: Sequence[Item]
    ) -> RawRequest:
        """`items` are what `body` lists under `key`."""
        rest = {name: value for name, value in body.items() if name != key}
        return RawRequest(api, model, body, digest(rest, self._joined(items).digest.hex()))

    def messages(self, items: Sequence[Item], system: Any = None) -> tuple[Message, ...]:
        """The items' messages, after a system prompt that the API takes apart from them."""
        text = join_text(read_parts(system))
        first = self.item({"role": "system", "content": text}).messages if text else ()
        return first + self._joined(items).messages


def _join(joined: _Joined, items: Sequence[Item]) -> _Joined:
    chained = joined.digest
    for item in items:
        chained = hashlib.sha256(chained + item.digest).digest()
    return _Joined((*joined.messages, *(m for item in items for m in item.messages)), chained)
