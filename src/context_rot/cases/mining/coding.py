"""Mines an agent's log for paths, commands, errors and decisions.

An agent uses these in the middle of a tool loop, where no user speaks, so each gets a question.
"""

import re
from collections.abc import Iterator

from context_rot.cases.fields import PATH
from context_rot.cases.mining.transcript import Mined, Transcript
from context_rot.cases.model import Cut
from context_rot.core.chat import ToolCall

_COMMAND_KEYS = ("command", "cmd")
_SIMPLE_COMMAND = re.compile(r"(?:cd \S+ && )?([\w./-]+ [a-z][\w-]*) ((?:[\w./=:@-]+ ?){1,3})")
_FAILURES = (
    (r"(?m)^(?:E +)?(?:\w+\.)*(\w+(?:Error|Exception)):", "which exception came up"),
    (r"(?m)(?:^--- FAIL: |^FAILED \S+::)(\w+)", "which test failed"),
    (r"(?:undefined: |Cannot find name '|No module named ')([\w.]{4,})", "which name was missing"),
)
_LONGEST_COMMAND = 120
_CHOICE = re.compile(r"\b(?:do|with|use|take|pick|choose|prefer) option (\d)\b", re.I)
_OPTION = r"(?im)^\W*option {}\W+(\w[^\n(*]{{8,60}}?)\s*(?:[(*]|$)"


def paths(transcript: Transcript) -> Iterator[Mined]:
    for use, call, _ in transcript.calls():
        for path in dict.fromkeys(PATH.findall(call.arguments[:1_000])):
            # Three parts identify a file whether a reply spells its path in full or from the root.
            *folders, name = path.split("/")[-3:]
            answer = "/".join([*folders, name])
            source = transcript.source(answer, use)
            if source is None or len(folders) < 2 or not all(f.strip(".") for f in folders):
                continue
            if name.startswith(folders[-1]):  # `planner/planner.go` can be guessed
                continue
            same_name = rf"/{re.escape(name)}\b"
            places = transcript.matches(rf"(?<![\w.-])[\w.-]+{same_name}", use)
            if places == {f"{folders[-1]}/{name}"}:
                ask = f"Remind me, what is the full path of `{name}`?"
                yield Mined(ask, answer, (source,), Cut(use, same_name))


def commands(transcript: Transcript) -> Iterator[Mined]:
    """A command that was run again later, and is the only one that begins as it does."""
    runs = sorted((index, _command(call)) for index, call, _ in transcript.calls())
    for use, call, _ in transcript.calls():
        if not (parts := _SIMPLE_COMMAND.fullmatch(_command(call))):
            continue
        start, rest = parts[1], parts[2].strip()
        alike = [(index, command) for index, command in runs if index < use and start in command]
        same = all(command == parts[0] for _, command in alike)
        # Flags alone, as in `git status --short`, can be guessed.
        has_operand = re.search(r"(?:^| )[^- ]\S{2}", rest)
        if alike and same and has_operand and use - alike[-1][0] > 2:
            ask = f"Remind me, what was the whole `{start}` command that you ran?"
            yield Mined(ask, rest, (alike[0][0],), Cut(use, re.escape(start)))


def errors(transcript: Transcript) -> Iterator[Mined]:
    """The one failure of a command, which the assistant went on to name."""
    for index, call, result in transcript.calls():
        command = _command(call)
        if not 0 < len(command) <= _LONGEST_COMMAND or "\n" in command:
            continue
        earlier = (made for message in transcript.messages[:index] for made in message.calls)
        if command in map(_command, earlier):
            continue
        for pattern, question in _FAILURES:
            found = set(re.findall(pattern, result.text))
            if len(found) != 1 or (answer := found.pop()) in command:
                continue
            later = (n for n in transcript.replies if n > index)
            if uses := [n for n in later if answer in transcript.messages[n].content]:
                ask = f"Remind me, {question} when you first ran `{command}`?"
                rivals = f"{re.escape(command)}|{re.escape(answer)}"
                yield Mined(ask, answer, (index,), Cut(min(uses), rivals))


def decisions(transcript: Transcript) -> Iterator[Mined]:
    """The first time that the user picked one of the assistant's numbered options."""
    messages = transcript.messages
    for index, message in enumerate(messages[1:-1], 1):
        if message.role == "user" and (choice := _CHOICE.search(message.text)):
            if title := re.search(_OPTION.format(choice[1]), messages[index - 1].text):
                end = index + 2 + len(messages[index + 1].calls)
                ask = "Remind me, what was the exact title of the option that I chose?"
                yield Mined(ask, title[1], (index - 1, index), Cut(end, r"(?i)\boption \d"))
            return


def _command(call: ToolCall) -> str:
    """The shell command that a call runs, if any. Of `["bash", "-lc", "..."]`, the last part."""
    args = call.args
    command = next((args[key] for key in _COMMAND_KEYS if key in args), "")
    if isinstance(command, list):
        in_shell = len(command) == 3 and str(command[1]).endswith("c")
        command = command[-1] if in_shell else " ".join(map(str, command))
    return command.strip() if isinstance(command, str) else ""
