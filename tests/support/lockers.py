"""A golden set of locker codes, and the parts of a scripted model that answers it."""

import re
import zlib

from tests.support.project import synthetic_log
from tests.support.server import Answer

SESSIONS, PROBES = 10, 5
FOCUSED_MESSAGES = 12


class Asked:
    """A request as the scripted model sees it."""

    def __init__(self, call):
        messages = call.json["messages"]
        self.head = "Revised." in str(messages[0]["content"])
        asked = re.search(r"locker (\d+)-(\d+)", str(messages[-1]["content"]))
        self.session, self.probe = map(int, asked.groups())
        self.focused = len(messages) < FOCUSED_MESSAGES
        self.chance = zlib.crc32(call.body) % 1000 / 1000
        self.right = f"Der Code für das Schließfach ist {code(self.session, self.probe)}, bitte."


def code(session, probe):
    return str(731_000 + 37 * session + 1009 * probe)


def reply(text, *, stop="stop", tokens=12, **message):
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": stop}
    usage = {"prompt_tokens": 2000, "completion_tokens": tokens}
    return Answer({"choices": [choice], "usage": usage})


def write_lockers(project, more=lambda session, probe: {}):
    """Make ten sessions of five planted probes the golden set. `more` adds to a probe."""
    for session in range(SESSIONS):
        probes = [
            {
                "id": f"locker-{number}",
                "plant": f"The code of locker {session}-{number} is {code(session, number)}.",
                "ask": f"What is the code of locker {session}-{number}?",
                "expect": code(session, number),
                **more(session, number),
            }
            for number in range(PROBES)
        ]
        project.write(f"golden/{session}.yml", {**synthetic_log(session), "probes": probes})
    project.suite["sessions"] = "golden/*.yml"
