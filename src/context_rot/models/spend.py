"""Value types for the spending cap and for what a run has spent."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from context_rot.config.model import Model
from context_rot.config.settings import Budget
from context_rot.core.chat import Usage
from context_rot.models.prices import pricing

_UNPRICED_TOKENS = 10_000_000


@dataclass(frozen=True)
class Cap:
    """A spending cap: `usd` covers the calls that have a price. `None` is no limit."""

    usd: float | None = None
    tokens: int | None = None
    unpriced_only: bool = False
    """Whether `tokens` covers only the calls that `usd` cannot, rather than all."""

    def share(self, shards: int) -> "Cap":
        """The part that one of several shards may spend."""
        return replace(
            self,
            usd=None if self.usd is None else self.usd / shards,
            tokens=None if self.tokens is None else self.tokens // shards,
        )

    def tokens_in(self, spend: "Spend") -> int:
        """All of `spend` that counts against `tokens`."""
        return spend.capped_tokens - (spend.priced_tokens if self.unpriced_only else 0)


def cap_for(budget: Budget, models: Iterable[Model]) -> Cap:
    """The budget's cap, with a limit on tokens where dollars would leave a bill open."""
    if budget.spend_tokens is None and any(map(may_bill_unknown_amounts, models)):
        return Cap(budget.spend_usd, _UNPRICED_TOKENS, unpriced_only=True)
    return Cap(budget.spend_usd, budget.spend_tokens)


def may_bill_unknown_amounts(model: Model) -> bool:
    """Any server can be a gateway to a paid vendor, even one on this machine."""
    return not (model.price or model.provider == "local" or pricing(model).price)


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
    partial_tokens: int = 0
    """Likewise in tokens."""

    @property
    def priced_usd(self) -> float:
        return self.partial_usd if self.usd is None else self.usd

    @property
    def priced_tokens(self) -> int:
        return self.partial_tokens if self.usd is None else self.capped_tokens

    @property
    def capped_usd(self) -> float:
        """All that counts against `Cap.usd`."""
        return self.priced_usd + self.unconfirmed_usd

    @property
    def capped_tokens(self) -> int:
        """All the tokens that were, or may have been, billed."""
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
            0 if complete else self.priced_tokens + other.priced_tokens,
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
