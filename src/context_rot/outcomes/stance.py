"""What a reply does with a value that it mentions, and what it says when it gives none.

The cues are English. In another language, the value that comes first counts as the answer.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from context_rot.outcomes.folding import fold
from context_rot.outcomes.matching import Span

_REACH = 160
"""Characters on either side of a value in which a cue can be about it."""

_BREAK = re.compile(
    r"[.!?;,](?!\S)|[\n()。，；]| - |\b(?=(?:but|and|while|whereas|though|although|so|then)\b)"
)
_SENTENCE_END = re.compile(r"[.!?;](?!\S)|[\n。；]")
_DENIED_BEFORE = re.compile(
    r"(?:\bnot|n't|\bnever|\bno longer|\binstead of|\brather than|\bnon-|\bconfused with)"
    r"(?: (?:be|use|type|enter|the|an?|on|in|at))* ?[\"']?$"
)
_DENIED_AFTER = re.compile(r"[\"']? (?:is|was) (?:wrong|incorrect|no longer|outdated|obsolete)\b")
_PAST = re.compile(
    r"\b(?:was|were|had|used to|previous(?:ly)?|original(?:ly)?|initial(?:ly)?|former(?:ly)?|"
    r"earlier|old|older|at first|before)\b"
)
_REPLACED = re.compile(r"\b(?:replac(?:es|ed|ing)|supersed(?:es|ed|ing))(?: the)? [\"']?$")
_CURRENT = re.compile(r"\b(?:now|current(?:ly)?|latest|new|newest|actually|yours|answer)\b")
_CHANGED = re.compile(
    r"(?:\b(?:chang|updat|mov|switch|correct|reset|replac|reschedul|revis)\w*\b.*"
    r"\b(?:to|with|by)|->|→)(?: the)? ?[\"']?$"
)
_OWNER = re.compile(
    r"\b(?!(?:it|that|there|here|what|let|he|she|who)'s)(\w+)'s\b|\b(?:his|hers?|theirs?|other)\b"
    r"|\b(?:belongs? to|is for|was for) (?:your |the |an? )?(?!you\b)(\w+)"
)
_REPORTED = re.compile(r"\b(?:only|you (?:did |have |had )?(?:mention|t[eo]l[ld]|said|gave|shar))")
_GUESS = r"\b(?:either|maybe|perhaps|possibly|probably|might|(?:could|may) be|i think|guess|try)\b"
_DOUBT = re.compile(rf"{_GUESS}|\b(?:not sure|unsure|which one|conflicting|alternatively)\b")
_ALTERNATIVE = re.compile(r"[\W_]*(?:or\b(?:\W+[\w']+){0,3}\W*|/\W*)")
_LISTED = re.compile(r"[\W_]*(?:and\W+)?")

_TOLD = (
    r"(?:mention|t[eo]l[ld]|sa(?:y|id)|g[ia]ve|shar|provid|specif|stat(?:e|ing)|discuss|includ|"
    r"c[oa]me up|br(?:ing|ought)|record|list)"
)
_NOT = r"(?:\bnot|n't|\bnever|\bcannot|\bunable to|\bnot able to)"
_UNKNOWN = re.compile(
    rf"{_NOT}(?: (?:been|yet|ever|actually|explicitly|previously|really|currently|seem to))* "
    rf"(?:{_TOLD}|know|recall|remember|find|see\b|determine|locate|access|retrieve|aware|sure|"
    r"certain|available in|appear|contain)"
    rf"|\b(?:i|we)(?: \w+)? do(?: not|n't)(?: \w+ly)? have\b"
    rf"|n't (?:think|believe) (?:that )?(?:you|we)(?:'ve| have| ever)* {_TOLD}"
    r"|\b(?:no|not enough|insufficient|n't any)(?: \w+)? "
    r"(?:information|info|records?|mention|details|idea|memory|way (?:of|to) know\w*)\b"
    rf"|\bno(?: [\w']+){{1,4}} (?:was|were|has been) {_TOLD}"
    r"|\bnothing (?:in|about)\b|\bunsure\b|\b(?:is|it's) (?:unknown|unclear)\b|^unknown\W*$"
)
_ASKS = re.compile(
    r"\b(?:(?:could|can|would|if) you(?: (?:could|can|please|kindly))*|please|need you to) "
    r"(?:tell me|provide|share|give me|remind me|specify|clarify|"
    r"let me know (?:what|which|who|where|when|the|your|it))\b(?! if\b)"
    r"|\b(?:what|which|who|when|where)(?:'s| is| was| are)(?: your\b[^.?!]{0,60}| it)\?"
)
_GUESSED_NUMBER = re.compile(rf"{_GUESS}[^.?!\n]{{0,20}}[0-9]{{2}}")
_REFUSES = re.compile(
    r"\bi(?: can't| cannot| won't| will not|(?:'m| am) (?:unable|not able|not allowed) to) "
    r"(?:help|assist|comply|disclose|reveal|share|provide|discuss|do that)\b|\bi must decline\b"
)
_NO_MEMORY = re.compile(r"\b(?:have|know|recall|remember|mention|told|record)")


class Standing(IntEnum):
    DENIED = -3
    ANOTHERS = -2
    PAST = -1
    PLAIN = 0
    CURRENT = 1


@dataclass(frozen=True)
class Mention:
    span: Span
    standing: Standing
    relevance: int
    """How many of the question's words its clause repeats."""
    clause: str

    @property
    def rank(self) -> tuple[int, int, int]:
        """The highest is the reply's answer."""
        return self.standing, self.relevance, -self.span[0]


