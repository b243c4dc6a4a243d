"""Removes the reasoning that some models write into the text of a reply."""

import re

_TAGS = "think|thinking|thought|reasoning|reflection|scratchpad|analysis|seed:think"
_OPEN = rf"<(?:{_TAGS})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
_CLOSE = rf"</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
# Code is matched too, so that a reply which only shows a tag keeps it.
_MARK = re.compile(rf"```.*?```|`[^`\n]+`|(?P<open>{_OPEN})|(?P<close>{_CLOSE})", re.I | re.S)
_CLOSING = re.compile(rf"(?:{_CLOSE})\s*", re.I)


def without_reasoning(text: str) -> str:
    """The answer alone: a fact that appears only in the reasoning was not answered.

    A chat template may open the block in the prompt, so a closing tag alone ends reasoning too.
    A block that starts a line and is never closed was cut off, and is all reasoning.
    """
    kept: list[str] = []
    start = position = 0
    while mark := _MARK.search(text, position):
        position = mark.end()
        if mark["open"]:
            closing = _CLOSING.search(text, position)
            before = text[start : mark.start()]
            if not closing and before.rpartition("\n")[2].strip():
                break
            kept.append(before)
            start = position = closing.end() if closing else len(text)
        elif mark["close"]:
            kept.clear()
            start = position
    return "".join([*kept, text[start:]]).lstrip() if start else text
