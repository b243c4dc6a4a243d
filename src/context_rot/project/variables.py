"""Lets each side of a change keep its own names for the variables that fixtures supply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from context_rot.core.golden import Probe, Session

Vars = Mapping[str, Any]


def fixture_vars(sessions: Sequence[Session]) -> dict[str, Vars]:
    """The `vars` of each session and probe that has any, by its name."""
    found = {session.name: session.vars for session in sessions}
    found |= {f"{s.name}: {probe.id}": probe.vars for s in sessions for probe in s.probes}
    return {name: values for name, values in found.items() if values}


@dataclass(frozen=True)
class OwnVars:
    """One side's variables that the sessions under test lack, as after a rename."""

    by_name: Mapping[str, Vars] = field(default_factory=dict)
    """As `fixture_vars` gives them."""
    default: Vars = field(default_factory=dict)
    """For a session that only the other side has."""

    @classmethod
    def of(cls, own: Mapping[str, Vars], tested: Sequence[Session], suite: Vars) -> "OwnVars":
        """Pick out the variables in `own` that no tested session has.

        `suite` holds that side's `vars` from the config, which need no default.
        """
        shared = {key for values in fixture_vars(tested).values() for key in values}
        by_name = {
            name: extra
            for name, values in own.items()
            if (extra := {key: value for key, value in values.items() if key not in shared})
        }
        everyone = {k: v for extra in reversed(by_name.values()) for k, v in extra.items()}
        return cls(by_name, {k: v for k, v in everyone.items() if k not in suite})

    def __bool__(self) -> bool:
        return bool(self.by_name)

    def session(self, session: Session) -> Session:
        own = self.by_name.get(session.name, self.default)
        return replace(session, vars={**own, **session.vars})

    def probe(self, session: Session, probe: Probe) -> Probe:
        own = self.by_name.get(f"{session.name}: {probe.id}", {})
        return replace(probe, vars={**own, **probe.vars})
