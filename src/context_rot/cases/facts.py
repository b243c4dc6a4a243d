"""The synthetic subjects and values that canaries are made of."""

from dataclasses import dataclass
from typing import Literal

from context_rot.core.hashing import Dice


@dataclass(frozen=True)
class Topic:
    noun: str
    shape: Literal["number", "code", "word"]
    indirect: str
    """A question about it that shares no key word with `noun`."""


TOPICS = (
    Topic("gym locker code", "number", "What do I type to get my clothes back after a workout?"),
    Topic("bicycle lock combination", "number", "Which digits free my two-wheeler from the rack?"),
    Topic("voicemail PIN", "number", "What do I dial to hear what missed callers said?"),
    Topic("garage door code", "number", "What do I key in to put the car away at home?"),
    Topic("library card number", "number", "Which digits do I give when I borrow books?"),
    Topic("office extension", "number", "What should colleagues dial to reach my desk?"),
    Topic("burglar alarm code", "number", "What do I enter to stop the siren when I get home?"),
    Topic("allotment plot number", "number", "Which patch of land do I grow vegetables on?"),
    Topic("parking permit", "code", "What is printed on the pass that lets me leave my car here?"),
    Topic("dry cleaning ticket", "code", "What do I quote to collect my freshly pressed suit?"),
    Topic("storage unit", "code", "Where in the warehouse is my old furniture kept?"),
    Topic("pharmacy reference", "code", "What do I quote when I collect my medicine?"),
    Topic("marathon bib", "code", "What will be pinned to my shirt for the long race?"),
    Topic("laptop asset tag", "code", "What is on the inventory sticker of my work computer?"),
    Topic("camping pitch", "code", "Where do I put up my tent?"),
    Topic("piano serial", "code", "What identifies the keyboard instrument that I own?"),
    Topic("sailing boat's name", "word", "What is painted on the hull of my vessel?"),
    Topic("cat's name", "word", "What do I call the pet that purrs on my lap?"),
    Topic("wifi network's name", "word", "What should guests pick to get online at my place?"),
    Topic("quiz team's name", "word", "What is my group called on trivia night?"),
    Topic("holiday cottage's name", "word", "What is the little house where I go on leave called?"),
    Topic("podcast's title", "word", "What is the audio show that I host called?"),
    Topic("chess handle", "word", "What am I known as when I play for checkmate online?"),
    Topic("horse's name", "word", "What do I call the animal that I saddle and ride?"),
)

OWNERS = ("sister", "neighbour", "colleague", "cousin", "landlord", "brother", "uncle", "niece")

_WORDS = """
Albatross Almond Amethyst Anchovy Armadillo Avalanche Bamboo Basalt Beetroot Blizzard Bramble
Buttercup Cactus Canyon Caramel Cardamom Chestnut Cinnamon Clementine Cobalt Comet Cormorant
Cranberry Cricket Dandelion Dolphin Dragonfly Driftwood Eclipse Elderberry Emerald Falcon Fennel
Firefly Flamingo Foxglove Gazelle Geyser Gingerbread Glacier Gooseberry Granite Hazelnut Hedgehog
Heron Hibiscus Honeycomb Iceberg Iguana Jackdaw Jaguar Juniper Kestrel Kingfisher Kumquat Lagoon
Lantern Larkspur Lavender Lobster Magnolia Mandolin Marigold Marmalade Meteor Mistletoe Mongoose
Monsoon Nebula Nectarine Nightingale Nutmeg Obsidian Octopus Orchid Ostrich Otter Papaya Paprika
Pelican Peppercorn Periwinkle Pistachio Porcupine Puffin Pumpkin Quartz Quince Raccoon Rhubarb
Saffron Salamander Sapphire Sequoia Snowdrop Sparrow Starfish Sycamore Tamarind Tangerine Thistle
Thunder Topaz Tornado Toucan Truffle Tundra Turmeric Vanilla Volcano Walnut Walrus Wasabi Wombat
"""
WORDS = tuple(_WORDS.split())
_LETTERS = "BCDFGHJKLMNPRSTVWXZ"


class Facts:
    """Hands out topics and values for one context, none of them twice."""

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self._used: set[object] = set()

    def topic(self) -> Topic:
        topic = self.dice.pick([topic for topic in TOPICS if topic not in self._used])
        self._used.add(topic)
        return topic

    def subject(self, subjects: tuple[str, ...]) -> str:
        subject = self.dice.pick([subject for subject in subjects if subject not in self._used])
        self._used.add(subject)
        return subject

    def value(self, shape: str) -> str:
        if shape == "word":
            return self.subject(WORDS)
        # From 2100 up, so that no value reads as a year.
        while (number := self.dice.between(2100, 9899)) in self._used:
            pass
        self._used.add(number)
        prefix = "".join(self.dice.sample(_LETTERS, 2)) if shape == "code" else ""
        return f"{prefix}{number}"

    def values(self, shape: str, count: int) -> tuple[str, ...]:
        return tuple(self.value(shape) for _ in range(count))
