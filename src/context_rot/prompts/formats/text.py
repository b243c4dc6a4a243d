"""A prompt that is one text, in which lines such as `system:` may open turns."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from context_rot.prompts.prompt import Body
from context_rot.prompts.syntax import Reader
from context_rot.prompts.template import SLOT, Skeleton, Source
from context_rot.prompts.turns import Turn, turn

_WORDS = "system|developer|user|assistant"
_MARKERS = re.compile(
    rf"^[ \t]*+(?:#[ \t]*+)?({_WORDS}|{SLOT.pattern})(?:\[[^\]\n]*\])?[ \t]*+:[ \t]*+$",
    re.I | re.M,
)


def read(reader: Reader, source: Source, *, roles: bool = False) -> Body:
    """Without `roles`, markers count only if the text opens with one: examples have them too."""
    template = reader.compile(source)

    def render(values: Mapping[str, Any]) -> str | list[Turn]:
        skeleton = Skeleton(template.render(values))
        markers = list(_markers(skeleton)) if roles or reader.syntax != "plain" else []
        if markers and (roles or not skeleton.text[: markers[0][1].start()].strip()):
            return _turns(skeleton, markers)
        return skeleton.fill(skeleton.text.strip())

    empty = () if source.text.strip() else (f"{source.path}: the prompt is empty.",)
    return Body(render, template.names, template.optional, template.notes + empty)


def _turns(skeleton: Skeleton, markers: list[tuple[str, re.Match[str]]]) -> list[Turn]:
    roles = ["system", *(role for role, _ in markers)]
    starts = [0, *(marker.end() for _, marker in markers)]
    ends = [*(marker.start() for _, marker in markers), len(skeleton.text)]
    return [
        turn(role, skeleton.fill(skeleton.text[start:end].strip()))
        for role, start, end in zip(roles, starts, ends, strict=True)
    ]


def _markers(skeleton: Skeleton) -> Iterator[tuple[str, re.Match[str]]]:
    """A slot before the colon opens a turn if it holds a role, as `{{ item.role }}:` does."""
    for marker in _MARKERS.finditer(skeleton.text):
        role = skeleton.fill(marker[1])
        if role.lower() in (*_WORDS.split("|"), "tool"):
            yield role, marker
