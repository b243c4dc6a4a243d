"""A reply and its question, prepared for reading the words around a value."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from context_rot.core.chat import Reply
from context_rot.core.golden import Probe
from context_rot.grading import cues
from context_rot.grading.language import likeliest_language
from context_rot.grading.layout import Passage, json_cells, passages
from context_rot.grading.matching import SearchableText
from context_rot.grading.normalize import fold, plain

_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[\u30a0-\u30ff]+|[\u4e00-\u9fff]")
_FUNCTION_CHARACTERS = frozenset("我你您的是为了在吗什么多少哪个私何")
_SON = re.compile(r"\b(?:my|your) son\b")
_STEM = 5


class ParsedReply:
    """A reply's passages as folded text, and the words of the question that it answers."""

    def __init__(self, reply: Reply, probe: Probe, answers: Sequence[str]) -> None:
        self._said, self._asked = reply.text, probe.ask
        cells = (cell for call in reply.calls for cell in json_cells(call.args) if not cell.is_key)
        self._passages = [one for one in (*passages(reply.text), *cells) if one.text.strip()]
        self.written = "\n".join(one.text for one in self._passages)
        is_ambiguous = re.search(r"\b[0-9]{1,2}(?:/[0-9]|-[0-9]{1,2}-[0-9]{4}\b)", self.written)
        self.searchable = SearchableText(
            self.written, day_first=bool(is_ambiguous) and self.language != "en"
        )
        self.text = self.searchable.text
        asked = fold(probe.ask)
        # "What is my code? If I never said, say so." asks only its first sentence.
        self.question = "".join(re.findall(r"(?:^|(?<=[.?!] ))(?:[^.?!]|\.\S)*+\?", asked)) or asked
        # A probe that is cut from a log may end on a remark, which a list can rightly answer.
        self.is_question = "?" in asked or cues.REQUEST.within(asked)
        self._values = (*answers, *probe.stale, *probe.reject)
        # A probe with stale values wants the newest, however its question is put.
        self.wants_former = not probe.stale and cues.ASKS_FOR_FORMER.within(self.question)

    @cached_property
    def language(self) -> str:
        """The reply's, or with a reply of very few words, the question's too."""
        is_telling = len(re.findall(r"[^\W\d_]{2,}", self._said)) > 3
        return likeliest_language(self._said if is_telling else f"{self._asked}\n{self._said}")

    @cached_property
    def asked(self) -> set[str]:
        """The stems of the words that say what the question is about."""
        return stems(self.question)

    @cached_property
    def subject(self) -> set[str]:
        """Those less the kind of answer, which replies leave out: the `time` of `what time`."""
        return stems(re.sub(r"^(?:what|which) \w+", "", self.question))

    @cached_property
    def value_stems(self) -> set[str]:
        """The words of the probe's values, right and wrong, which describe no other value."""
        return stems(fold(" ".join(map(str, self._values)))) - self.asked

    @cached_property
    def names(self) -> set[str]:
        """The words that the reply writes with a capital, folded."""
        words = set(re.findall(r"[^\W\d_]{2,}", plain(self.written)))
        return {fold(word) for word in words if word != word.lower() and stems(fold(word))}

    @cached_property
    def name_stems(self) -> set[str]:
        """The stems of the names in the question and the reply, which tell subjects apart."""
        words = re.findall(r"(?<=\w )[^\W\d_]{2,}", f"{self._asked}\n{plain(self.written)}")
        return stems(fold(" ".join(word for word in words if word[0].isupper())))

    @cached_property
    def bold(self) -> set[str]:
        return {fold(text).strip(".") for text in re.findall(r"\*\*([^*\n]+)\*\*", self.written)}

    def holds_value(self, text: str) -> bool:
        """Whether `text` holds one of the probe's values, right or wrong."""
        return any(map(SearchableText(text).holds, map(str, self._values)))

    def passage_at(self, position: int) -> Passage:
        """The passage that holds this position of `text`."""
        line = self.text.count("\n", 0, position)
        return self._passages[bisect_right(self._first_lines, line) - 1]

    @cached_property
    def _first_lines(self) -> list[int]:
        lines = [0]
        for passage in self._passages[:-1]:
            lines.append(lines[-1] + plain(passage.text).count("\n") + 1)
        return lines


def stems(folded: str) -> set[str]:
    """The beginnings of the words that carry meaning, so that `booked` agrees with `booking`."""
    # Alone, `son` is Spanish or French filler.
    folded = _SON.sub("sons", folded)
    return {
        re.sub(r"(?<=...)(?:ing|e?d|e?s|e)$", "", word)[:_STEM]
        for word in set(_WORD.findall(folded))
        if word.isalpha() and word not in _FUNCTION_CHARACTERS and not cues.FILLER.is_all_of(word)
    }
