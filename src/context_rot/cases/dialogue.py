"""Generated dialogue: questions and advice that suit any assistant and hold no name or number."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count

from context_rot.core.chat import Exchange, Message
from context_rot.core.golden import Session
from context_rot.core.hashing import SeededRandom

_TOPICS = """
keeping track of open requests, handing work over to a colleague, planning for a busy week,
checking details before confirming, keeping records tidy, comparing several options,
changing plans at short notice, following up on a delay, writing a clear request,
sorting out a misunderstanding, setting priorities, reviewing past decisions, preparing for a
deadline, avoiding duplicate work, explaining a problem, keeping everyone informed, getting
approval in time, spotting mistakes early, breaking up a large task, closing old requests,
estimating how long things take, asking for a second opinion, undoing a change safely, agreeing on
next steps, collecting the right documents, covering for someone who is away, reporting progress,
dealing with interruptions, making a checklist, deciding what can wait
"""
TOPICS = tuple(" ".join(topic.split()) for topic in _TOPICS.split(","))
_OPENINGS = (
    "While I have you, how should I go about {topic}?",
    "On another subject, what tends to go wrong with {topic}?",
    "I could also use some advice on {topic}.",
    "A general question: is there a good routine for {topic}?",
    "I would like to get better at {topic}. Where do I start?",
    "Separately, do you have any tips on {topic}?",
)
_FOLLOW_UPS = (
    "That makes sense. What if {obstacle}?",
    "And how does that fit with {other}?",
    "Is there a simpler way, for when {obstacle}?",
    "How would I know that it is working?",
    "I tried something like that, but {obstacle}. What then?",
    "Would you do the same for {other}?",
    "Could you go into more detail on that?",
    "What else should I watch out for {time}?",
)
_BACKGROUND = (
    "It usually comes up {time}.",
    "Last time it ended in {trouble}, because {obstacle}.",
    "I know that I tend to {mistake}.",
    "A colleague suggested that I {habit}.",
    "It gets mixed up with {other} quite often.",
    "What I am after is {virtue}, more than anything.",
    "So far I have tried to {habit}, with mixed results.",
    "I would like the whole thing to be {result}.",
)
_ADVICE = (
    "With {topic}, {virtue} matters more than speed.",
    "It helps to {habit}, especially {time}.",
    "A common mistake is to {mistake}, which usually ends in {trouble}.",
    "The same approach works for {other}.",
    "If {obstacle}, the safest step is to {habit}.",
    "After a few rounds the process becomes {result}.",
    "When things go badly, the cure is often to {habit}.",
    "There is little to gain if you {mistake}.",
    "With enough {virtue}, the outcome is {result}.",
    "Set aside a moment {time} to {habit}.",
    "Compared with {other}, this depends more on {virtue}.",
    "Some {trouble} is normal at first and passes with {virtue}.",
    "You will be tempted to {mistake} when {obstacle}.",
    "A good sign is that {topic} starts to feel {result}.",
    "To avoid {trouble}, {habit}.",
    "In short, {topic} is mostly a matter of {virtue}.",
)
_PHRASES = {
    "virtue": "consistency|clarity|a steady routine|close attention|good timing|preparation|"
    "patience|plain wording|early notice|a clear owner",
    "habit": "write down what was agreed|keep each step small|confirm the details first|"
    "take brief notes|finish the simplest part first|gather everything beforehand|"
    "ask when something is unclear|leave some slack in the plan|look over the result afterwards",
    "time": "at the start of the day|before a deadline|after a change of plan|"
    "at the end of the week|during busy periods|before a handover|after a break",
    "mistake": "rush the preparation|rely on memory|leave it until the last moment|skip the review|"
    "change everything at once|aim for perfection|assume that others already know",
    "trouble": "frustration|wasted effort|rework|confusion|delay|needless back and forth",
    "obstacle": "time is short|the details keep changing|several people are involved|"
    "nobody answers|the information is incomplete|something urgent comes up",
    "result": "dependable|natural|predictable|easier to review|consistent|almost effortless",
}
_CHOICES = {slot: tuple(phrases.split("|")) for slot, phrases in _PHRASES.items()}
ASIDES: tuple[Exchange, ...] = tuple(
    (Message("user", remark), Message("assistant", reply))
    for remark, reply in (
        ("Give me a moment, I am looking something up.", "Of course, take your time."),
        ("Are you still there?", "Yes, I am here."),
        ("Thanks.", "Any time."),
    )
)
"""Exchanges short enough to fill the last gap in a history."""
_TURNS_ON_A_TOPIC = 4
_GENERATED_SESSIONS = 100
_THREADS_IN_A_VOLUME = 512
_SENTENCES_IN_A_PARAGRAPH = 6


def dialogue(seed: str) -> Iterator[Exchange]:
    """Endless short exchanges, a few on each topic.

    Every seed walks the same numbered threads in its own order, so that histories share the work
    of making and counting them.
    """
    dice, size = SeededRandom("dialogue", seed), _THREADS_IN_A_VOLUME
    for volume in count():
        start, odd_stride = dice.below(size), dice.below(size) | 1
        for step in range(size):
            yield from _thread(volume * size + (start + step * odd_stride) % size)


def generated_sessions() -> list[Session]:
    """The sessions of a suite that has no logs."""
    return [
        Session(f"generated#{number}", sum(_thread(-number), ()))
        for number in range(1, _GENERATED_SESSIONS + 1)
    ]


def growing_dialogue(seed: str) -> Iterator[Exchange]:
    """Endless exchanges that get longer, so that about 150 of them reach 128k tokens."""
    dice = SeededRandom("growing dialogue", seed)
    for turn in count():
        if turn % _TURNS_ON_A_TOPIC == 0:
            topic = dice.pick(TOPICS)
        background, advice = min(turn // 6, 16), min(2 + turn * 2 // 3, 250)
        yield _exchange(dice, topic, turn % _TURNS_ON_A_TOPIC == 0, background, advice)


@lru_cache(maxsize=16 * _THREADS_IN_A_VOLUME)
def _thread(number: int) -> tuple[Exchange, ...]:
    dice = SeededRandom("thread", number)
    topic = dice.pick(TOPICS)
    return tuple(
        _exchange(dice, topic, turn == 0, dice.below(2), dice.between(1, 8))
        for turn in range(_TURNS_ON_A_TOPIC)
    )


def _exchange(
    dice: SeededRandom, topic: str, opens: bool, background: int, advice: int
) -> Exchange:
    """`background` and `advice` are numbers of sentences."""
    words = _Words(dice, topic)
    question = dice.pick(_OPENINGS if opens else _FOLLOW_UPS).format_map(words)
    asked = " ".join([question, *_paragraphs(_BACKGROUND, background, words)])
    answer = "\n\n".join(_paragraphs(_ADVICE, advice, words))
    return Message("user", asked), Message("assistant", answer)


class _Words:
    """Fills each blank of a sentence with a new choice."""

    def __init__(self, dice: SeededRandom, topic: str) -> None:
        self.dice = dice
        self._topic = topic

    def __getitem__(self, blank: str) -> str:
        if blank == "other":
            return self.dice.pick([topic for topic in TOPICS if topic != self._topic])
        return self._topic if blank == "topic" else self.dice.pick(_CHOICES[blank])


def _paragraphs(frames: tuple[str, ...], sentences: int, words: _Words) -> Iterator[str]:
    for left in range(sentences, 0, -_SENTENCES_IN_A_PARAGRAPH):
        chosen = words.dice.sample(frames, min(left, _SENTENCES_IN_A_PARAGRAPH))
        yield " ".join(frame.format_map(words) for frame in chosen)
