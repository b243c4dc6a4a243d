"""What one model's requests can cost, corrected by what its replies show."""

from collections.abc import Callable
from dataclasses import replace

from context_rot.config.model import Model, Price
from context_rot.core.chat import Reply, Usage
from context_rot.core.units import format_tokens
from context_rot.models.prices import Pricing, pricing
from context_rot.models.spend import Cap, Spend, may_bill_unknown_amounts

# The usual proportions of a price, to scale when only the cost of whole requests is known.
_NOMINAL = Price(input=1.0, output=5.0, cached_input=0.1)
# Some servers finish a word, or count an end marker, past the limit.
_TOLERANCE = 1.1


class Billing:
    def __init__(self, model: Model, cap: Cap, warn: Callable[[str], None]) -> None:
        self._model = model
        self._cap = cap
        self._warn = warn
        self._markup = 0.0
        self._largest = 0.0
        self.least_usd = 0.0
        """The lowest cost that the vendor has stated, which may be a fee for each request."""
        self.listed = pricing(model)
        self.expected = self.listed
        """The price to reserve by: the listed one, raised to the costs that the vendor states."""
        self.untested = model.provider != "local" and cap != Cap()
        """Whether a cap applies and no reply has yet shown that the price and limits hold."""
        self.overrun = 0
        """The longest reply that passed its output limit, in tokens."""

    def spend(self, reply: Reply, limit: int) -> Spend:
        """What a reply cost. `limit` is the output that was reserved for it."""
        usage, stated = reply.usage, reply.stated_usd
        if usage == Usage() and stated is None:
            return Spend()  # turned away, which is free at any price
        # A reply that failed halfway shows nothing about limits.
        self.untested &= reply.stop == "error" and usage.output < limit
        if stated:
            self._learn_price(usage, stated)
        else:
            self._warn_if_unpriced()
        if limit and usage.output > limit * _TOLERANCE + 8:
            self.overrun = max(self.overrun, usage.output)
            self._warn(
                f"{self._model.label} ignores the output limit, so the spending cap may be passed "
                "by the cost of one reply."
            )
        if stated is None and self._markup:
            return Spend(usage=usage, usd=self.expected.usd(usage))
        return Spend(usage=usage, usd=stated or self.listed.usd(usage))

    def _learn_price(self, usage: Usage, stated: float) -> None:
        listed = self.listed.price if self.listed.usd(usage) else None
        price = listed or _NOMINAL
        self.least_usd = min(self.least_usd or stated, stated)
        predicted = Pricing(price).usd(usage) or 0.0
        # A fee inflates the rate of a small request, so the largest requests set the rate.
        if predicted <= self._largest / 2:
            return
        if predicted > 2 * self._largest:
            self._markup, self._largest = 0.0, predicted
        self._markup = max(self._markup, stated / predicted, 1.0 if listed else 0.0)
        self.expected = replace(self.listed, price=_scaled(price, self._markup))

    def _warn_if_unpriced(self) -> None:
        cap = self._cap
        if cap.tokens and cap.unpriced_only and may_bill_unknown_amounts(self._model):
            self._warn(
                f"The price of {self._model.label} is unknown, so a cap of "
                f"{format_tokens(cap.tokens)} tokens applies in place of `budget.spend_usd`. Set "
                "`model.price` (to zeros if the model is free) or `budget.spend_tokens`."
            )


def _scaled(price: Price, times: float) -> Price:
    return Price(
        price.input * times,
        price.output * times,
        price.cached_input and price.cached_input * times,
        price.cache_write and price.cache_write * times,
        tuple((start, _scaled(tier, times)) for start, tier in price.above),
    )
