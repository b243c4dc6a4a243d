"""Redacting a whole conversation, so that its probes' answers still match its messages."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

from context_rot.core.redact import Redactor
from context_rot.logs.model import Conversation

# These tie the parts together, and hold nothing that a person typed.
_KEPT = frozenset({"id", "call_id", "role", "kind", "part"})


def redact_conversation(conversation: Conversation, redactor: Redactor) -> Conversation:
    # A password is known for one only where it is assigned, but must go wherever it is repeated.
    scout = Redactor()
    redacted: Conversation = _redacted(conversation, scout)
    if scout.assigned:
        with redactor.also(scout.assigned):
            redacted = _redacted(conversation, redactor)
    else:
        redactor.counts.update(scout.counts)
    return redacted


def _redacted(value: Any, redactor: Redactor) -> Any:
    if not value:
        return value
    if isinstance(value, str):
        return redactor.text(value)
    if isinstance(value, tuple | list):
        return type(value)(_redacted(member, redactor) for member in value)
    if isinstance(value, dict):
        return {redactor.text(k): _entry(k, member, redactor) for k, member in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in fields(value) if field.name not in _KEPT]
        return replace(value, **{name: _redacted(getattr(value, name), redactor) for name in names})
    return value


def _entry(key: str, value: Any, redactor: Redactor) -> Any:
    return redactor.entry(key, value) if isinstance(value, str) else _redacted(value, redactor)
