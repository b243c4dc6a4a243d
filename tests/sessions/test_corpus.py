"""Real logs against the counts that the corpus's SOURCES.md gives for them."""

import json

from context_rot.core.redact import Redactor
from context_rot.sessions import chat_json, read_chat_messages
from context_rot.sessions import redact_conversation as redacted
from context_rot.sessions.reader import log_format, read_log
from tests.sessions.synthetic import assert_replayable

# Conversations and tool calls, where they differ on purpose.
DIFFERENCES = {
    # SOURCES.md counts each haystack session. A question's two sessions are one conversation here.
    "sessions/longmemeval/longmemeval_sample.json": (2, 0),
}


def published(corpus):
    rows = (line.split("|") for line in (corpus / "SOURCES.md").read_text().splitlines())
    logs = (row for row in rows if len(row) > 9 and "`sessions/" in row[1])
    return {row[1].strip(" `"): (int(row[5]), int(row[8])) for row in logs}


def test_every_log_has_the_published_conversations_and_calls(corpus):
    expected, found = published(corpus) | DIFFERENCES, {}
    for path in filter(lambda path: path.is_file(), (corpus / "sessions").rglob("*")):
        name, data = path.relative_to(corpus).as_posix(), path.read_bytes()
        log = read_log(name, data)
        assert (log_format(name, data), log.warnings) == (log.format, ()), name
        calls = sum(len(m.calls) for c in log.conversations for m in c.messages)
        found[name] = (len(log.conversations), calls)
        for conversation in log.conversations:
            assert_replayable(conversation)
            written = json.loads(json.dumps([chat_json(m) for m in conversation.messages]))
            assert read_chat_messages(written, None)[0].messages == conversation.messages
            once = redacted(conversation, Redactor())
            assert redacted(once, Redactor()) == once
    assert found == expected


def test_no_prompt_or_table_is_taken_for_a_log(corpus):
    paths = [p for folder in ("prompts", "tables") for p in (corpus / folder).rglob("*.*")]
    assert paths
    assert [p.name for p in paths if log_format(p.name, p.read_bytes())] == []
