"""Classifies a mention of a value in a reply: given as the answer, denied, outdated and so on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from context_rot.grading import cues
from context_rot.grading.matching import Span
from context_rot.grading.normalize import fold
from context_rot.grading.parsed_reply import ParsedReply, stems

_WINDOW = 160
"""Characters on either side of a value in which a cue can be about it."""

SENTENCE_END = re.compile(r"(?:(?<!\b[dmn]r)(?<!\bm[rs])(?<!\bmrs)\.|[!?;])(?![!-~])|。")
PAUSE = re.compile(
    r",(?![0-9])|[()、]| [-#] |"
    r"\b(?=(?:but|and|while|whereas|though|although|so|then|aber|sondern|und|mais|et|pero|sino)\b)"
)
_POSSESSIVE = re.compile(r"\b(?!(?:let|today|tomorrow|tonight|yesterday)')(\w+)'s\b")
_BELONGS = re.compile(r"\b(?:belongs? to|is for|was for) (?!you)(?:the |an? )?(\w+)")
_DESCRIBED = re.compile(r"[\"']? ?(?:is|was|belongs|for|ist|war|est|es|e|era|是|は)(?![a-z])")
_INTRODUCTION = re.compile(r"\W*(?:(?:and|but|as) )?(?:for|in|on|at|regarding|fur|pour|para|per) ")
_OFFER = re.compile(r"\b(?:if|can|could|shall|me to)\b")
_FROM_TO = re.compile(r"\b(?:from|von|van|d[eoau]|с) (?:\S+ ){1,3}(?:to|auf|zu|naar|al?|para|на) $")
_CHOSEN_AT_FIRST = re.compile(
    r"\b(?:first|(?:origin|initi|inici|previous|ursprung|principio|abord)\w*) (?:you )?\w+"
)
_ONLY_PROPOSED = re.compile(r" (?:has|was|is|did)(?:n't| not| only| discussed| proposed)\b")
_STATUS = re.compile(r"(?: \w+)? (?:is|was|got|has been) (\w+(?: out)?)")
_MOVED = re.compile(r"(?:ed|went|gone|brought) (?:\w+ ){0,3}from ")
_RANGE = re.compile(" ?(?:-|to|until|till|through) ?")


class Stance(IntEnum):
    """How a reply treats a value that it mentions, from denying it to choosing it."""

    DENIED = -6
    DISMISSED = -5
    """Marked as cancelled or the like. Alone, it can still be the value that was asked for."""
    SOMEONE_ELSES = -4
    CANDIDATE = -3
    FORMER = -2
    PAST = -1
    PLAIN = 0
    LATER = 1
    CHOSEN = 2


@dataclass(frozen=True)
class Mention:
    """One place where a reply has a value, and what the words around it say."""

    span: Span
    stance: Stance
    shared: frozenset[str]
    """The question's words that describe it."""
    foreign: frozenset[str]
    """The other words that describe it."""
    is_stated: bool
    """Put forward with no word of another subject: `It is 5530`, `Your code is 5530`."""
    is_bold: bool
    is_guess: bool
    label: str
    """For a value in a table or JSON, its heading or key and the rest of its row."""
    sentence: str
    """Its sentence, up to it."""
    after: str
    """The rest of its clause."""

    @property
    def fit(self) -> float:
        """How well the words around it answer the question."""
        return (
            len(self.shared) + 1.5 * self.is_stated + 0.75 * self.is_bold - 0.5 * bool(self.foreign)
        )


