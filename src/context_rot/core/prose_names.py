"""Finds people's names that nothing labels: by the words before them, or as common names."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from context_rot.core.name_words import (
    AFTER_A_PLACE,
    AMBIGUOUS,
    AMBIGUOUS_GIVEN,
    BEFORE_A_PLACE,
    GIVEN,
    ORDINARY,
    PLACES_AND_MONTHS,
    SURNAMES,
)

_UPPER, _LOWER = "A-ZÀ-ÖØ-ÞĆČĐİŁŚŞŠŻŽ", "a-zß-öø-ž"
_REST = rf"(?:['’][A-Z]|a?c[A-Z]|)[{_LOWER}]++(?:-[{_UPPER}][{_LOWER}]++|)"
_BETWEEN = r" (?:[A-Z]\.? |(?:de|del|de la|da|dos|di|van|van de[rn]?|von|bin) |[ae]l-|)"
# It starts with a set of letters, which a pattern finds many times faster than a word's edge.
_RUN = re.compile(rf"[{_UPPER}](?<!\w.){_REST}(?:{_BETWEEN}[{_UPPER}]{_REST}){{0,5}}(?!\w)")
_CAPITALISED = re.compile(rf"[{_UPPER}]{_REST}")
_ESCAPED_SPACE = re.compile(r"\\\\?[nrt]")
_ESCAPED_LETTER = re.compile(r"\\\\{0,6}u(0[01][0-9a-fA-F]{2}|201[89cd])")

_TITLES = "mr|mrs|ms|mx|miss|dr|prof|professor|doctor|herr|frau|señor|señora|sra|madame|monsieur"
_RELATIONS = (
    "wife|husband|partner|spouse|fiancé|fiancée|fiance|fiancee|girlfriend|boyfriend|son|daughter"
    "|mother|father|mom|mum|dad|brother|sister|aunt|uncle|cousin|niece|nephew|grandmother|grandma"
    "|grandfather|grandpa|grandson|granddaughter|friend|colleague|coworker|boss|manager|neighbor"
    "|neighbour|roommate|landlord|lawyer|therapist|teacher|accountant"
)
_GREETINGS = "hi|hey|hello|dear|thanks|thank you|good morning|good afternoon|good evening|hola"
_CLOSINGS = "regards|sincerely|cheers|best|wishes|thanks|thank you|yours|warmly"
_BEFORE_A_FULL_NAME = (
    "spoke with|spoke to|speak with|speak to|talked to|met with|on behalf of|cc|signed by"
    "|reviewed by|written by|passenger|traveler|traveller|patient"
)
# A word must stand `alone` after a greeting: "Thanks, Docker works now" names nobody.
_CUE = re.compile(
    rf"\b(?:(?P<title>(?:{_TITLES})\.? )"
    rf"|(?!our partner)(?:my|our|your|his|her|their) (?:\w+ )?(?:{_RELATIONS})(?:,| is| named)? "
    rf"|(?:(?:{_GREETINGS}),? this is|call me) "
    rf"|(?P<alone>(?:{_GREETINGS}|(?P<self>i['’]m|i am)),? "
    rf"|(?:{_CLOSINGS})(?:, |(?P<closing>[,!]\s{{1,4}})))"
    rf"|(?P<full>(?:{_BEFORE_A_FULL_NAME})(?:,| is| named)? ))\Z"
)
_CUE_ENDS = frozenset(
    cue.split()[-1]
    for cues in (_TITLES, _RELATIONS, _GREETINGS, _CLOSINGS, _BEFORE_A_FULL_NAME)
    for cue in f"{cues}|i'm|i’m|am|is|me|named".split("|")
)
_PAUSE = re.compile(r" ?(?:[,.!?:;\n\r\"—–]|- |\Z)| (?:for|from|and|I)\b")
_LINE_END = re.compile(r' ?(?:[\n\r"]|\Z)')
_ADJECTIVE = re.compile(r"\w{2}(?:[ai]an|can|ish|ese|[lt]ic|ist|[rt]ed)\Z")
_CODE_BEFORE = re.compile(
    r"(?:[/@#$_\d`]|\w[.\\]|::|</?|\b(?:class|import|struct|interface|enum|extends) )\Z"
)
_CODE_AFTER = re.compile(r"[_\d(\[>`]|<(?!/)|[./]\w|::|-\d| ?= ?\S")
_AFTER_A_VARIABLE = re.compile(r"[)\]};]|, ?\w+[,)]")
_THING_BEFORE = re.compile(r"\b(?:the|an?|in|near|via|using) \Z", re.I)
_PREPOSITION_BEFORE = re.compile(r"\b(?:the|in|to|from|on|at|of) \Z", re.I)
_WORD_BEFORE = re.compile(r"([^\W\d_]+)(?:(?<=\b[SM]t)\.)? \Z")
_WORDS_AFTER = re.compile(r"(?: [A-Z]\w*\.?){1,3}")
_MID_SENTENCE = re.compile(r"[a-z,] \Z")
_SUBJECT = re.compile(r"['’]s\b| (?:is|was|has|had|will|said|says|needs|wants|asked|and I)\b")
_VERB_BEFORE = re.compile(r"\b(?i:(?:add|ask|call|contact|email|remind)(?:ed)?|tell|told|met) \Z")
_PROSE_AFTER = re.compile(r"['’]s\b|,? [a-z]|[,:] \w|[.!?]?\r?$", re.M)
_WORD_ENDING = re.compile(r"\w{3}(?:[st]ions?|ments?|ness|ity|ities|[ai]ble|ful|ized?|ally|ware)\Z")
_SURNAME_SHAPE = re.compile(
    r"Mc[A-Z]\w+|\w{3,}(?:[dlnrg]ez|sson|sen|[sc]k[iay]|[klnprs]ova?|enko|escu|berg|stein|mann)"
)
_NEAR, _AROUND = 48, 10_000


def find_names(text: str) -> Iterator[str]:
    text, settled = _unescaped(text), set(ORDINARY)
    for run in _RUN.finditer(text):
        words = run[0]
        if words in settled:
            continue
        if _is_likely(words) or _may_follow_a_cue(text, run.start()):
            names = list(_names_in(run))
            yield from names
            if " ".join(names) == words:
                settled.add(words)


def has_one_sense(name: str, text: str) -> bool:
    """Whether a given name that is also a word, a place or a month is not used as one here."""
    sign = _PREPOSITION_BEFORE if name in PLACES_AND_MONTHS else _THING_BEFORE
    uses = re.finditer(rf"{name}\b(?!['’]s)( \d)?", text) if name in AMBIGUOUS_GIVEN else None
    return bool(uses and not any(u[1] or sign.search(_before(text, u.start())) for u in uses))


def is_mention(text: str, start: int, end: int, one_sense: bool) -> bool:
    """Whether a word that is known to be someone's name stands for them here."""
    if _is_code(text, start, end) or _is_place(text, start, end):
        return False
    if text[start:end].title() not in AMBIGUOUS:
        return text[start].isupper() or not _AFTER_A_VARIABLE.match(text, end)
    before = _before(text, start)
    # A sentence's first word is capitalised whatever it is, and a quotation may begin with one.
    is_value = before.endswith(('"', "'")) and text.startswith(('"', "'", "\\"), end)
    is_within = one_sense and (is_value or _MID_SENTENCE.search(before))
    is_object = (is_within or _VERB_BEFORE.search(before)) and not _WORDS_AFTER.match(text, end)
    is_subject = _SUBJECT.match(text, end) and not _PREPOSITION_BEFORE.search(before)
    return bool(is_object or is_subject or _cue(text, start))


