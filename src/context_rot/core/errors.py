"""Every error that the product raises on purpose, with the exit code it stands for."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True)
class Where:
    """A place in a user's file. `line` counts from 1."""

    path: str
    line: int | None = None

    def __str__(self) -> str:
        return self.path if self.line is None else f"{self.path}:{self.line}"


class ContextRotError(Exception):
    """A failure that is shown to the user as a message, never as a traceback."""

    exit_code = 3


class InputError(ContextRotError):
    """A file or an argument is wrong: says where, why, and what to do."""

    exit_code = 2

    def __init__(self, where: Where | str, cause: str, remedy: str) -> None:
        self.where = Where(where) if isinstance(where, str) else where
        self.cause = cause
        self.remedy = remedy
        super().__init__(f"{self.where}: {cause.rstrip('.')}. {remedy}")


class MeasureError(ContextRotError):
    """The run cannot go on, and asking again would not help: a bad key, no credit."""


class SkippedError(MeasureError):
    """The run may not or need not take place, as for a fork that would need a secret."""


class MissingKeyError(MeasureError):
    """The variable that should hold the model's key is unset or empty."""


class ModelGoneError(MeasureError):
    """The provider does not serve this model: it is retired, or misspelt."""


class OutageError(MeasureError):
    """The model is not answering for now, which says nothing about the setup."""


class CapReachedError(MeasureError):
    """The next request could take the run past its spending cap."""


class TransientError(Exception):
    """One attempt failed in a way that another attempt may not.

    `wait` is the provider's own hint, in seconds. `throttled` asks for less concurrency.
    `maybe_billed` says that the request may have run although no usage came back.
    """

    def __init__(
        self,
        message: str,
        *,
        wait: float | None = None,
        throttled: bool = False,
        maybe_billed: bool = False,
    ) -> None:
        super().__init__(message)
        self.wait = wait
        self.throttled = throttled
        self.maybe_billed = maybe_billed


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among `known`."""
    names = sorted(known)
    spelt = {name.lower(): name for name in names}
    close = get_close_matches(word.lower(), spelt, n=1)
    return f"Did you mean `{spelt[close[0]]}`?" if close else f"Use one of: {', '.join(names)}."
