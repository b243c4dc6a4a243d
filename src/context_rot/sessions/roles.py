"""The names that logs give to a message's role."""

import re
import unicodedata
from functools import lru_cache, reduce
from typing import Any

from context_rot.core.chat import Role
from context_rot.core.untyped_json import as_str, first
from context_rot.sessions.model import Json

_CALLS = "toolcall toolcalls tooluse toolrequest toolcallinvocation functioncall"
_ALIASES: dict[Role, str] = {
    "system": "system developer",
    "user": "user human customer prompter client visitor guest enduser caller contact inbound"
    " incoming userinput userquery userprompt",
    "assistant": "assistant ai model gpt chatgpt bot chatbot agent bard bing claude gemini llm"
    " machine copilot aiagent aiassistant virtualagent agentbot outbound outgoing " + _CALLS,
    "tool": "tool function observation ipython functionresponse toolresponse toolresult tooloutput"
    " functionexecutionresult toolexecutionresult toolcallresult toolreturn functionresult",
}
ROLES = {alias: role for role, aliases in _ALIASES.items() for alias in aliases.split()}
ROLES["apimessage"] = "assistant"  # Flowise
ROLE_NAMES = tuple(_ALIASES)

ROLE_KEYS = ("role", "from", "sender", "speaker", "author", "type", "messageType", "message_type")
_USER_FLAGS = ("isCreatedByUser", "is_user", "isUser")
_BOT_FLAGS = ("isBot", "is_bot", "bot")
_ENDINGS = ("chunk", "message", "response", "reply", "api")
_NOT_A_LETTER = re.compile(r"[\W_]+")


def folded(name: object) -> str:
    """A name without its letter case and separators: `Session ID` is `sessionid`."""
    return _folded(str(name)[:200])


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", name)).lower()


def known_role(value: Any) -> Role | None:
    """The role that a value such as `Human`, `AIMessageChunk` or `{"label": "user"}` names."""
    if isinstance(value, str) and value in ROLES:
        return ROLES[value]
    name = folded(_label(value))
    return ROLES.get(name) or ROLES.get(reduce(str.removesuffix, _ENDINGS, name))


def names_a_call(value: Any) -> bool:
    """Whether a role such as `tool_use` says that the message is itself a tool call."""
    return folded(_label(value)).removesuffix("message") in _CALLS.split()


def role_name(message: Json) -> str:
    """The message's role; failing that, the unknown name in its place, or nothing."""
    if (given := message.get("role")) in ROLE_NAMES:
        return str(given)
    if "role" not in message and isinstance(by_user := first(message, *_USER_FLAGS), bool):
        return "user" if by_user else "assistant"
    for key in ROLE_KEYS:
        if (value := message.get(key)) is None:
            continue
        if role := known_role(value):
            return role
        if key in ("role", "from") and (name := _label(value).strip().lower()):
            return name
    return ""


def _label(value: Any) -> str:
    label = first(value, "role", "label", "value", "type")
    if not label and isinstance(is_bot := first(value, *_BOT_FLAGS), bool):
        return "bot" if is_bot else "user"
    return as_str(label or value)
