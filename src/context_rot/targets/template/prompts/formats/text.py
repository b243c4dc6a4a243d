"""A prompt that is one text, in which role markers such as `system:` may open turns."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from context_rot.targets.template.prompts.prompt import ParsedPrompt
from context_rot.targets.template.prompts.syntax import Compiler
from context_rot.targets.template.prompts.template import MASK, MaskedText, RoleMarker, Source
from context_rot.targets.template.prompts.turns import Turn, turn

_WORDS = "system|developer|user|assistant"
_MARKERS = re.compile(
    rf"^[ \t]*+(?:#[ \t]*+)?({_WORDS}|{MASK.pattern})(?:\[[^\]\n]*\])?[ \t]*+:[ \t]*+$",
    re.I | re.M,
)
_TAG = re.compile(rf"""<message\s+role=["']?(\w+|{MASK.pattern})["']?\s*>""", re.I)
_Marker = tuple[str, re.Match[str]]


def read(compiler: Compiler, source: Source, *, roles: bool = False) -> ParsedPrompt:
    """Read a text. Without `roles`, markers count only if it opens with one, unlike examples."""
    template = compiler.compile(source)

    def render(values: Mapping[str, Any]) -> str | list[Turn]:
        masked = MaskedText(template.render(values))
        if markers := list(_helper_markers(masked)):
            # In Dotprompt, text above the first role is the user's.
            return _turns(masked, markers, "user" if source.path.endswith(".prompt") else "system")
        for pattern in (_MARKERS, _TAG) if roles or compiler.syntax != "plain" else ():
            markers = list(_markers(masked, pattern))
            if markers and (roles or not masked.text[: markers[0][1].start()].strip()):
                return _turns(masked, markers, "system", "</message>" * (pattern is _TAG))
        return masked.fill(masked.text.strip())

    empty = () if source.text.strip() else (f"{source.path}: the prompt is empty.",)
    notes = template.notes + empty
    return ParsedPrompt(render, template.names, template.optional, notes, paths=template.paths)


def _turns(masked: MaskedText, markers: list[_Marker], first: str, closing: str = "") -> list[Turn]:
    roles = [first, *(role for role, _ in markers)]
    starts = [0, *(marker.end() for _, marker in markers)]
    ends = [*(marker.start() for _, marker in markers), len(masked.text)]
    return [
        turn(role, masked.fill(masked.text[start:end].replace(closing, "").strip()))
        for role, start, end in zip(roles, starts, ends, strict=True)
    ]


def _helper_markers(masked: MaskedText) -> Iterator[_Marker]:
    for mask in MASK.finditer(masked.text):
        if isinstance(segment := masked.fill(mask[0]), RoleMarker):
            yield segment.role, mask


def _markers(masked: MaskedText, pattern: re.Pattern[str]) -> Iterator[_Marker]:
    """The role markers, including inserted ones such as `{{ item.role }}:`."""
    for marker in pattern.finditer(masked.text):
        role = masked.fill(marker[1])
        if role.lower() in (*_WORDS.split("|"), "tool"):
            yield role, marker