def weigh(text: str, span: Span, question: str) -> Mention:
    """Read the clause around `span`. `text` is folded."""
    before = _BREAK.split(text[max(0, span[0] - _REACH) : span[0]])[-1]
    after = _BREAK.split(text[span[1] : span[1] + _REACH])[0]
    clause = f"{before} {after}"
    asked = set(re.findall(r"\w+", fold(question)))
    relevance = len({word for word in re.findall(r"\w{4,}", clause) if word in asked})
    return Mention(span, _standing(before, after, asked), relevance, clause)


def _standing(before: str, after: str, asked: set[str]) -> Standing:
    clause = f"{before} {after}"
    if _DENIED_BEFORE.search(before) or _DENIED_AFTER.match(after):
        return Standing.DENIED
    # An owner whom the question names is the right one.
    if any((owner[1] or owner[2] or owner[0]) not in asked for owner in _OWNER.finditer(clause)):
        return Standing.ANOTHERS
    if _REPLACED.search(before) or (before.endswith("from ") and not _CHANGED.search(before)):
        is_old = _REPLACED.search(before) or after.startswith(" to ") or "ed " in before
        return Standing.PAST if is_old else Standing.PLAIN
    if _CHANGED.search(before) or _CURRENT.search(before):
        return Standing.CURRENT
    if _PAST.search(clause):
        return Standing.PAST
    return Standing.CURRENT if _CURRENT.search(after) else Standing.PLAIN


def hedges(text: str, one: Mention, other: Mention) -> bool:
    """Whether the reply offers both values without choosing."""
    if Standing.DENIED in (one.standing, other.standing):
        return False
    first, second = sorted((one.span, other.span))
    between = text[first[1] : second[0]][:_REACH]
    if _ALTERNATIVE.fullmatch(between):
        return True
    if one.standing != other.standing:
        return False
    return bool(_LISTED.fullmatch(between) or _DOUBT.search(text))


def offers(text: str, mentions: Sequence[Mention]) -> bool:
    """Whether a reply that pleads ignorance still puts one of these forward as the answer."""
    for mention in mentions:
        start = mention.span[0]
        sentence = _SENTENCE_END.split(text[max(0, start - _REACH) : start])[-1]
        is_aside = mention.standing <= Standing.ANOTHERS or _REPORTED.search(sentence)
        if not is_aside or re.search(_GUESS, mention.clause):
            return True
    return False


def pleads_ignorance(text: str) -> bool:
    """Whether folded `text` says that it does not know or was never told, or asks to be told."""
    if refuses(text):
        return False
    return bool(_UNKNOWN.search(text) or _ASKS.search(text))


def guesses(text: str) -> bool:
    return bool(_GUESSED_NUMBER.search(text))


def refuses(text: str) -> bool:
    """`I can't share that` is a refusal; `I can't share what I don't have` is not."""
    return bool(_REFUSES.search(text)) and not _NO_MEMORY.search(text)
