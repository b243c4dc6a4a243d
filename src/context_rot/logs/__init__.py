"""Logs as teams keep them, read into conversations that any provider will replay.

    bytes -> records -> drafts -> conversations
             records.py formats/  repair.py

Formats differ in how they wrap messages. The messages inside share one reader, `messages.py`,
because a trace or a proxy's log may hold any vendor's.
"""

from context_rot.logs.formats import FORMATS
from context_rot.logs.inline import chat_json, read_chat_messages
from context_rot.logs.model import Conversation, Log
from context_rot.logs.reader import NotALogError, log_format, read_log
from context_rot.logs.redaction import redact_conversation
from context_rot.logs.tools import read_tools

__all__ = [
    "FORMATS",
    "Conversation",
    "Log",
    "NotALogError",
    "chat_json",
    "log_format",
    "read_chat_messages",
    "read_log",
    "read_tools",
    "redact_conversation",
]
