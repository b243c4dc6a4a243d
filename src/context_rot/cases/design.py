"""All the contexts of one suite: the first look, its controls, and fresh ones to confirm with."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from context_rot.cases.filler import Filler
from context_rot.cases.growing import Grower
from context_rot.cases.model import Case, Context
from context_rot.cases.slots import first_slots, fresh_slots, with_new_filler
from context_rot.core.golden import Probe, Session
from context_rot.core.settings import Suite
from context_rot.core.tokens import Tokenizer


class Design:
    def __init__(
        self,
        suite: Suite,
        sessions: Sequence[Session],
        filler_sessions: Sequence[Session],
        seed: int,
        tokenizer: Tokenizer,
    ) -> None:
        self._suite = suite
        mode = suite.filler if isinstance(suite.filler, str) else "sessions"
        filler = Filler(filler_sessions, mode, suite.shuffle_filler, tokenizer)
        self._grower = Grower(filler, tokenizer)
        self.slots = first_slots(sessions, suite.samples, suite.canaries, seed)

    @cached_property
    def ladder(self) -> list[Context]:
        """Each slot at each length, so that lengths differ in nothing but length."""
        return _distinct(self._grower.grow(s, n) for n in self._suite.lengths for s in self.slots)

    @cached_property
    def focused(self) -> list[Context]:
        return _distinct(self._grower.focused(s, probe) for s in self.slots for probe in s.probes)

    @cached_property
    def blind(self) -> list[Context]:
        pairs = ((s, probe) for s in self.slots for probe in s.probes if _needs_evidence(probe))
        return _distinct(self._grower.blind(slot, probe) for slot, probe in pairs)

    @property
    def first_look(self) -> list[Context]:
        return [*self.focused, *self.ladder]

    def fresh(self, length: int, seed: str) -> Iterator[Context]:
        slots = fresh_slots(self.slots, self._suite.canaries, f"{seed}:{length}")
        return (self._grower.grow(slot, length) for slot in slots)

    def again(self, case: Case, seed: str) -> Case:
        """The same probe at the same depth and length, amid other filler."""
        slot = with_new_filler(case.context.slot, seed)
        return Case(self._grower.grow(slot, case.length), case.probe)


def _needs_evidence(probe: Probe) -> bool:
    """Whether passing with none would show the probe to be guessable."""
    return bool(probe.evidence or probe.plants) and not (probe.expect and probe.expect.absent)


def _distinct(contexts: Iterable[Context]) -> list[Context]:
    """Slots of one written probe can come out the same, and a case counts once."""
    return list({c.cases[0].id: c for c in contexts}.values())
