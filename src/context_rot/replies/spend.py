"""What a run may spend, and what it has."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from context_rot.core.chat import Usage
from context_rot.core.settings import Budget, Model
from context_rot.providers import self_hosted
from context_rot.replies.prices import pricing

_UNPRICED_TOKENS = 10_000_000


@dataclass(frozen=True)
class Cap:
    """`usd` covers the models that have a price, `tokens` all of them. `None` is no limit."""

    usd: float | None = None
    tokens: int | None = None

    def share(self, shards: int) -> "Cap":
        """The part that one of several shards may spend."""
        return Cap(
            None if self.usd is None else self.usd / shards,
            None if self.tokens is None else self.tokens // shards,
        )


def cap_for(budget: Budget, models: Iterable[Model]) -> Cap:
    """The budget's cap, with a limit on tokens where dollars would leave a bill open."""
    if budget.spend_tokens is None and any(map(_bills_unknown_amounts, models)):
        return Cap(budget.spend_usd, _UNPRICED_TOKENS)
    return Cap(budget.spend_usd, budget.spend_tokens)


def _bills_unknown_amounts(model: Model) -> bool:
    return not (model.price or self_hosted(model) or pricing(model).price)


@dataclass(frozen=True)
class Spend:
    requests: int = 0
    """Calls that a provider answered. Failed attempts are not among them."""
    reused: int = 0
    """Distinct requests answered from the baseline or the cache."""
    usage: Usage = field(default_factory=Usage)
    usd: float | None = 0.0
    """`None` if any call had no price."""
    unconfirmed_usd: float = 0.0
    """The most that attempts which returned no usage may have been billed."""
    unconfirmed_tokens: int = 0
    partial_usd: float = 0.0
    """When `usd` is `None`, what the calls that did have a price came to."""

    @property
    def priced_usd(self) -> float:
        return self.partial_usd if self.usd is None else self.usd

    @property
    def capped_usd(self) -> float:
        """All that counts against `Cap.usd`."""
        return self.priced_usd + self.unconfirmed_usd

    @property
    def capped_tokens(self) -> int:
        """All that counts against `Cap.tokens`."""
        return self.usage.input + self.usage.output + self.unconfirmed_tokens

    def __add__(self, other: "Spend") -> "Spend":
        priced = self.priced_usd + other.priced_usd
        complete = self.usd is not None and other.usd is not None
        return Spend(
            self.requests + other.requests,
            self.reused + other.reused,
            self.usage + other.usage,
            priced if complete else None,
            self.unconfirmed_usd + other.unconfirmed_usd,
            self.unconfirmed_tokens + other.unconfirmed_tokens,
            0.0 if complete else priced,
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Any) -> "Spend":
        """Read `to_json`'s form; anything else raises `ValueError`."""
        try:
            spend = cls(**{**data, "usage": Usage(**data["usage"])})
            figures = {**vars(spend), **vars(spend.usage), "usage": 0, "usd": spend.priced_usd}
            # A negative figure or a NaN would lift the cap.
            if all(0 <= figure < math.inf for figure in figures.values()):
                return spend
        except (KeyError, TypeError) as error:
            raise ValueError(f"not a record of spending ({error})") from error
        raise ValueError("not a record of spending (a figure is negative or not finite)")
