"""Reads chat logs into conversations that any provider will replay.

    bytes -> records -> transcripts -> conversations
             records.py formats/       repair.py
             tables.py

Formats differ in how they wrap messages. The messages inside share one reader, `messages.py`,
because a trace or a proxy's log may hold any vendor's. Whole logs are read by `reader.py`, which
is not imported here, since it loads every format.
"""

from context_rot.sessions.inline import chat_json, read_chat_messages
from context_rot.sessions.model import Conversation, Log
from context_rot.sessions.redaction import redact_conversation
from context_rot.sessions.tools import read_tools_at

__all__ = [
    "Conversation",
    "Log",
    "chat_json",
    "read_chat_messages",
    "read_tools_at",
    "redact_conversation",
]