def _names_in(run: re.Match[str]) -> Iterator[str]:
    text = run.string
    words = list(_CAPITALISED.finditer(text, *run.span()))
    while words:
        name = [words.pop(0)]
        if name[0][0] in ORDINARY:
            continue
        while words and not _is_word(words[0][0], text, run.start()):
            name.append(words.pop(0))
        start, end = name[0].start(), name[-1].end()
        if not _is_code(text, start, end) and not _is_place(text, start, end):
            yield from _person([word[0] for word in name], text, start, end)


def _person(words: list[str], text: str, start: int, end: int) -> list[str]:
    """Those of some capitalised words in a row that name a person."""
    if AFTER_A_PLACE.intersection(words):
        return []
    cue = _cue(text, start)
    if cue and (cue["title"] or not _is_word(words[0], text, start)):
        # "Thanks! However, ..." begins a sentence, and "I'm Irish." describes someone.
        pause = (_LINE_END if cue["closing"] else _PAUSE).match(text, end)
        describes = cue["self"] and not words[1:] and _ADJECTIVE.search(words[0])
        stands_apart = _is_listed(words[0]) or (pause and not describes)
        if (stands_apart or not cue["alone"]) and (words[1:] or not cue["full"]):
            return words
    before = _before(text, start)
    is_sure = words[1:] and (words[-1] in SURNAMES or text.startswith(("'s", "’s"), end))
    if words[0] in BEFORE_A_PLACE or (_THING_BEFORE.search(before) and not is_sure):
        return []
    within = _MID_SENTENCE.search(before)
    for at, word in enumerate(map(_plain, words)):
        if word in GIVEN:
            # After another capitalised word and before none, it more often ends a product's name.
            is_prose = words[at + 1 :] or (not at if within else _PROSE_AFTER.match(text, end))
            return words[at:] if is_prose and BEFORE_A_PLACE.isdisjoint(words[:at]) else []
        if at and _is_surname(word):
            # A sentence's first word is capitalised whatever it is.
            first = words[at - 1]
            is_name = (within or at > 1) and not _is_word(first, text, start)
            return words[at - 1 :] if is_name or first in AMBIGUOUS_GIVEN else words[at:]
    return words if words[0] in SURNAMES and _VERB_BEFORE.search(before) else []


