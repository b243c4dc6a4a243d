"""The contexts of one suite: the initial run, its controls, and new ones to confirm a drop."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from context_rot.cases.dialogue import generated_sessions
from context_rot.cases.filler import Filler
from context_rot.cases.growing import Grower
from context_rot.cases.model import Case, Context, Slot
from context_rot.cases.probing import ProbeSelector
from context_rot.cases.slots import first_slots, new_draws, new_slots, with_new_filler
from context_rot.config.settings import Suite
from context_rot.core.chat import Tool
from context_rot.core.golden import Probe, Session
from context_rot.core.tokens import Tokenizer

NO_SESSIONS = (
    "Suite `{suite}` has no `sessions`, so its conversations are generated. Your own logs would add"
    " your users' wording, real tool calls and results, and probes mined from what the assistant"
    " had to remember."
)


class Design:
    """Both sides are run on the same cases. `prompt` and `tools` are head's.

    `prompt` gives the prompt's text for a session, and is called only if cases are needed.
    """

    def __init__(
        self,
        suite: Suite,
        sessions: Sequence[Session],
        filler_sessions: Sequence[Session],
        seed: int,
        tokenizer: Tokenizer,
        prompt: Callable[[Session], str] = lambda _: "",
        tools: Sequence[Tool] | None = None,
    ) -> None:
        self._suite = suite
        self._seed = seed
        self._tokenizer = tokenizer
        self._prompt = prompt
        self._tools = tools or ()
        self.sessions = sessions or generated_sessions()
        self.session_count = len({session.key for session in self.sessions})
        mode = suite.filler if isinstance(suite.filler, str) else "sessions"
        filler = Filler(filler_sessions, mode, suite.shuffle_filler, tokenizer)
        self._grower = Grower(filler, tokenizer)

    @cached_property
    def _prober(self) -> ProbeSelector:
        return ProbeSelector(self._suite, self.sessions, self._tokenizer, self._prompt, self._tools)

    @cached_property
    def slots(self) -> list[Slot]:
        return first_slots(self.sessions, self._suite.samples, self._prober, self._seed)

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
    def initial(self) -> list[Context]:
        return [*self.focused, *self.ladder]

    def new_slots(self, length: int, seed: str) -> Iterator[Slot]:
        """Endless slots with new facts, in the initial run's mix, on unused sessions first."""
        return new_slots(self.slots, self.sessions, self._prober, f"{seed}:{length}")

    def new_sessions(self, length: int, seed: str) -> Iterator[Session]:
        """The session of each of `new_slots`, without the work of making its probes."""
        draws = new_draws(self.slots, self.sessions, f"{seed}:{length}")
        return (session for _, session, _ in draws)

    def grow(self, slot: Slot, length: int) -> Context:
        return self._grower.grow(slot, length)

    def focus(self, slot: Slot) -> list[Context]:
        """For each of the slot's probes, the control that holds its evidence alone."""
        return [self._grower.focused(slot, probe) for probe in slot.probes]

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