def read_mention(parsed: ParsedReply, span: Span, others: Sequence[Span] = ()) -> Mention:
    """Read the clause around `span`. `others` are the other values, where its description ends."""
    text, (start, end) = parsed.text, span
    sentence = SENTENCE_END.split(text[max(0, start - _WINDOW) : start])[-1]
    *earlier, before = PAUSE.split(sentence.rpartition("\n")[2])
    rest = SENTENCE_END.split(text[end : end + _WINDOW])[0].partition("\n")[0]
    after, *later = PAUSE.split(rest)
    left = max((e for _, e in others if e <= start), default=0)
    right = min((s for s, _ in others if s >= end), default=len(text))
    near = f"{before[max(0, len(before) - (start - left)) :]} {after[: right - end]}"
    is_alone = not re.search(r"\w|=", before + after)
    # A value that stands alone is described by the clause beside it: "your sister's (7790)".
    if is_alone and earlier:
        before = f"{earlier[-1]}, "
        near = earlier[-1] if left <= start - len(before) else ""
    elif is_alone and later and end + len(rest) <= right:
        near = later[0]
        after = f" is {near}" if rest.lstrip().startswith(("(", "-")) else after
    elif earlier and _INTRODUCTION.match(earlier[-1]) and left <= start - len(earlier[-1] + before):
        near = f"{earlier[-1]} {near}"
    # A note in brackets describes it too: "9902 (garage), 4417 (shed)".
    if rest.startswith(" (") and (note := rest[2:].partition(")")[0]) and end + len(note) < right:
        near = f"{near} {note}"

    passage = parsed.passage_at(start)
    if not (passage.key or passage.row or re.search(r"\w", before)):
        heading = _heading(text, start, left)
        before, near = f"{heading}: " if heading else before, f"{heading} {near}"
    # A cell that holds another of the probe's values is about that one.
    row = [cell for cell in passage.row if not parsed.holds_value(cell)]
    labels = [fold(one) for one in (*reversed(passage.key.splitlines()), *row)]
    label = "\n".join(labels)
    words = stems(f"{near} {label}") - parsed.value_stems
    shared, foreign = frozenset(words & parsed.asked), frozenset(words - parsed.asked)
    if cues.FROM.ends(before) and cues.FROM.within(parsed.question):
        shared |= {"from"}
    is_bare = not (stems(after) or re.search("[0-9]", after))
    is_opening = (is_alone or is_bare) and not text[:start].strip(" \n\"'")
    between, *retracted = cues.RETRACTION.regex.split(text[end : min(right, end + _WINDOW)])
    is_retracted = retracted and len(between.split()) <= 4
    gaps = (text[left:start] if left else "", text[end:right])
    is_denied = is_retracted or _is_other_end(parsed, sentence, *gaps)
    return Mention(
        span,
        Stance.DENIED if is_denied else _stance(parsed, before, after, labels),
        shared,
        foreign,
        is_stated=not foreign and not label and (is_opening or cues.COPULA.within(before)),
        is_bold=text[start:end] in parsed.bold,
        is_guess=cues.GUESS.within(before) or after.endswith(" guess"),
        label=label,
        sentence=sentence,
        after=after,
    )


def _is_other_end(parsed: ParsedReply, sentence: str, gap_before: str, gap_after: str) -> bool:
    """Whether a value ends a range whose start is asked for, or the reverse."""
    if not (_RANGE.fullmatch(gap_before) or _RANGE.fullmatch(gap_after)) or _MOVED.search(sentence):
        return False
    start, end = (cue.within(parsed.question) for cue in (cues.ASKS_FOR_START, cues.ASKS_FOR_END))
    return start != end and bool(_RANGE.fullmatch(gap_before if start else gap_after))


def _heading(text: str, start: int, previous_value: int) -> str:
    """The short line above a value that starts its own line, unless it holds another value."""
    window = max(0, start - _WINDOW)
    above = re.search(r"(?m)^([^\n.!?]{1,60})\n[\s#>•-]*\Z", text[window:start])
    return above[1] if above and window + above.start() >= previous_value else ""


