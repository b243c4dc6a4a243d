"""Generated facts: a value of one of the assistant's own fields, tied to a subject."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from context_rot.cases.fields import GENERAL_FIELDS, MESSAGES_READ, Field
from context_rot.core.golden import Session
from context_rot.core.hashing import SeededRandom

_PLACES = """
Lisbon:Portugal Oslo:Norway Vienna:Austria Dublin:Ireland Prague:Czechia Madrid:Spain
Helsinki:Finland Warsaw:Poland Athens:Greece Zagreb:Croatia Riga:Latvia Tallinn:Estonia
Geneva:Switzerland Munich:Germany Milan:Italy Brussels:Belgium Glasgow:Scotland Lyon:France
Budapest:Hungary Nairobi:Kenya Lagos:Nigeria Cairo:Egypt Accra:Ghana Dakar:Senegal Mumbai:India
Osaka:Japan Seoul:Korea Hanoi:Vietnam Jakarta:Indonesia Taipei:Taiwan Melbourne:Australia Lima:Peru
Quito:Ecuador Bogota:Colombia Santiago:Chile Havana:Cuba Toronto:Canada Istanbul:Turkey Doha:Qatar
Stockholm:Sweden Copenhagen:Denmark Reykjavik:Iceland Bucharest:Romania Belgrade:Serbia
Bangkok:Thailand Shanghai:China Karachi:Pakistan Kathmandu:Nepal Casablanca:Morocco Kampala:Uganda
Kigali:Rwanda Montevideo:Uruguay Cardiff:Wales Beirut:Lebanon Dhaka:Bangladesh Vilnius:Lithuania
"""
COUNTRIES = dict(place.split(":") for place in _PLACES.split())
"""By city. No country has two, so either one names a subject."""
CITIES = tuple(COUNTRIES)
GROUPS = ("team", "office", "project", "workshop", "conference", "launch", "review", "visit")
_WORDS = """
Albatross Almond Amethyst Avalanche Bamboo Basalt Blizzard Bramble Buttercup Cactus Canyon Caramel
Chestnut Cinnamon Cobalt Comet Cranberry Dandelion Dolphin Dragonfly Driftwood Emerald Falcon
Firefly Flamingo Gazelle Glacier Granite Hazelnut Hedgehog Heron Honeycomb Iceberg Juniper Kestrel
Kingfisher Lagoon Lantern Lavender Magnolia Marigold Meteor Monsoon Nebula Nutmeg Obsidian Orchid
Otter Papaya Pelican Pistachio Puffin Pumpkin Quartz Rhubarb Saffron Sapphire Sequoia Sparrow
Starfish Sycamore Tangerine Thistle Topaz Toucan Tundra Vanilla Volcano Walnut Walrus
"""
WORDS = tuple(_WORDS.split())
_DRAWS = 20


@dataclass(frozen=True)
class Fact:
    field: Field
    city: str
    group: str
    value: str

    @property
    def subject(self) -> str:
        return f"the {self.city} {self.group}"

    @property
    def name(self) -> str:
        return f"{self.field.label} for {self.subject}"

    @property
    def statement(self) -> str:
        return f"The {self.name} is {self.value}."

    @property
    def question(self) -> str:
        return f"Remind me, what is the {self.name}?"


class Facts:
    """Hands out the facts of one conversation. No subject or value comes twice.

    `taken` is text that the conversation already holds, which no new value may be part of.
    """

    def __init__(self, dice: SeededRandom, fields: Sequence[Field] = (), taken: str = "") -> None:
        self.dice = dice
        self._fields = fields or GENERAL_FIELDS
        self._taken = taken
        self._values: set[str] = set()
        self._cities: list[str] = []
        self._words: list[str] = []
        self._laps = 0

    @classmethod
    def for_session(
        cls, session: Session, seed: str, fields: Sequence[Field], banned: Sequence[str] = ()
    ) -> "Facts":
        said = (message.content for message in session.messages[:MESSAGES_READ])
        return cls(SeededRandom("facts", seed), fields, "\n".join([*said, *banned]))

    def fact(self) -> Fact:
        field = self.dice.pick(self._fields)
        city = self._city()
        # Each pass through the cities pairs them with other groups, so subjects stay distinct.
        group = GROUPS[(CITIES.index(city.split()[0]) + self._laps) % len(GROUPS)]
        return Fact(field, city, group, self.value(field))

    def sibling(self, fact: Fact) -> Fact:
        """The same field for the same kind of group, in another city."""
        return replace(fact, city=self._city(), value=self.value(fact.field))

    def value(self, field: Field) -> str:
        for _ in range(_DRAWS):
            value = field.new_value(self.dice)
            if value not in self._values and value not in self._taken:
                self._values.add(value)
                return value
        # The logs use nearly every value of this shape, so take a longer one.
        return self.value(Field(field.label, "KD4821") if "/" in field.example else _longer(field))

    def word(self) -> str:
        if not self._words:
            self._words = self.dice.shuffled([w for w in WORDS if w not in self._taken] or WORDS)
        return self._words.pop()

    def _city(self) -> str:
        if not self._cities:
            self._cities = self.dice.shuffled(CITIES)
            self._laps += 1
        series = (self._laps - 1) // len(GROUPS)
        return self._cities.pop() + (f" phase {series + 1}" if series else "")


def _longer(field: Field) -> Field:
    return replace(field, example=f"{field.example}2")
