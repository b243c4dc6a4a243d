"""The action's inputs, from flags or from `INPUT_` variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from context_rot.core.errors import InputError, suggest
from context_rot.core.units import parse_shard, parse_words
from context_rot.files.git import COMMIT_HASH
from context_rot.report.model import FAIL_ON

DEFAULTS = {
    "config": "context-rot.yml",
    "mode": "check",
    "shard": "",
    "github-token": "",
    "comment": "true",
    "fail-on": "",
    "advisory": "false",
    "refresh": "false",
    "commit": "",
    "accept": "false",
    "cache-dir": "",
    "report-dir": "",
}
MODES = ("check", "baseline", "update", "replay", "comment")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


@dataclass(frozen=True)
class Inputs:
    """The inputs as typed. They are validated late, so that errors reach the comment."""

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
    def advisory(self) -> bool:
        return self["advisory"].lower() in _YES

    @property
    def accept(self) -> bool:
        return self["accept"].lower() in _YES

    @property
    def commit(self) -> str:
        return self["commit"].lower()

    @property
    def records(self) -> bool:
        return self.mode in ("baseline", "update")

    @property
    def fail_on(self) -> frozenset[str]:
        return parse_words(self["fail-on"])

    @property
    def shard(self) -> tuple[int, int]:
        try:
            return parse_shard(self["shard"] or "1/1")
        except ValueError as error:
            raise self._invalid("shard", "names no shard", str(error)) from None

    def validate(self) -> None:
        if self.mode not in MODES:
            raise self._invalid("mode", "is not a mode", suggest(self.mode, MODES))
        for name in ("comment", "advisory", "refresh", "accept"):
            if self[name].lower() not in _YES + _NO:
                raise self._invalid(name, "is neither true nor false", "Write `true` or `false`.")
        for word in sorted(self.fail_on.difference(FAIL_ON)):
            raise self._invalid("fail-on", f"holds the unknown `{word}`", suggest(word, FAIL_ON))
        if self["shard"] and self.mode != "replay":
            raise self._invalid("shard", "has no effect here", "Remove it, or set `mode: replay`.")
        if self.commit and self.mode != "check":
            raise self._invalid("commit", "has no effect here", "Remove it, or set `mode: check`.")
        if self.commit and not COMMIT_HASH.fullmatch(self.commit):
            remedy = "Give all of it: a branch or a short hash can come to name other code."
            raise self._invalid("commit", "is not a full commit hash", remedy)
        if self.accept and not (self.records or self.commit):
            remedy = "Use it with `commit` or a mode that records. A pull request takes the label."
            raise self._invalid("accept", "has no effect here", remedy)

    def _invalid(self, name: str, fault: str, remedy: str) -> InputError:
        return InputError(f"input {name}", f"`{self[name]}` {fault}", remedy)


def read_inputs(env: Mapping[str, str], overrides: Mapping[str, str]) -> Inputs:
    """Read flags, then variables: GitHub sets `INPUT_FAIL-ON`, a shell `INPUT_FAIL_ON`."""

    def value(name: str) -> str:
        plain = name.replace("-", "_")
        given = (
            overrides.get(name),
            env.get(f"INPUT_{name.upper()}"),
            env.get(f"INPUT_{plain.upper()}"),
        )
        return next((text.strip() for text in given if text and text.strip()), DEFAULTS[name])

    return Inputs({name: value(name) for name in DEFAULTS})