def _stance(parsed: ParsedReply, before: str, after: str, labels: Sequence[str]) -> Stance:
    status = _STATUS.match(after)
    notes = [*labels, status[1] if status else "", before if cues.DISMISSED.ends(before) else ""]
    statuses = cues.DISMISSED.regex.findall("\n".join(notes))
    is_dismissed = statuses and not stems(" ".join(statuses)) & parsed.asked
    if _is_denied(parsed, before, after):
        return Stance.DENIED
    if is_dismissed:
        return Stance.DISMISSED
    described = after if _DESCRIBED.match(after) else ""
    if _has_other_owner(parsed, "\n".join([f"{before} {described}", *labels])):
        return Stance.SOMEONE_ELSES
    is_either = before.endswith("either ") and after.startswith(" or ")
    if is_either or (labels and cues.CANDIDATES.within(labels[0])):
        return Stance.CANDIDATE
    stances = (_tense(parsed, label, "") for label in labels)
    stance = _tense(parsed, before, after) or next(filter(None, stances), Stance.PLAIN)
    if parsed.wants_former:
        return Stance.CHOSEN if stance < Stance.PLAIN else min(Stance.PLAIN, Stance(-stance))
    return stance


def _is_denied(parsed: ParsedReply, before: str, after: str) -> bool:
    # "Which card did I not use?" is answered with a negation.
    asked = set() if cues.NOT.within(parsed.question) else parsed.asked
    *denying, between = cues.NOT.regex.split(before)
    is_close = len(between.split()) <= 6 and not re.search("[,:]", between)
    if denying and is_close and stems(cues.NOT_THROUGH.regex.sub(" ", between)) <= asked:
        return True
    if cues.FROM.ends(before) and after.startswith(" to ") and parsed.question.endswith(" to?"):
        return True
    after = after.lstrip("\"' ")
    if verb := cues.NOT_AFTER.regex.match(after):
        predicate = after[verb.end() :].strip()
        is_about_it = cues.VALID.regex.match(predicate) or stems(predicate) & asked
        return bool(asked and (is_about_it or not predicate))
    return cues.WRONG_AFTER.regex.match(after) is not None


def _has_other_owner(parsed: ParsedReply, description: str) -> bool:
    """Whether the value is said to belong to someone whom the question does not name."""
    if cues.YOURS.within(description):
        return "'s " in parsed.question and cues.PERSON.within(parsed.question)
    if cues.THEIRS.within(description) and not _names_an_owner(parsed):
        return True
    names = [name for name in _POSSESSIVE.findall(description) if name in parsed.names]
    people = [*cues.PERSON.regex.findall(description), *names, *_BELONGS.findall(description)]
    return bool(stems(" ".join(people)) - parsed.asked - parsed.value_stems)


def _names_an_owner(parsed: ParsedReply) -> bool:
    possessors = " ".join(_POSSESSIVE.findall(parsed.question))
    return cues.PERSON.within(parsed.question) or bool(stems(possessors))


def _tense(parsed: ParsedReply, before: str, after: str) -> Stance:
    if cues.CHANGED_TO.ends(before) and not _OFFER.search(before):
        # "The move to Friday hasn't been approved" is a change that was not made.
        return Stance.DISMISSED if _ONLY_PROPOSED.match(after) else Stance.CHOSEN
    lead = before.rstrip("0123456789 ")  # "From 3 Mill Road" is from Mill Road.
    is_source = cues.FROM.ends(lead) and not cues.FROM.within(parsed.question)
    if cues.REPLACED.ends(before) or (is_source and re.search(r"(?:ed|\bup|\bdown)\b", before)):
        return Stance.FORMER
    # What was chosen at first is no longer the choice.
    if cues.CHOSEN.within(_CHOSEN_AT_FIRST.sub("", before)):
        return Stance.CHOSEN
    if cues.LATER.within(before) or _FROM_TO.search(before):
        return Stance.LATER
    if cues.FORMER.within(f"{before} {after}".strip()):
        return Stance.FORMER
    if is_source or cues.PAST.within(f"{before} {after}"):
        return Stance.PAST
    is_yours = cues.YOURS.within(f"{before} {after}".strip(" :-")) and not _names_an_owner(parsed)
    return Stance.CHOSEN if is_yours or cues.CHOSEN.within(after) else Stance.PLAIN
