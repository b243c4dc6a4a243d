"""Neutral filler: synthetic small talk that holds no number, name or fact about the user."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count

from context_rot.core.chat import Exchange, Message
from context_rot.core.hashing import Dice

_SUBJECTS = """
sketching outdoors, baking bread, mending clothes, keeping a journal, learning a language,
growing herbs, making pottery, watching birds, reading poetry, folding paper, taking portraits,
repairing chairs, writing letters, swimming in lakes, making soup, painting walls, knitting socks,
speaking in public, reading maps, composting leaves, binding books, carving spoons, whistling tunes,
pressing flowers, tidying shelves, brewing coffee, flying kites, weaving baskets, telling stories,
drawing cartoons, sharpening knives, pruning hedges, rowing upstream, solving crosswords,
printing by hand, dyeing wool, juggling, stargazing, editing essays, restoring frames
"""
SUBJECTS = tuple(" ".join(subject.split()) for subject in _SUBJECTS.split(","))
_QUESTIONS = (
    "How does a beginner get started with {subject}?",
    "What do people tend to get wrong about {subject}?",
    "Is {subject} hard to pick up later in life?",
    "Why do some people find {subject} so relaxing?",
    "What separates an expert at {subject} from everybody else?",
    "Does {subject} have much in common with {other}?",
    "Which takes more patience, {subject} or {other}?",
    "How would a teacher explain {subject} to a class?",
    "What keeps people interested in {subject} over the years?",
    "Has the way people go about {subject} changed much?",
    "Can {subject} be learned without a teacher?",
    "What makes for a good afternoon of {subject}?",
)
_SENTENCES = (
    "Most people find that {subject} rewards {virtue} far more than talent.",
    "It helps to {habit}, especially {time}.",
    "A common mistake is to {mistake}, which usually ends in {trouble}.",
    "Those who come from {other} often bring {virtue} with them.",
    "Progress tends to feel {pace} at first and then becomes {result}.",
    "Teachers like to say that {virtue} matters more than equipment.",
    "When things go badly, the cure is often to {habit}.",
    "There is little to gain from trying to {mistake}.",
    "With enough {virtue}, the results become {result}.",
    "Many enthusiasts prefer to practise {time}, when there are fewer interruptions.",
    "Compared with {other}, the early stages are rather {pace}.",
    "Some {trouble} is part of the process and passes with {virtue}.",
    "Older guides advise learners to {habit}, and that advice has aged well.",
    "The urge to {mistake} fades once the basics feel {result}.",
    "Groups that meet {time} give beginners a chance to {habit}.",
    "In the end, {subject} is mostly a matter of {virtue}.",
)
_SLOTS = {
    "virtue": "patience|curiosity|steady practice|close attention|good humour|a light touch|"
    "persistence|an open mind|careful preparation|a sense of rhythm",
    "habit": "slow down and look again|keep the sessions short|watch somebody more experienced|"
    "take brief notes|repeat the simplest exercise|lay everything out beforehand|"
    "ask for honest opinions|rest before getting tired|compare old attempts with recent ones",
    "time": "early in the morning|after a walk|on quiet evenings|at the weekend|in good daylight|"
    "during the colder months|before a meal",
    "mistake": "rush the preparation|buy too much gear|copy the experts too soon|skip the basics|"
    "change everything at once|aim for perfection|practise only the easy parts",
    "trouble": "frustration|wasted effort|uneven work|confusion|boredom|disappointment",
    "pace": "slow|uneven|gentle|awkward|surprisingly quick|repetitive",
    "result": "dependable|natural|more satisfying|easier to judge|consistent|almost effortless",
}
_CHOICES = {slot: tuple(words.split("|")) for slot, words in _SLOTS.items()}
_VOLUME = 2048


def neutral_filler(seed: str) -> Iterator[Exchange]:
    """An endless run of exchanges.

    Every seed walks the same numbered exchanges in its own order, so that contexts share the
    work of making and counting them.
    """
    dice = Dice("neutral", seed)
    for volume in count():
        start, odd_stride = dice.below(_VOLUME), dice.below(_VOLUME) | 1
        for step in range(_VOLUME):
            yield _exchange(volume * _VOLUME + (start + step * odd_stride) % _VOLUME)


@lru_cache(maxsize=16 * _VOLUME)
def _exchange(number: int) -> Exchange:
    dice = Dice("neutral exchange", number)
    subject, other = dice.sample(SUBJECTS, 2)

    def fill(frame: str) -> str:
        words = {slot: dice.pick(pool) for slot, pool in _CHOICES.items() if f"{{{slot}}}" in frame}
        return frame.format(subject=subject, other=other, **words)

    answer = " ".join(map(fill, dice.sample(_SENTENCES, dice.between(1, 8))))
    return (Message("user", fill(dice.pick(_QUESTIONS))), Message("assistant", answer))
