"""The action's inputs, from flags or from `INPUT_` variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from context_rot.core.errors import InputError, suggest
from context_rot.core.units import parse_shard, parse_words
from context_rot.report.model import FAIL_ON

DEFAULTS = {
    "config": "context-rot.yml",
    "mode": "check",
    "shard": "",
    "github-token": "",
    "comment": "true",
    "fail-on": "",
    "refresh": "false",
    "cache-dir": "",
    "report-dir": "",
}
MODES = ("check", "baseline", "replay", "comment")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


@dataclass(frozen=True)
class Inputs:
    """Kept as they were typed, so that a wrong one can still be reported in the right comment."""

    typed: Mapping[str, str] = field(repr=False)

    def __getitem__(self, name: str) -> str:
        return self.typed[name]

    @property
    def mode(self) -> str:
        return self["mode"].lower()

    @property
    def comment(self) -> bool:
        return self["comment"].lower() not in _NO

    @property
    def refresh(self) -> bool:
        return self["refresh"].lower() in _YES

    @property
    def fail_on(self) -> frozenset[str]:
        return parse_words(self["fail-on"])

    @property
    def shard(self) -> tuple[int, int]:
        try:
            return parse_shard(self["shard"])
        except ValueError as error:
            raise self._wrong("shard", "names no share", str(error)) from None

    def validate(self) -> None:
        if self.mode not in MODES:
            raise self._wrong("mode", "is not a mode", suggest(self.mode, MODES))
        for name in ("comment", "refresh"):
            if self[name].lower() not in _YES + _NO:
                raise self._wrong(name, "is neither true nor false", "Write `true` or `false`.")
        for word in sorted(self.fail_on.difference(FAIL_ON)):
            raise self._wrong("fail-on", f"holds the unknown `{word}`", suggest(word, FAIL_ON))
        if self["shard"] and self.mode != "replay":
            raise self._wrong("shard", "has no effect here", "Remove it, or set `mode: replay`.")

    def _wrong(self, name: str, fault: str, remedy: str) -> InputError:
        return InputError(f"input {name}", f"`{self[name]}` {fault}", remedy)


def read_inputs(env: Mapping[str, str], overrides: Mapping[str, str]) -> Inputs:
    """The runner keeps the hyphen in `INPUT_FAIL-ON`; a shell can only set `INPUT_FAIL_ON`."""

    def value(name: str) -> str:
        plain = name.replace("-", "_")
        given = (
            overrides.get(name),
            env.get(f"INPUT_{name.upper()}"),
            env.get(f"INPUT_{plain.upper()}"),
        )
        return next((text.strip() for text in given if text and text.strip()), DEFAULTS[name])

    return Inputs({name: value(name) for name in DEFAULTS})
