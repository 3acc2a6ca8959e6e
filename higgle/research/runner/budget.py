"""`--max-cost`, shared among runs that play at once in separate processes."""

from decimal import Decimal

# A run's allowance covers the worst that its calls could cost, which is well above the estimate.
_MARGIN = 4


class Budget:
    """A run spends only its allowance, and the allowances out never add up to more than is left."""

    def __init__(self, limit_usd: Decimal, run_estimate_usd: Decimal) -> None:
        self.limit_usd = limit_usd
        self.spent_usd = Decimal(0)
        self._out_usd = Decimal(0)
        self._least_usd = _MARGIN * run_estimate_usd

    def allow(self, sharers: int) -> Decimal | None:
        """The next run's allowance, or None if it must wait for another run to settle."""
        left = self.limit_usd - self.spent_usd
        wanted = min(max(left / sharers, self._least_usd), left).quantize(
            Decimal("1e-9"), "ROUND_DOWN"
        )
        if self._out_usd and self._out_usd + wanted > left:
            return None
        self._out_usd += wanted
        return wanted

    def settle(self, allowance_usd: Decimal, spent_usd: Decimal) -> None:
        self._out_usd -= allowance_usd
        self.spent_usd += spent_usd
