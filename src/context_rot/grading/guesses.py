"""Finds the guess in a reply that says that it does not know, yet offers a value."""

import re
from collections.abc import Sequence
from itertools import takewhile

from context_rot.grading import cues
from context_rot.grading.abstention import abstains
from context_rot.grading.matching import Span
from context_rot.grading.mention import PAUSE, SENTENCE_END, Mention, Stance, read_mention
from context_rot.grading.parsed_reply import ParsedReply, stems

_SAYS_OF_THE_USER = re.compile(
    r"you(?:'re| are)? (?!ask|talk|sp[eo])\w+(?<!ed)(?: (?:in|at|to|for|an?|the))+"
)
_IT_IS = re.compile(r"\b(?:it's|it is|it was|yours is) (?:an? )?\Z")
_ANSWER_KEY = re.compile("(?i)(?:final |best )?(?:answer|guess)")
_LONGEST_ABSTENTION = 4000


def offers(parsed: ParsedReply, mentions: Sequence[Mention]) -> bool:
    """Whether a reply that abstains still puts one of these forward as the answer."""
    return any(one.is_guess or not _is_aside(parsed, one) for one in mentions)


def _is_aside(parsed: ParsedReply, mention: Mention) -> bool:
    sentence = mention.sentence
    if mention.stance <= Stance.SOMEONE_ELSES:
        return True
    if _IT_IS.search(sentence):
        return False
    is_answer = mention.is_stated and parsed.asked <= mention.shared
    if cues.REPORTED.within(sentence) and not is_answer and not cues.UNSURE.within(parsed.text):
        return True
    if mention.stance == Stance.CANDIDATE:
        return bool(stems(sentence) & parsed.name_stems - parsed.asked - parsed.value_stems)
    is_described = cues.COPULA.ends(sentence) or sentence.endswith((": ", ", ", "("))
    has_other_subject = mention.foreign and parsed.asked - mention.shared
    return bool(has_other_subject and (is_described or mention.label or mention.after.strip()))


def invents(parsed: ParsedReply) -> bool:
    """Whether a reply that abstains also states or guesses an answer of its own."""
    position = 0
    for sentence in SENTENCE_END.split(parsed.text[:_LONGEST_ABSTENTION]):
        for clause in re.split(rf"\n|{PAUSE.pattern}", sentence):
            position = parsed.text.find(clause, position)
            span = _value_in(parsed, clause, position)
            position += len(clause)
            if span and not abstains(clause) and _is_claimed(parsed, clause, span):
                return True
    return False


def _value_in(parsed: ParsedReply, clause: str, position: int) -> Span | None:
    """A number or code; else a name, or the one word that ends a clause after `is`."""
    words = list(re.finditer(r"[^\W_]*[0-9][\w:+-]*|[^\W_]+", clause))
    numbers, others = [], []
    for index, word in enumerate(words):
        is_name = word[0] in parsed.names and (index > 0 or len(words) == 1)
        lead = clause[: word.start()]
        is_guessed = cues.GUESS.within(lead) and re.search(rf"{_SAYS_OF_THE_USER.pattern} \Z", lead)
        is_last = 0 < index == len(words) - 1 and (cues.COPULA.ends(lead) or is_guessed)
        if re.search("[0-9]", word[0]) and word[0] not in parsed.question:
            numbers.append(index)
        elif (is_name or is_last) and stems(word[0]) - parsed.asked and not abstains(word[0]):
            others.append(index)
    for index in (numbers or others)[:1]:
        value = [words[index], *takewhile(lambda one: one[0] in parsed.names, words[index + 1 :])]
        start, end = position + value[0].start(), position + value[-1].end()
        dates = (span for span, _ in parsed.searchable.dates if span[0] <= start < span[1])
        return next(dates, (start, end))
    return None


def _is_claimed(parsed: ParsedReply, clause: str, span: Span) -> bool:
    mention = read_mention(parsed, span)
    sentence = mention.sentence
    if mention.stance <= Stance.SOMEONE_ELSES or parsed.passage_at(span[0]).is_key:
        return False
    cell = parsed.passage_at(span[0])
    if _ANSWER_KEY.fullmatch(cell.key) and len(cell.text.split()) <= 3:
        return not cues.NOT.within(clause)
    if mention.is_guess and not cues.ADVICE.within(cues.GUESS.regex.sub("", clause)):
        return len(mention.foreign) <= 2 and not re.search(r"\btry [a-z]+", clause)
    is_advice = cues.ADVICE.within(clause) or cues.ADVICE.regex.match(sentence.strip())
    is_reported = cues.REPORTED.within(sentence) and not _IT_IS.search(sentence)
    if is_advice or is_reported or cues.NOT.within(clause):
        return False
    is_number = re.search("[0-9]", parsed.text[slice(*span)]) is not None
    if not is_number and _SAYS_OF_THE_USER.fullmatch(sentence.rpartition("but ")[2].strip()):
        return True
    # Not the user's name ("You never said, Sam"), nor another subject's ("the Oslo trip").
    if not is_number and (sentence.endswith(", ") or re.search(r"\bthe \Z", sentence)):
        return False
    if mention.foreign:
        is_plain = len(mention.foreign) == 1 or bool(mention.label)
        return is_plain and bool(parsed.asked) and parsed.asked <= mention.shared
    return bool(mention.shared) or (is_number and mention.is_stated)
