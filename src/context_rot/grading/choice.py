"""Decides which value is the answer of a reply that mentions several."""

import re
from collections.abc import Sequence

from context_rot.grading import cues
from context_rot.grading.mention import Mention, Stance
from context_rot.grading.parsed_reply import ParsedReply, stems

_TENSES = (Stance.FORMER, Stance.PAST, Stance.LATER)


def rank(mention: Mention, *, by_tense: bool) -> tuple[int, float]:
    """A sort key. Tense tells a stale value from its update, but says little of a distractor."""
    stance = mention.stance if by_tense or mention.stance not in _TENSES else Stance.PLAIN
    return stance, mention.fit


def prevails(parsed: ParsedReply, one: Mention, other: Mention, *, by_tense: bool) -> bool:
    """Whether the reply clearly gives `one` rather than `other`. With no cue, neither prevails."""
    own, rival = rank(one, by_tense=by_tense)[0], rank(other, by_tense=by_tense)[0]
    are_hedged = all(each.is_guess or each.sentence.lstrip()[:3] == "if " for each in (one, other))
    if one.stance <= Stance.CANDIDATE or are_hedged:
        return False
    if not by_tense and other.stance > Stance.CANDIDATE:
        # "The locker code is 5530, and the door code is now 7790" changes another subject.
        for stray, asked_for in ((other, one), (one, other)):
            if _is_about_something_else(parsed, stray, asked_for):
                return asked_for is one and not one.is_guess
    if own != rival:
        return own > rival
    if by_tense and all(cues.CHANGED_TO.ends(mention.sentence) for mention in (one, other)):
        return one.span > other.span
    if _both_in_doubt(parsed, one, other):
        return False
    if one.stance >= Stance.PLAIN > other.stance and one.fit >= other.fit - 1:
        return one.fit > 0 or other.stance == Stance.FORMER
    if (one.is_stated and other.is_stated) or (other.stance == Stance.LATER and not other.foreign):
        return False
    margin = one.fit - other.fit
    is_clear = one.fit > 0 and margin > (1 if len(one.foreign) > len(one.shared) else 0)
    # In another language, the word that denies `one` would go unseen.
    return is_clear and (bool(one.label) or not one.foreign or parsed.language in cues.LANGUAGES)


def is_displaced(parsed: ParsedReply, answer: Mention, other: Mention) -> bool:
    """Whether the reply clearly gives `other`, a value that the probe does not list."""
    if other.stance <= Stance.CANDIDATE:
        return False
    if answer.is_guess and other.is_guess:
        return True
    is_outranked = answer.stance < other.stance and len(other.shared) >= len(answer.shared) - 1
    if is_outranked and (is_set_aside(answer) or (answer.label and other.label)):
        return True
    if re.fullmatch("[0-9]{1,3}", parsed.text[slice(*answer.span)]) and not answer.label:
        # "20 seats for 12 months" counts seats with 20.
        own, rival = (stems(" ".join(one.after.split()[:2])) for one in (answer, other))
        return bool(
            (own or answer.foreign)
            and not own & parsed.asked
            and rival & parsed.asked
            and len(answer.shared) <= len(other.shared)
        )
    if _names_another_subject(parsed, answer, other):
        return True
    # In "the trial began on 3 May and ends on 3 June", both dates are the trial's.
    goes_on = other.span > answer.span and re.search(r"\band (?:\w+ ){0,2}$", other.sentence)
    shared = other.shared | answer.shared if goes_on else other.shared
    is_plainer = len(other.foreign) < len(answer.foreign) + bool(answer.label and other.label)
    is_asked_for = len(shared) > len(answer.shared) and is_plainer
    return (
        is_asked_for and answer.stance <= other.stance and (bool(other.label) or not other.foreign)
    )


def is_named(mention: Mention, answers: Sequence[Mention]) -> bool:
    """Whether a name is put forward: `Your cat is called Mochi`, or in the answer's column."""
    if column := mention.label.partition("\n")[0]:
        return not mention.foreign or any(one.label.startswith(f"{column}\n") for one in answers)
    verb = re.sub(r" (?:called|named) $", " ", mention.sentence)
    return mention.is_stated and cues.COPULA.ends(verb) and not mention.after.strip()


def is_set_aside(mention: Mention) -> bool:
    """Whether it is given as an old value, someone else's, or that of an unrelated field."""
    if mention.label and mention.stance == Stance.PLAIN:
        return bool(mention.foreign and not mention.shared)
    return mention.stance in (Stance.DISMISSED, Stance.SOMEONE_ELSES, Stance.FORMER)


def _is_about_something_else(parsed: ParsedReply, one: Mention, other: Mention) -> bool:
    """Whether `one` has a word of its own in place of a word of the question that `other` has."""
    if _names_another_subject(parsed, one, other):
        return True
    is_swapped = one.shared and other.shared - one.shared and other.foreign < one.foreign
    return bool(is_swapped) and other.stance >= Stance.PLAIN and not other.foreign


def _names_another_subject(parsed: ParsedReply, one: Mention, other: Mention) -> bool:
    """Whether `one` is about another name than the question and `other` are.

    Asked about Lisbon, `the code for Oslo` does, beside `the code for Lisbon`.
    """
    names = parsed.name_stems
    return bool(one.foreign & names and other.shared & names and not one.shared & names)


def _both_in_doubt(parsed: ParsedReply, one: Mention, other: Mention) -> bool:
    return one.is_guess or (
        cues.UNSURE.within(parsed.text) and len(one.shared) <= len(other.shared)
    )
