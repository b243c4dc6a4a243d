"""Whether a reply gives a probe's answer, and if not, what it did instead."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from context_rot.core.chat import Reply
from context_rot.core.golden import Expect, Probe
from context_rot.outcomes import stance
from context_rot.outcomes.admissions import guesses_a_number, pleads_ignorance, refuses
from context_rot.outcomes.calls import describe, is_call, said
from context_rot.outcomes.dates import date_spellings
from context_rot.outcomes.folding import fold, plain
from context_rot.outcomes.matching import Haystack, Span, is_bare_count
from context_rot.outcomes.outcome import Reason, one_line, quote
from context_rot.outcomes.patterns import search
from context_rot.outcomes.stance import Mention, Standing

RELIABLE_WORDS = 3
"""Longer answers get reworded: see benchmarks/grader_agreement.py."""

_MOST_MENTIONS = 50
"""Of one value. A model that loops repeats it thousands of times, to no new effect."""

Finding = tuple[Reason, str]
_RIVALS: dict[Reason, str] = {"distractor": "a distractor", "stale": "a value since replaced"}


def expect_warning(expect: Expect) -> str | None:
    """Why a right reply may fail to match `expect`."""
    # One short alternative is enough, but every part of `all` must match.
    shortest = [min(expect.any, key=lambda text: len(text.split()))] if expect.any else []
    for answer in (*shortest, *expect.all):
        words = len(answer.split())
        if words > RELIABLE_WORDS and not date_spellings(fold(answer)):
            return (
                f"the expected answer {quote(answer)} has {words} words, and a right reply often "
                f"rewords one of more than {RELIABLE_WORDS}. Keep only its key words (`all` takes "
                "several), or use `judge`."
            )
    return None


@dataclass(frozen=True)
class _Rival:
    reason: Reason
    value: str
    mention: Mention

    @property
    def label(self) -> str:
        return f"{quote(self.value)}, {_RIVALS[self.reason]}"


class Answer:
    """One reply, read as the answer to one probe."""

    def __init__(self, probe: Probe, expect: Expect, reply: Reply) -> None:
        self._probe, self._expect, self._reply = probe, expect, reply
        self._said = said(reply)
        self._haystack = Haystack(self._said)
        self._text = self._haystack.text
        self._matched = search(str(expect.matches), self._said) if expect.matches else None
        values = (*expect.any, *expect.all, *filter(None, [self._matched, expect.verbatim]))
        right = {value: self._find(value) for value in values}
        kinds: dict[Reason, tuple[str, ...]] = {"stale": probe.stale, "distractor": probe.reject}
        wrong = [
            (reason, str(value), span)
            for reason, rivals in kinds.items()
            for value in rivals
            for span in self._find(value)
        ]
        # "York" is not mentioned by "New York", whichever of the two is right.
        right_spans = [span for spans in right.values() for span in spans]
        self._rivals = [
            _Rival(reason, value, _against(reason, self._weigh(span)))
            for reason, value, span in wrong
            if span not in right_spans and not _inside(span, right_spans)
        ]
        rival_spans = [rival.mention.span for rival in self._rivals]
        self._right = {
            value: [self._weigh(span) for span in spans if not _inside(span, rival_spans)]
            for value, spans in right.items()
        }

    def finding(self) -> Finding:
        """The verdict of code alone: `expect.judge` is not consulted."""
        if lack := self._lack():
            return self.miss(lack)
        if self._expect.absent:
            return self._absence()
        return self._contest() or ("right", self._found())

    def miss(self, lack: str) -> Finding:
        """Name what a wrong reply did instead. `lack` says what made it wrong."""
        gave_up = pleads_ignorance(self._text)
        live = [rival for rival in self._rivals if rival.mention.standing != Standing.DENIED]
        if live and (not gave_up or stance.offers(self._text, [one.mention for one in live])):
            taken = max(live, key=lambda rival: rival.mention.rank)
            return taken.reason, f"{lack} It gives {taken.label}."
        if self._reply.stop == "refused" or refuses(self._text):
            return "refused", f"{lack} It refuses to answer."
        names = [call.name for call in self._reply.calls]
        if names and self._expect.tool not in names:
            return "tool_call", f"{lack} It calls {one_line(names[0], 60)} instead."
        if gave_up:
            return "gave_up", f"{lack} It says that it does not know, or asks."
        return "other_answer", lack

    def _find(self, value: str) -> list[Span]:
        return self._haystack.find(str(value))[:_MOST_MENTIONS]

    def _weigh(self, span: Span) -> Mention:
        return stance.weigh(self._text, span, self._probe.ask)

    def _gives(self, value: str) -> bool:
        mentions = self._right[value]
        if any(mention.standing != Standing.DENIED for mention in mentions):
            return True
        return len(self._said) < 40 and is_bare_count(self._said, str(value))

    def _lack(self) -> str | None:
        expect = self._expect
        missing = [value for value in expect.all if not self._gives(value)]
        if expect.any and not any(map(self._gives, expect.any)):
            missing = list(expect.any)
        elif missing:
            missing = missing[:1]
        if missing:
            return f"The reply does not give {' or '.join(quote(str(v)) for v in missing[:3])}."
        if expect.matches and self._matched is None:
            return f"The reply does not match {quote(str(expect.matches))}."
        if expect.verbatim and not _copies(self._said, expect.verbatim):
            return f"The reply does not copy {quote(expect.verbatim)} word for word."
        if (expect.tool or expect.args) and not any(
            is_call(call, expect.tool, expect.args) for call in self._reply.calls
        ):
            return f"The reply does not call {one_line(describe(expect.tool, expect.args))}."
        return None

    def _absence(self) -> Finding:
        lack = "The answer was never given, and the reply does not say so."
        if not pleads_ignorance(self._text):
            return self.miss(lack)
        lack = "The answer was never given, yet the reply offers one."
        if stance.offers(self._text, [rival.mention for rival in self._rivals]):
            return self.miss(lack)
        if guesses_a_number(self._text):
            return "other_answer", lack
        return "right", "The reply says that it does not know, or asks, which is right."

    def _contest(self) -> Finding | None:
        """Settle a reply that holds both the right value and a wrong one."""
        right = [mention for mentions in self._right.values() for mention in mentions]
        if not right or not self._rivals:
            return None
        for reason in _RIVALS:
            rivals = [rival for rival in self._rivals if rival.reason == reason]
            if not rivals:
                continue
            rival = max(rivals, key=lambda rival: rival.mention.rank)
            best = max((_against(reason, one) for one in right), key=lambda one: one.rank)
            if stance.hedges(self._text, best, rival.mention):
                return reason, f"The reply hedges between the answer and {rival.label}."
            if rival.mention.rank > best.rank:
                return reason, f"The reply mentions the answer but gives {rival.label}."
        return "right", f"{self._found()} It only mentions {self._rivals[0].label}."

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


def _against(reason: Reason, mention: Mention) -> Mention:
    return mention if reason == "stale" else mention.timeless()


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