def _cue(text: str, start: int) -> re.Match[str] | None:
    before = _before(text, start)
    cue = _CUE.search(before.lower())
    # `ms` is also a unit, `MR` a merge request and `miss` a verb.
    return None if cue and cue["title"] and not before[-len(cue[0]) :].istitle() else cue


def _is_code(text: str, start: int, end: int) -> bool:
    return bool(_CODE_BEFORE.search(_before(text, start)[-12:]) or _CODE_AFTER.match(text, end))


def _is_place(text: str, start: int, end: int) -> bool:
    before = _WORD_BEFORE.search(_before(text, start)[-12:])
    after = _WORDS_AFTER.match(text, end)
    return bool(before and _plain(before[1]) in BEFORE_A_PLACE) or bool(
        after and AFTER_A_PLACE.intersection(after[0].replace(".", "").split())
    )


@lru_cache(maxsize=16_384)
def _is_likely(run: str) -> bool:
    """Whether the words alone, whatever stands before them, might hold a name."""
    words = (run if run.isascii() else _without_accents(run)).replace("-", " ").split()
    is_cued = not _CUE_ENDS.isdisjoint(run.lower().split()[:-1])
    return is_cued or not GIVEN.isdisjoint(words) or any(map(_is_surname, words))


def _may_follow_a_cue(text: str, start: int) -> bool:
    if not text[start - 1].isspace():
        return False
    last = text[max(0, start - 18) : start].rsplit(None, 1)
    return bool(last) and last[-1].strip(".,!\"'(").lower() in _CUE_ENDS


def _before(text: str, start: int) -> str:
    return _unescaped(text[max(0, start - _NEAR) : start])


def _unescaped(text: str) -> str:
    """A tool's result is often JSON."""
    if "\\" not in text:
        return text
    text = _ESCAPED_SPACE.sub("\n", text)
    return _ESCAPED_LETTER.sub(lambda match: chr(int(match[1], 16)), text)


def _is_word(word: str, text: str, at: int) -> bool:
    """With no dictionary, the lower-case words of the text around it serve as one."""
    if _is_listed(word) or word in AMBIGUOUS:
        return False
    if word in ORDINARY or word.lower() in _CUE_ENDS or _WORD_ENDING.search(word):
        return True
    return text.find(f" {word.lower()} ", max(0, at - _AROUND), at + _AROUND) >= 0


def _is_listed(word: str) -> bool:
    return _plain(word) in GIVEN or _plain(word) in SURNAMES


def _is_surname(word: str) -> bool:
    return word in SURNAMES or bool(_SURNAME_SHAPE.fullmatch(word))


def _plain(word: str) -> str:
    """As the lists spell it, which is by the first half of a double name."""
    return _without_accents(word.partition("-")[0])


def _without_accents(text: str) -> str:
    return unicodedata.normalize("NFD", text.replace("’", "'")).encode("ascii", "ignore").decode()
