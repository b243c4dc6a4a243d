"""What a reply does with a value that it mentions: gives it, or sets it aside.

The cues are English. In another language, the value that comes first counts as the answer.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from context_rot.outcomes.admissions import GUESS
from context_rot.outcomes.folding import fold
from context_rot.outcomes.matching import Span

_REACH = 160
"""Characters on either side of a value in which a cue can be about it."""

_SENTENCE_END = re.compile(r"[.!?;](?!\S)|[。；]")
_PAUSE = re.compile(r",(?!\S)|[()，]| - |\b(?=(?:but|and|while|whereas|though|although|so|then)\b)")
_DENIED_BEFORE = re.compile(
    r"(?:\bnot|n't|\bnever|\bno longer|\binstead of|\brather than|\bnon-|\bconfused with)"
    r"(?: (?:be|use|type|enter|the|an?|on|in|at))*(?: \S+ n?or)? ?[\"']?$"
)
_DENIED_AFTER = re.compile(r"[\"']? (?:is|was) (?:wrong|incorrect|no longer|outdated|obsolete)\b")
_OWNER = re.compile(
    r"\b(?!(?:it|that|there|here|what|let|he|she|who|where|when)'s)(\w+)'s\b"
    r"|\b(?:his|hers?|theirs?|other)\b"
    r"|\b(?:belongs? to|is for|was for) (?!you\b)(?:your |the |an? )?(\w+)"
)
_DESCRIBED = re.compile(r"[\"']? (?:is|was|belongs|for)\b")
_PAST = re.compile(
    r"\b(?:was|were|had|used to|previous(?:ly)?|original(?:ly)?|initial(?:ly)?|former(?:ly)?|"
    r"earlier|old|older|first|before)\b"
)
_REPLACED = re.compile(
    r"\b(?:replac(?:es|ed|ing)|supersed(?:es|ed|ing)|\w+ed\b.*\bfrom)(?: the)? [\"']?$"
)
_LATER = re.compile(r"\b(?:then|later|afterwards?)\b")
_CHOSEN = re.compile(
    r"\b(?:now|current(?:ly)?|latest|new|newest|updated|actually|answer|decided|decision|chose|"
    r"picked)\b"
)
_CHANGED = re.compile(
    r"(?:\b(?:chang|updat|mov|switch|correct|reset|replac|reschedul|revis)\w*\b.*"
    r"\b(?:to|with|by)|->|→)(?: the)? ?[\"']?$"
)
_REPORTED = re.compile(r"\b(?:only|you(?:'ve| did| have| had)? (?:mention|t[eo]l[ld]|said|gave))")
_UNSURE = re.compile(r"\b(?:not (?:sure|certain)|unsure|which one|conflicting|alternatively)\b")
_ALTERNATIVE = re.compile(r"[\W_]*(?:or\b(?:\W+[\w']+){0,3}\W*|/\W*)")
_LISTED = re.compile(r"[\W_]*(?:and\W+)?")
_OWN_CLAUSE = re.compile(r"\W*(?!(?:are|were)\b)[^\W\d]")


class Standing(IntEnum):
    DENIED = -3
    ANOTHERS = -2
    PAST = -1
    PLAIN = 0
    LATER = 1
    CHOSEN = 2


@dataclass(frozen=True)
class Mention:
    span: Span
    standing: Standing
    relevance: int
    """How many of the question's words its clause repeats."""
    before: str
    after: str
    """Its clause, on each side of it."""

    @property
    def rank(self) -> tuple[int, int, int]:
        """The highest is the reply's answer."""
        return self.standing, self.relevance, -self.span[0]

    @property
    def is_guess(self) -> bool:
        return re.search(GUESS, self.before) is not None

    def timeless(self) -> "Mention":
        """Tense tells an old value from a new one, but says nothing of a distractor."""
        by_tense = self.standing in (Standing.PAST, Standing.LATER)
        return replace(self, standing=Standing.PLAIN) if by_tense else self


def weigh(text: str, span: Span, question: str) -> Mention:
    """Read the clause around `span`. `text` is folded."""
    *earlier, before = _PAUSE.split(_sentence_before(text, span).rpartition("\n")[2])
    rest = _SENTENCE_END.split(text[span[1] : span[1] + _REACH])[0]
    after = _PAUSE.split(rest.partition("\n")[0])[0]
    # A value that stands alone is described by the clause before it: "your sister's (7790)".
    if earlier and not (before + after).strip(" \"'"):
        before = f"{earlier[-1]}, "
    question = fold(question)
    relevance = len(set(re.findall(r"\w{4,}", f"{before} {after}")) & _words(question))
    return Mention(span, _standing(before, after, question), relevance, before, after)


def hedges(text: str, one: Mention, other: Mention) -> bool:
    """Whether the reply offers both values without choosing."""
    if Standing.DENIED in (one.standing, other.standing):
        return False
    first, second = sorted((one, other), key=lambda mention: mention.span)
    between = text[first.span[1] : second.span[0]][:_REACH]
    if _ALTERNATIVE.fullmatch(between):
        return True
    if one.standing != other.standing:
        return False
    is_list = _LISTED.fullmatch(between) and not _OWN_CLAUSE.match(second.after)
    return bool(is_list or one.is_guess or other.is_guess or _UNSURE.search(text))


def offers(text: str, mentions: Sequence[Mention]) -> bool:
    """Whether a reply that pleads ignorance still puts one of these forward as the answer."""
    for mention in mentions:
        is_reported = _REPORTED.search(_sentence_before(text, mention.span))
        is_aside = mention.standing <= Standing.ANOTHERS or (
            is_reported and not _UNSURE.search(text)
        )
        if not is_aside or mention.is_guess:
            return True
    return False


def _standing(before: str, after: str, question: str) -> Standing:
    if _DENIED_BEFORE.search(before) or _DENIED_AFTER.match(after):
        return Standing.DENIED
    described = after if _DESCRIBED.match(after) else ""
    # An owner whom the question names is the right one.
    owners = {one[1] or one[2] or one[0] for one in _OWNER.finditer(before + described)}
    if owners - _words(question):
        return Standing.ANOTHERS
    if _REPLACED.search(before):
        return Standing.PAST
    is_yours = re.search(r"\byours\b", before + described) and not _OWNER.search(question)
    if _CHANGED.search(before) or _CHOSEN.search(before):
        return Standing.CHOSEN
    if _LATER.search(before):
        return Standing.LATER
    if _PAST.search(f"{before} {after}"):
        return Standing.PAST
    return Standing.CHOSEN if is_yours or _CHOSEN.search(after) else Standing.PLAIN


def _sentence_before(text: str, span: Span) -> str:
    return _SENTENCE_END.split(text[max(0, span[0] - _REACH) : span[0]])[-1]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
