"""A prompt that is one text, in which lines such as `system:` may open turns."""

import re
from collections.abc import Iterable, Iterator

from context_rot.prompts.prompt import Body
from context_rot.prompts.syntax import Reader
from context_rot.prompts.template import SLOT, Skeleton, Source, trimmed
from context_rot.prompts.turns import Turn, turn

_WORDS = "system|developer|user|assistant"
_MARKER = r"[ \t]*+(?:#[ \t]*+)?({})(?:\[[^\]\n]*\])?[ \t]*+:[ \t]*+$"
_MARKERS = re.compile("^" + _MARKER.format(f"{_WORDS}|{SLOT.pattern}"), re.I | re.M)
_OPENS_WITH_MARKER = re.compile(
    r"(?:\s|\{#.*?#\}|\{%.*?%\})*+" + _MARKER.format(_WORDS), re.I | re.M | re.S
)


def read(reader: Reader, source: Source, *, roles: bool = False) -> Body:
    """Without `roles`, markers count only if the text opens with one: examples have them too."""
    template = reader.compile(source)
    roles = roles or (reader.syntax != "plain" and bool(_OPENS_WITH_MARKER.match(source.text)))
    finish = _turns if roles else trimmed
    return Body(
        lambda values: finish(template.render(values)),
        template.names,
        template.optional,
        template.notes,
    )


def _turns(pieces: Iterable[str]) -> str | list[Turn]:
    skeleton = Skeleton(pieces)
    markers = list(_markers(skeleton))
    if not markers:
        return skeleton.fill(skeleton.text.strip())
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
