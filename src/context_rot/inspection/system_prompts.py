"""Finds system prompts that are lost or sent twice."""

from collections import Counter
from collections.abc import Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from context_rot.core.chat import Request
from context_rot.inspection.text import MARK, masked_sentences, share_in, size, split_sentences

# A prompt may have parts that come and go, such as memories or a greeting for new users.
_STILL_THERE = 0.2
_MOST_AGENTS = 20
# Of the text around a summary. More than this is a prompt that holds one.
_LONGEST_HEADING = 300
_LONGEST_FOLDED = 20_000


class _Agent(NamedTuple):
    tools: frozenset[str]
    prompt: frozenset[str]
    """The sentences of its longest system message."""
    system: frozenset[str]
    """Those of all its system messages."""


class SystemPrompts:
    """The system prompts of one session's agents."""

    def __init__(self, conversation: Set[str]) -> None:
        self._conversation = conversation
        """The masked sentences of the turns that are played, which are no part of a prompt."""
        self._agents: list[_Agent] = []

    def is_lost(self, request: Request, system: Sequence[str]) -> bool:
        """Give it each main request in turn, with the texts of its system messages."""
        names = frozenset(tool.name for tool in request.tools)
        # With wholly other tools it is another agent, which need not have a prompt.
        known = [agent for agent in self._agents if agent.tools == names or agent.tools & names]
        # Some frameworks fold the prompt into the first user turn.
        texts = system or [message.text[:_LONGEST_FOLDED] for message in request.messages[:1]]
        sent = {sentence for text in texts for sentence in masked_sentences(text)}
        if any(share_in(agent.prompt, sent) >= _STILL_THERE for agent in known):
            return False
        own = [
            sentences
            for text in system
            if size(sentences := self._sentences(text)) > _LONGEST_HEADING or not MARK.search(text)
        ]
        longest = max(own, key=size, default=frozenset())
        if longest and all(share_in(longest, agent.system) < 0.5 for agent in known):
            self._agents[_MOST_AGENTS:] = [_Agent(names, longest, frozenset().union(*own))]
            return False  # a handoff
        return bool(known)

    def _sentences(self, text: str) -> frozenset[str]:
        return frozenset(masked_sentences(text)) - self._conversation


@lru_cache(maxsize=8)
def is_repeated(system: tuple[str, ...]) -> bool:
    """Whether most of the system text is there twice, in one message or in several."""
    prompt = next((text for text in system if not MARK.search(text)), "")
    counts = Counter(sentence for text in system for sentence in split_sentences(text))
    sentences = set(split_sentences(prompt))
    return share_in(sentences, {sentence for sentence, n in counts.items() if n > 1}) > 0.8
