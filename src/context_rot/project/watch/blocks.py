"""Cuts a file into its top-level definitions, roughly, and far faster than parsing it."""

import posixpath
import re
from typing import Literal, NamedTuple

from context_rot.project.watch import signs
from context_rot.project.watch.source import Source

_OPENS = r"[:=(<{]|extends\b| string$| embed\.FS"
_TOP_LEVEL = re.compile(rf"^(?:(?:\w+ +){{0,4}}|\t(?=\w+ *=))(\w+) *({_OPENS})", re.M)
_EXPORTS_DEFAULT = re.compile(r"export default|module\.exports =")


class Block(NamedTuple):
    kind: Literal["value", "class", "function"]
    """A function or a class that builds a prompt or a history counts as a value."""
    text: str


def blocks_of(source: Source, wanted: frozenset[str]) -> dict[str, Block]:
    """The definitions at a file's top level that may hold a part of a request, by name.

    A default export, which any importer may be using, has the empty name.
    """
    text, found = source.text, dict[str, Block]()
    starts = list(_TOP_LEVEL.finditer(text))
    ends = [*(start.start() for start in starts[1:]), len(text)]
    in_prompts = signs.PROMPT_NAME.search(source.path)
    for start, end in zip(starts, ends, strict=False):
        name = start[1]
        body = text[start.end() : end] + (found[name].text if name in found else "")
        if in_prompts or signs.PROMPT_NAME.search(name) or signs.HISTORY_NAME.search(name):
            found[name] = Block("value", body)
        elif "class " in start[0]:
            found[name] = Block("class", body)
        elif start[2] != "(":
            found[name] = Block("value", body)
        elif signs.may_instruct(body) or signs.CUT.search(body) or signs.folded(name) in wanted:
            found[name] = Block("function", body)
    if _EXPORTS_DEFAULT.search(text) and (in_prompts or signs.may_instruct(text)):
        found[""] = Block("value" if in_prompts else "function", text)
    if not source.path.endswith(signs.SCRIPTS):  # a class is named after its file
        stem = posixpath.splitext(posixpath.basename(source.path))[0]
        found[stem] = Block("value" if in_prompts else "class", text)
    return found
