"""The `retrieve` policy: BM25 over earlier exchanges and their documents."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from context_rot.core.chat import Document, Exchange, Message, document_text, split_exchanges

# Scripts without spaces are matched character by character.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W_\u0e00-\u0e7f\u3040-\u9fff]+")
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


class Index:
    def __init__(self, history: Sequence[Message]) -> None:
        bare = [replace(m, documents=()) if m.documents else m for m in history]
        self._exchanges: list[Exchange] = split_exchanges(bare)
        self._documents: list[Document] = [d for message in history for d in message.documents]
        texts = ["\n".join(message.content for message in e) for e in self._exchanges]
        self._words = [_words(text) for text in (*texts, *map(document_text, self._documents))]
        self._sizes = [words.total() for words in self._words]

    def retrieve(self, question: Message, count: int) -> tuple[list[Message], Message]:
        """The nearest exchanges in their own order, and the question with the nearest documents."""
        scores = self._scores(question.text)
        # Of equals, the later is likelier to be current.
        best = sorted(sorted(range(len(scores)), key=lambda n: (scores[n], n))[-count:])
        split = len(self._exchanges)
        history = [message for n in best if n < split for message in self._exchanges[n]]
        found = tuple(self._documents[n - split] for n in best if n >= split)
        return history, replace(question, documents=found + question.documents)

    def _scores(self, query: str) -> list[float]:
        scores = [0.0] * len(self._words)
        usual = sum(self._sizes) / max(len(self._sizes), 1)
        for word in _words(query):
            holders = [n for n, words in enumerate(self._words) if word in words]
            rarity = math.log(1 + (len(scores) - len(holders) + 0.5) / (len(holders) + 0.5))
            for n in holders:
                times = self._words[n][word]
                bulk = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * self._sizes[n] / usual
                scores[n] += rarity * times / (times + _SATURATION * bulk)
        # Machines differ in a logarithm's last digit, which must not reorder a tie.
        return [round(score, 9) for score in scores]


def _words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text.casefold()))
