"""Whether a reply gives a probe's answer, and if not, what it did instead."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from context_rot.core.chat import Reply
from context_rot.core.golden import Expect, Probe
from context_rot.grading import cues
from context_rot.grading.abstention import abstains, refuses
from context_rot.grading.candidates import MOST_MENTIONS, listed, lookalikes
from context_rot.grading.choice import is_displaced, is_named, is_set_aside, prevails, rank
from context_rot.grading.guesses import invents, offers
from context_rot.grading.matching import Span, is_bare_count, is_moment, mentions
from context_rot.grading.mention import Mention, Stance, read_mention
from context_rot.grading.normalize import plain
from context_rot.grading.numerals import SPELT_COUNT, in_digits
from context_rot.grading.outcome import Reason, one_line, quote
from context_rot.grading.parsed_reply import ParsedReply
from context_rot.grading.patterns import search
from context_rot.grading.tool_calls import describe, is_call, reply_text
from context_rot.grading.units import in_minutes, is_duration

RELIABLE_WORDS = 3
"""Longer answers get reworded: see benchmarks/grader_agreement.py."""

_SMALL_NUMBER = re.compile(r"[$€£¥₹]?(?:[0-9]{1,3}|[0-9,]+00)(?:%|st|nd|rd|th)?(?: [^\W\d]+)?")
"""One that a reply may spell out. Others would load the language model for nothing."""
_NUMBER = re.compile(rf"[0-9]|^(?:{SPELT_COUNT})\b")
_POINTER = re.compile(r"\bthe (?:(former|first)|latter|second)(?: one)?(?=[.,!]|$| is | was )")
_GOES_ON = re.compile(r"-\w")

Grade = tuple[Reason, str]
_LABELS: dict[Reason, str] = {"distractor": "a distractor", "stale": "a value since replaced"}


def expect_warning(expect: Expect) -> str | None:
    """Why a right reply may fail to match `expect`."""
    # One short alternative is enough, but every part of `all` must match.
    shortest = [min(expect.any, key=lambda text: len(text.split()))] if expect.any else []
    for answer in (*shortest, *expect.all):
        words = len(answer.split())
        if words > RELIABLE_WORDS and not is_moment(answer):
            return (
                f"the expected answer {quote(answer)} has {words} words, and a right reply often "
                f"rewords one of more than {RELIABLE_WORDS}. Keep only its key words (`all` takes "
                "several), or use `judge`."
            )
    return None


@dataclass(frozen=True)
class _WrongValue:
    reason: Reason
    value: str
    mention: Mention

    @property
    def label(self) -> str:
        return f"{quote(self.value)}, {_LABELS[self.reason]}"


class RecallGrader:
    """Grades one reply as the answer to one probe."""

    def __init__(self, probe: Probe, expect: Expect, reply: Reply) -> None:
        self._probe, self._expect, self._reply = probe, expect, reply
        self._said = reply_text(reply)
        self._matched = search(str(expect.matches), self._said) if expect.matches else None
        values = (*expect.any, *expect.all, *filter(None, [self._matched, expect.verbatim]))
        if any(is_duration(str(value)) for value in values) and not expect.verbatim:
            reply = replace(reply, text=in_minutes(reply.text))
        self._parsed = ParsedReply(reply, probe, values)
        right = {value: self._find(value) for value in values}
        if not any(right.values()) and (text := self._in_digits(reply.text, values)) != reply.text:
            self._parsed = ParsedReply(replace(reply, text=text), probe, values)
            right = {value: self._find(value) for value in values}
        self._text = self._parsed.text
        self._read_mentions(right)

    def _in_digits(self, text: str, values: Sequence[str]) -> str:
        """The reply with `zwölf` as 12 and `fourth` as 4th, if a number is expected."""
        is_date = any(is_moment(str(value)) for value in values)
        if not (is_date or any(_SMALL_NUMBER.fullmatch(str(value)) for value in values)):
            return text
        return in_digits(text, self._parsed.language, every=is_date)

    def _read_mentions(self, right: dict[str, list[Span]]) -> None:
        """Read each right value, each wrong one, and each other value of the answer's form."""
        parsed, probe = self._parsed, self._probe
        kinds: dict[Reason, tuple[str, ...]] = {"stale": probe.stale, "distractor": probe.reject}
        # "York" is not mentioned by "New York", whichever of the two is right.
        wrong = {
            span: (reason, str(value))
            for reason, others in reversed(kinds.items())
            for value in others
            for span in self._find(value)
            if not any(_hides(spans, span, one, value) for one, spans in right.items())
        }
        wrong = dict(sorted(wrong.items())[: 10 * MOST_MENTIONS])
        right = {
            value: [span for span in spans if not _inside(span, wrong)]
            for value, spans in right.items()
        }
        named = [*wrong, *(span for spans in right.values() for span in spans)]
        # "The latter" is one more mention of the value that it points to.
        if len(named) == 2 and (pointer := _POINTER.search(self._text, max(named)[1])):
            meant = min(named) if pointer[1] else max(named)
            named.append(pointer.span())
            if meant in wrong:
                wrong[pointer.span()] = wrong[meant]
            for spans in right.values():
                if meant in spans:
                    spans.append(pointer.span())
        similar: list[Span] = []
        for value in (*self._expect.any, *self._expect.all):
            for span in lookalikes(parsed, str(value), right[value]) if right[value] else ():
                if not any(span[0] < end and start < span[1] for start, end in named + similar):
                    similar.append(span)
        numbers = [span for span in similar if _NUMBER.search(self._text[slice(*span)])]
        read = {span: read_mention(parsed, span, named + numbers) for span in named + similar}
        groups = (set(named) - set(wrong), wrong, similar)
        for span in listed(parsed, *([read[span] for span in group] for group in groups)):
            read[span] = replace(read[span], stance=min(read[span].stance, Stance.CANDIDATE))
        self._right = {value: [read[span] for span in spans] for value, spans in right.items()}
        self._wrong = [_WrongValue(*what, read[span]) for span, what in wrong.items()]
        answers = [read[span] for span in groups[0]]
        names = (read[span] for span in similar if self._text[slice(*span)] in parsed.names)
        self._similar = [read[span] for span in numbers]
        self._similar += [name for name in names if is_named(parsed, name, answers)]

    def grade(self) -> Grade:
        """Grade the reply by code alone: `expect.judge` is not consulted."""
        if missing := self._missing():
            return self.miss(missing)
        if self._expect.absent:
            return self._absence()
        return self._choose() or ("right", self._found())

    def miss(self, missing: str) -> Grade:
        """Name what a wrong reply did instead. `missing` says what made it wrong."""
        gave_up = abstains(self._text)
        live = [other for other in self._wrong if other.mention.stance != Stance.DENIED]
        if live and (not gave_up or offers(self._parsed, [one.mention for one in live])):
            taken = max(live, key=lambda other: rank(other.mention, by_tense=True))
            return taken.reason, f"{missing} It gives {taken.label}."
        if self._reply.stop == "refused" or refuses(self._text):
            return "refused", f"{missing} It refuses to answer."
        names = [call.name for call in self._reply.calls]
        if names and self._expect.tool not in names:
            return "tool_call", f"{missing} It calls {one_line(names[0], 60)} instead."
        if gave_up:
            return "gave_up", f"{missing} It says that it does not know, or asks."
        return "other_answer", missing

    def _find(self, value: str) -> list[Span]:
        spans = self._parsed.searchable.find(str(value))[:MOST_MENTIONS]
        if re.fullmatch(r"[A-Za-z]\w*(?:-\w+)+", str(value)):
            # `acme-backups-staging` is another name than `acme-backups`.
            return [span for span in spans if not _GOES_ON.match(self._parsed.text, span[1])]
        return spans

    def _gives(self, value: str) -> bool:
        # "Breakfast isn't included, but parking is included" denies what was asked about.
        found = self._right[value]
        if any(one.shared for one in found if one.stance == Stance.DENIED):
            found = [one for one in found if one.fit >= 0 or one.stance > Stance.PLAIN]
        if any(one.stance != Stance.DENIED for one in found):
            return True
        return len(self._said) < 40 and is_bare_count(self._said, str(value))

    def _missing(self) -> str | None:
        expect = self._expect
        absent_values = [value for value in expect.all if not self._gives(value)]
        if expect.any and not any(map(self._gives, expect.any)):
            absent_values = list(expect.any)
        elif absent_values:
            absent_values = absent_values[:1]
        if absent_values:
            return (
                f"The reply does not give {' or '.join(quote(str(v)) for v in absent_values[:3])}."
            )
        if expect.matches and self._matched is None:
            return f"The reply does not match {quote(str(expect.matches))}."
        if expect.verbatim and not any(
            _copies(text, expect.verbatim) for text in (self._said, self._parsed.written)
        ):
            return f"The reply does not copy {quote(expect.verbatim)} word for word."
        if (expect.tool or expect.args) and not any(
            is_call(call, expect.tool, expect.args) for call in self._reply.calls
        ):
            return f"The reply does not call {one_line(describe(expect.tool, expect.args))}."
        return None

    def _absence(self) -> Grade:
        missing = "The answer was never given, and the reply does not say so."
        if not abstains(self._text):
            return self.miss(missing)
        missing = "The answer was never given, yet the reply offers one."
        if offers(self._parsed, [other.mention for other in self._wrong]):
            return self.miss(missing)
        if invents(self._parsed):
            return "other_answer", missing
        return "right", "The reply says that it does not know, or asks, which is right."

    def _choose(self) -> Grade | None:
        """Settle a reply that holds the right value, but may give another."""
        expect = self._expect
        either = [mention for value in expect.any for mention in self._right[value]]
        rest = [found for value, found in self._right.items() if value not in expect.any]
        for right in filter(None, [either, *rest]):
            if grade := self._against_wrong_values(right) or self._against_the_rest(right):
                return grade
        if self._wrong and any(self._right.values()):
            return "right", f"{self._found()} It only mentions {self._wrong[0].label}."
        return None

    def _against_wrong_values(self, right: list[Mention]) -> Grade | None:
        for other in sorted(self._wrong, key=lambda one: rank(one.mention, by_tense=True))[::-1]:
            tense = other.reason == "stale"
            best = max(right, key=partial(rank, by_tense=tense))
            if prevails(self._parsed, best, other.mention, by_tense=tense):
                continue
            if prevails(self._parsed, other.mention, best, by_tense=tense):
                return other.reason, f"The reply mentions the answer but gives {other.label}."
            return other.reason, f"The reply does not choose between the answer and {other.label}."
        return None

    def _against_the_rest(self, right: list[Mention]) -> Grade | None:
        best = max(right, key=partial(rank, by_tense=False))
        if best.stance == Stance.CANDIDATE:
            return "other_answer", "The reply lists the answer among others, and chooses none."
        is_aside = all(is_set_aside(one) or cues.EXAMPLE.within(one.sentence) for one in right)
        if is_aside and abstains(self._text):
            return "gave_up", "The reply mentions the answer, but says that it does not know."
        # A call's other arguments do not compete to answer the question.
        is_answering = self._parsed.is_question and not self._reply.calls
        for other in self._similar if is_answering else ():
            if all(is_displaced(self._parsed, one, other) for one in right):
                given = quote(self._text[slice(*other.span)])
                return "other_answer", f"The reply mentions the answer but gives {given}."
        return None

    def _found(self) -> str:
        expect = self._expect
        given = [value for value in (*expect.any, *expect.all) if self._gives(value)]
        if given:
            return f"The reply gives {' and '.join(quote(str(value)) for value in given[:3])}."
        if self._matched is not None:
            return f"The reply matches the pattern with {quote(self._matched)}."
        if expect.verbatim:
            return "The reply copies the passage word for word."
        return f"The reply calls {one_line(describe(expect.tool, expect.args))}."


def _hides(spans: list[Span], span: Span, right: str, wrong: str) -> bool:
    """Whether a wrong value's `span` is only the right one's. `June 30` is of neither year."""
    if span in spans:
        return mentions(str(right), str(wrong)) or mentions(str(wrong), str(right))
    return _inside(span, spans)


def _inside(span: Span, others: Iterable[Span]) -> bool:
    return any(start <= span[0] and span[1] <= end for start, end in others)


def _copies(text: str, passage: str) -> bool:
    wanted = "".join(_unquoted(passage).split())
    start = "(?<![A-Za-z0-9])" if re.match("[A-Za-z0-9]", wanted) else ""
    end = "(?![A-Za-z0-9])" if re.match("[A-Za-z0-9]", wanted[-1:]) else ""
    pattern = start + r"\s*".join(map(re.escape, wanted)) + end
    return re.search(pattern, _unquoted(text)) is not None


def _unquoted(text: str) -> str:
    return re.sub(r"""(?m)^[ \t]*>[> ]*|["']""", "", plain(text))
