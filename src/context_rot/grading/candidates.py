"""Finds the values that a reply offers beside the answer, and the lists that join them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, pairwise

from context_rot.grading import cues
from context_rot.grading.dates import find_dates
from context_rot.grading.matching import Span, is_moment
from context_rot.grading.mention import Mention, Stance
from context_rot.grading.normalize import fold
from context_rot.grading.numerals import SPELT_COUNT
from context_rot.grading.parsed_reply import ParsedReply, stems

MOST_MENTIONS = 50
"""Of one value. A model that loops repeats it thousands of times, to no new effect."""

_ASKS_FOR_SEVERAL = re.compile(
    r"\b(?:are|were|sind|sont|son)\b(?! (?:we|you|they)\b)|\b(?:which|what) \w{2,}[^\Wsu]s\b"
    r"|\b(?:list|all|both)\b"
)
_OWN_CLAUSE = re.compile(r"\W*(?!(?:are|were|sind|sont|son|sono)\b)[^\W\d]")


def lookalikes(parsed: ParsedReply, answer: str, found: Sequence[Span]) -> list[Span]:
    """Where the reply has values of the answer's form, whether or not the probe lists them."""
    text, folded = parsed.text, fold(answer)
    spans: Iterator[Span]
    if is_moment(answer):
        is_date = any(find_dates(folded))
        spans = (
            span for span, _ in (parsed.searchable.dates if is_date else parsed.searchable.times)
        )
    elif re.search("[0-9]", folded):
        # The reply may spell the answer, and so the others, in its own way: `750 pounds`.
        spellings = (folded, *(text[start:end] for start, end in found[:1]))
        shapes = dict.fromkeys(_shape(one) for one in spellings if re.search("[0-9]", one))
        spans = (match.span() for match in re.finditer("|".join(shapes), text))
    else:
        # Any word can be an alternative to a word, so only the nearest ones are looked at.
        is_name = answer[:1].isupper()
        spans = (
            (word.start(), word.end())
            for word in re.finditer(r"[^\W\d_]+", text)
            if any(start - 40 < word.start() < end + 40 for start, end in found[:3])
            and (word[0] in parsed.names if is_name else stems(word[0]))
            and not (cues.GUESS.is_all_of(word[0]) or cues.OR.is_all_of(word[0]))
        )
    first = islice(spans, 4 * MOST_MENTIONS)
    return [span for span in first if text[slice(*span)] not in parsed.question.split()]


def _shape(folded: str) -> str:
    """A pattern for codes of the same form, or amounts of the same unit."""
    if amount := re.fullmatch(r"([$€£¥₹]?)([0-9][0-9,.]*)(%| [a-z]+)?", folded):
        sign, digits, unit = amount.groups("")
        is_code = digits.isdigit() and len(digits) > 3 and not (sign or unit)
        number = f"[0-9]{{{len(digits)}}}" if is_code else "[0-9]+(?:[.,][0-9]+)*"
        spelt = "" if is_code or sign else f"|{SPELT_COUNT}"
        body = f"{re.escape(sign)}(?:{number}{spelt}){unit}"
    else:
        body = "".join(map(_part_shape, re.split(r"([a-z0-9]+)", folded)))
    return rf"(?<![a-z0-9$€£¥₹])(?<![a-z0-9][-.,:/_])(?:{body})(?![a-z0-9%]|[-.:_][a-z0-9])"


def _part_shape(part: str) -> str:
    if not (part.isalnum() and part.isascii()):
        return re.escape(part)
    size = f"{{{max(1, len(part) - 1)},{len(part) + 1}}}"
    if part.isdigit() or part.isalpha():
        return ("[0-9]" if part.isdigit() else "[a-z]") + size
    return f"(?=[a-z]{{0,40}}[0-9])(?=[0-9]{{0,40}}[a-z])[a-z0-9]{size}"


def listed(
    parsed: ParsedReply,
    right: Sequence[Mention],
    wrong: Sequence[Mention],
    similar: Sequence[Mention],
) -> set[Span]:
    """The mentions that stand in a list with other values, of which the list chooses none."""
    spans: set[Span] = set()
    for run, has_or in _runs(parsed.text, sorted([*right, *wrong, *similar], key=_place)):
        others = [one for one in run if one not in right]
        is_two_clauses = len(run) == 2 and not has_or and _OWN_CLAUSE.match(run[1].after)
        if len(run) < 2 or not others or is_two_clauses:
            continue
        texts = [parsed.text[slice(*one.span)] for one in others]
        is_unsure = cues.GUESS.within(run[0].sentence) or cues.UNSURE.within(parsed.text)
        wants_one = parsed.is_question and not _ASKS_FOR_SEVERAL.search(parsed.question)
        if any(one in wrong for one in others):
            is_list = True
        elif any(re.search("[0-9]", text) for text in texts):
            are_codes = all(len(text) > 2 for text in texts) or len(run) > 2
            is_list = has_or or is_unsure or (are_codes and wants_one)
        else:
            are_names = all(text in parsed.names for text in texts)
            is_all_it_says = len(re.findall(r"[\w']+", parsed.text[:400])) <= 2 * len(run) + 2
            is_menu = wants_one and len(run) > 2 and "who" not in parsed.question
            has_and = cues.AND.within(parsed.text[run[-2].span[1] : run[-1].span[0]])
            is_choice = has_or and (are_names or is_all_it_says or is_menu)
            is_list = is_unsure or is_choice or (is_menu and are_names and has_and)
        if is_list:
            spans.update(one.span for one in run)
    return spans


def _place(mention: Mention) -> Span:
    return mention.span


def _runs(text: str, mentions: Sequence[Mention]) -> Iterator[tuple[list[Mention], bool]]:
    """Mentions with only commas, bullets, `and` or `or` between them, and whether `or` is."""
    alternative, comma = _connectors()
    run, has_or = list(mentions[:1]), False
    for one, other in pairwise(mentions):
        between = text[one.span[1] : other.span[0]]
        # "Gate A4 or gate B9" repeats the word before the first value.
        for noun in re.findall(r"[^\W\d]{2,}\.? $", one.sentence[-30:]):
            between = between if cues.OR.is_all_of(noun) else between.removesuffix(noun)
        is_near = len(between) < 40 and one.label == other.label
        is_or = is_near and bool(alternative.fullmatch(between))
        are_alike = (one.stance == Stance.DENIED) == (other.stance == Stance.DENIED)
        # In "of A, B and C, B won", the list ends with C.
        is_over = len(run) > 1 and cues.AND.within(text[run[-2].span[1] : one.span[0]])
        is_open = not is_over or cues.AND.within(between)
        if is_or or (is_near and are_alike and is_open and comma.fullmatch(between)):
            run.append(other)
            has_or = has_or or is_or
        else:
            yield run, has_or
            run, has_or = [other], False
    yield run, has_or


@cache
def _connectors() -> tuple[re.Pattern[str], re.Pattern[str]]:
    gap = r"""[\s,;、•"'-]"""
    small = rf"(?:{cues.FILLER.pattern}|{cues.GUESS.pattern}|even|else|also)"
    has_joint = rf"(?!-\Z)(?=(?s:.*)(?:[,;、•\n-]|{cues.AND.pattern}))"
    comma = rf"{has_joint}{gap}*(?:{cues.AND.pattern}{gap}*)?(?:{cues.ARTICLE.pattern} )?\"?"
    return re.compile(rf"[\W_]*{cues.OR.pattern}(?:\W+{small}){{0,3}}\W*| ?/ ?"), re.compile(comma)
