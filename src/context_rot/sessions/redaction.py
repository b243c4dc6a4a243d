"""Redacting a whole conversation, so that its probes' answers still match its messages."""

import re
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from context_rot.core.lookalikes import digits_of, with_digits
from context_rot.core.redact import Redactor
from context_rot.sessions.model import Conversation

if TYPE_CHECKING:
    from context_rot.core.mentions import Mentions

T = TypeVar("T")

# These tie the parts together, and hold nothing that a person typed.
_KEPT = frozenset({"id", "call_id", "role", "kind", "part"})
_NUMBER = re.compile(r"[+(]?\d[\d ().-]{2,}\d")


def redact_conversation(conversation: Conversation, redactor: Redactor) -> Conversation:
    # A password is known for one only where it is assigned, but must go wherever it is repeated.
    scout, people = Redactor(), _people(conversation)
    with scout.also((), people):
        redacted: Conversation = _mapped(conversation, scout.entry)
    if scout.assigned:
        with redactor.also(scout.assigned, people):
            redacted = _mapped(conversation, redactor.entry)
    else:
        redactor.counts.update(scout.counts)
        redactor.replaced |= scout.replaced
    if people and redacted.probes:
        text = _text(redacted)
        probes = _mapped(redacted.probes, lambda _, value: people.follow(value, text))
        return replace(redacted, probes=probes)
    return redacted


def _people(conversation: Conversation) -> "Mentions | None":
    # Imported here, since their patterns take long to compile and most runs read no log.
    from context_rot.core.mentions import Mentions
    from context_rot.core.people import find_details
    from context_rot.core.prose_names import find_names

    text = "\n".join([conversation.system, conversation.title, _text(conversation)])
    details, names = set(find_details(text)), set(find_names(text))
    return Mentions(details, names, text) if details or names else None


def _text(conversation: Conversation) -> str:
    return "\n".join(message.content for message in conversation.messages)


def follow_redaction(written: T, raw: Conversation) -> T:
    """What a fixture says about `raw`, changed as `raw` is by redaction and in no other way."""
    redactor, people = Redactor(), _people(raw)
    text = _text(redact_conversation(raw, redactor)).casefold()
    followed = _follow_values(
        written,
        text,
        {old: new for old, new in redactor.replaced.items() if not (people and people.knows(old))},
    )
    return _mapped(followed, lambda _, value: people.follow(value, text)) if people else followed


def _follow_values(written: T, text: str, replaced: Mapping[str, str]) -> T:
    swaps = {
        spell(old).casefold(): spell(new)
        for old, new in replaced.items()
        for spell in (str, re.escape, lambda value: value.replace(".", r"\."))
    }
    if not swaps:
        return written
    longest_first = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![A-Za-z0-9])(?:{longest_first})(?![A-Za-z0-9])", re.I)

    def follow(name: str, value: str) -> str:
        changed = pattern.sub(lambda match: swaps.get(match[0].casefold(), match[0]), value)
        if changed == value and value.casefold() not in text:
            return _same_part(value, replaced)
        return changed

    return _mapped(written, follow)  # type: ignore[no-any-return]


def _same_part(value: str, replaced: Mapping[str, str]) -> str:
    """An answer may be a part of a replaced value, or a number laid out in another way."""
    for old, new in replaced.items():
        if _NUMBER.fullmatch(value) and _NUMBER.fullmatch(old):
            digits, whole = digits_of(value), digits_of(old)
            if digits.endswith(whole) or whole.endswith(digits):
                shared = min(len(digits), len(whole))
                return with_digits(value, digits[:-shared] + digits_of(new)[-shared:])
        elif len(value) >= 4 and len(old) == len(new) and (at := old.find(value)) >= 0:
            return new[at : at + len(value)]
    return value


def _mapped(value: Any, change: Callable[[str, str], str], name: str = "") -> Any:
    """`value` with `change(its key, text)` applied to each text. What does not change is shared."""
    if not value:
        return value
    if isinstance(value, str):
        return change(name, value)
    if isinstance(value, tuple | list):
        return type(value)([_mapped(member, change, name) for member in value])
    if isinstance(value, dict):
        return {_mapped(k, change): _mapped(member, change, k) for k, member in value.items()}
    if isinstance(value, int) and name and value >= 10**4:  # a phone, a card or a postcode
        changed = change(name, str(value))
        return int(changed) if changed.isdigit() else changed
    kind: type = type(value)
    old = {key: member for key in _redacted_fields(kind) if (member := getattr(value, key))}
    new = {key: _mapped(member, change) for key, member in old.items()}
    return value if new == old else replace(value, **new)


@cache
def _redacted_fields(kind: type) -> list[str]:
    return [f.name for f in fields(kind) if f.name not in _KEPT] if is_dataclass(kind) else []
