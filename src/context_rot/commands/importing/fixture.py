"""Formats one conversation as a fixture, and names its file."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from context_rot.core.chat import digest_messages
from context_rot.core.golden import Probe
from context_rot.core.hashing import digest
from context_rot.files.yaml_writer import Commented, dump
from context_rot.sessions import Conversation, chat_json

_ID_LENGTH = 12
_LONGEST_SLUG = 40
_ID_IN_HEADER = re.compile(rf"# Imported as ([0-9a-f]{{{_ID_LENGTH}}}) ")
_ID_IN_NAME = re.compile(rf"-([0-9a-f]{{{_ID_LENGTH}}})\.ya?ml\Z")
_NO_PROBES = """\
probes:
  # With none, questions are generated. To ask your own, write them like this:
  # - ask: Which booking are we changing?
  #   expect: QX7-114
  #   evidence: my booking is    # a phrase from the message that holds the answer
"""


def conversation_id(conversation: Conversation) -> str:
    """A digest of the conversation's content, so that no log imports it a second time."""
    questions = [probe.ask for probe in conversation.probes]
    return digest(digest_messages(conversation.messages), questions)[:_ID_LENGTH]


def imported_id(name: str, start: str) -> str | None:
    """The id of the conversation in a fixture, from its header or else its file name."""
    found = _ID_IN_HEADER.match(start) or _ID_IN_NAME.search(name)
    return found[1] if found else None


def slug(text: str) -> str:
    """The text as a name that is safe for a file on any system, and in a glob."""
    plain = unicodedata.normalize("NFKD", text[:200]).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", plain.lower()).strip("-")[:_LONGEST_SLUG].rstrip("-")


def file_name(conversation: Conversation, identity: str, log_name: str) -> str:
    stem = slug(conversation.title) or slug(log_name.partition(".")[0]) or "session"
    return f"{stem}-{identity}.yml"


def header(conversation: Conversation, identity: str, log_name: str) -> str:
    """The first line of the file."""
    name = "".join(char if char.isprintable() else "?" for char in log_name)
    return f"# Imported as {identity} from {name}, line {conversation.line or 1}. Yours to edit.\n"


def body(conversation: Conversation) -> str:
    """The file after its header. Probes come first, since a transcript may be very long."""
    messages = [chat_json(message) for message in conversation.messages]
    if conversation.probes:
        for index, message in enumerate(messages):
            message["role"] = Commented(message["role"], str(index))
    probes = [_probe_json(probe) for probe in conversation.probes]
    tools = [{"type": "function", "function": vars(tool)} for tool in conversation.tools]
    return "".join(
        (
            dump({"title": conversation.title}) if conversation.title else "",
            dump({"probes": probes}) if probes else _NO_PROBES,
            dump({"messages": messages}),
            dump({"tools": tools}) if tools else "",
        )
    )


def with_probes(text: str, probes: Sequence[Mapping[str, Any]]) -> str:
    """The text of a fixture that was written with no probes, now with these."""
    return text.replace(_NO_PROBES, dump({"probes": probes}), 1)


def _probe_json(probe: Probe) -> dict[str, Any]:
    """The probe as a fixture writes it, with the fields that a log can supply."""
    expect: Any = {k: v for k, v in asdict(probe.expect).items() if v} if probe.expect else {}
    if expect.keys() == {"any"} and len(expect["any"]) == 1:
        expect = expect["any"][0]
    written = {"id": probe.id, "ask": probe.ask, "expect": expect, "evidence": probe.evidence}
    return {key: value for key, value in written.items() if value}
