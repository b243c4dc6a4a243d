"""Decides which value is the answer of a reply that mentions several."""

import re
from collections.abc import Sequence

from context_rot.grading import cues
from context_rot.grading.dates import is_weekday
from context_rot.grading.mention import SENTENCE_END, Mention, Stance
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
    is_explained = other.foreign and not other.shared and cues.COPULA.is_all_of(_head(other))
    is_loose = len(one.foreign - other.foreign) > len(one.shared) and not is_explained
    is_clear = one.fit > 0 and margin > is_loose
    # In another language, the word that denies `one` would go unseen.
    return is_clear and (bool(one.label) or not one.foreign or parsed.language in cues.LANGUAGES)


def is_displaced(parsed: ParsedReply, answer: Mention, other: Mention) -> bool:
    """Whether the reply clearly gives `other`, a value that the probe does not list."""
    if other.stance <= Stance.CANDIDATE:
        return False
    if answer.is_guess and other.is_guess:
        return True
    is_stray = bool(answer.foreign) and not answer.shared
    is_outranked = answer.stance < other.stance and len(other.shared) >= len(answer.shared) - 1
    is_picked = cues.CHOSEN.ends(other.sentence) and (answer.stance < Stance.PLAIN or is_stray)
    if is_outranked and (is_set_aside(answer) or is_picked or (answer.label and other.label)):
        return True
    if _is_passing_remark(parsed, answer, other):
        return True
    if re.fullmatch("[0-9]{1,3}", parsed.text[slice(*answer.span)]) and not answer.label:
        # "20 seats for 12 months" counts seats with 20.
        own, rival = (
            stems(" ".join(one.after.partition(":")[0].split()[:2])) for one in (answer, other)
        )
        if own & parsed.asked or not (own or answer.foreign):
            return False
        if rival & parsed.asked:
            return len(answer.shared) <= len(other.shared)
    if _names_another_subject(parsed, answer, other):
        return True
    # In "the trial began on 3 May and ends on 3 June", both dates are the trial's.
    goes_on = other.span > answer.span and re.search(r"\band (?:\w+ ){0,2}$", other.sentence)
    shared = other.shared | answer.shared if goes_on else other.shared
    is_plainer = len(other.foreign) < len(answer.foreign) + bool(answer.label and other.label)
    is_closer = bool(answer.shared) and answer.shared < other.shared
    is_asked_for = len(shared) > len(answer.shared) and (is_plainer or is_closer)
    is_plain_stray = is_stray and (answer.stance, other.stance) == (Stance.PLAIN, Stance.PAST)
    is_on_topic = bool(other.label) or other.foreign <= answer.foreign
    return is_asked_for and is_on_topic and (answer.stance <= other.stance or is_plain_stray)


def _is_passing_remark(parsed: ParsedReply, answer: Mention, other: Mention) -> bool:
    """Whether `other` answers the question outright, and `answer` comes up on another matter."""
    if not (other.shared and answer.stance <= Stance.PLAIN <= other.stance):
        return False
    if other.is_stated and other.shared >= answer.shared and len(answer.foreign) > 1:
        return True
    is_full = parsed.subject <= other.shared and other.foreign <= {"begin", "start"}
    is_later = SENTENCE_END.search(parsed.text[other.span[1] : answer.span[0]])
    is_qualified = answer.foreign or answer.stance < Stance.PLAIN
    return bool(is_full and is_later and is_qualified and not answer.shared)


def is_named(parsed: ParsedReply, mention: Mention, answers: Sequence[Mention]) -> bool:
    """Whether a name is put forward: `Your cat is called Mochi`, or in the answer's column."""
    if column := mention.label.partition("\n")[0]:
        return not mention.foreign or any(one.label.startswith(f"{column}\n") for one in answers)
    if any(_are_of_a_kind(parsed, one, mention) for one in answers):
        return True
    verb = re.sub(r" (?:called|named) $", " ", mention.sentence)
    is_stated = mention.is_stated and (
        cues.COPULA.ends(verb) or bool(stems(verb.strip().rpartition(" ")[2]) & parsed.asked)
    )
    is_put = is_stated or cues.CHOSEN.ends(verb) or bool(re.search(r"\bbut \w+ed $", verb))
    return is_put and not mention.after.strip()


def _are_of_a_kind(parsed: ParsedReply, one: Mention, other: Mention) -> bool:
    """Whether two names are weekdays, or share a word: `in Oulu` and `in Turku`, `Elm Road`."""
    if all(is_weekday(parsed.text[slice(*each.span)]) for each in (one, other)):
        return True
    leads = [each.sentence.split()[-1:] for each in (one, other)]
    return _head(one) == _head(other) in parsed.names or leads[0] == leads[1] != []


def _head(mention: Mention) -> str:
    return mention.after.strip().partition(" ")[0]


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
