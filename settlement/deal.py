"""A deal as settlement sees it, and the limits and the approval policy that it must keep."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import Protocol

from msgspec import Struct, json
from msgspec.structs import asdict

from protocol.currencies import USD
from protocol.exchange import convert_total
from protocol.names import name_key
from protocol.signing import hash_bytes
from protocol.terms import Opening, Terms

DEFAULT_LIFETIME_SECONDS = 72 * 3600


class SharedBudget(Struct, frozen=True):
    """Every purchase in one ledger that gives this name draws on the same money."""

    name: str
    """The budget's name."""
    limit_minor: int
    """The most that all those purchases may cost together."""


class ApprovalPolicy(Struct, frozen=True):
    """Above the second threshold, two people must approve. With no `roles`, any role may rule."""

    second_threshold_minor: int | None = None
    roles: tuple[str, ...] = ()
    lifetime_seconds: int = DEFAULT_LIFETIME_SECONDS
    shared_budget: SharedBudget | None = None


def part_id(purchase_id: str, number: int) -> str:
    """The id of a deal for a part of a purchase. One for all of it has the purchase's own."""
    return f"{purchase_id}.{number}"


def purchase_id_of(deal_id: str) -> str:
    return deal_id.partition(".")[0]


class Deal(Struct, frozen=True):
    """A winning offer. It holds no secret, so its digest needs no key."""

    id: str
    opening: Opening
    terms: Terms
    exchange_rate: Decimal | None = None
    """US dollars for one unit of its currency. A deal in dollars has none, and nor need one that
    this side pays nothing real for: a seller's, or a simulated one."""

    @property
    def purchase_id(self) -> str:
        return purchase_id_of(self.id)

    @property
    def shares_minor(self) -> dict[str, int]:
        """What is payable, shared out by value among the items, each by its `name_key`."""
        lines, payable = self.terms.lines, self.payable_minor
        if len(lines) == 1:
            return {name_key(lines[0].item): payable}
        goods, values = self.terms.goods_minor, [n.unit_price_minor * n.quantity for n in lines]
        ends = [0, *(int(payable * value // goods) for value in accumulate(values))]
        shares = zip(lines, pairwise(ends), strict=True)
        return {name_key(line.item): end - start for line, (start, end) in shares}

    @property
    def paid_in(self) -> str:
        return self.opening.currency if self.exchange_rate is None else USD

    @property
    def payable_minor(self) -> int:
        """The total in the currency that it is paid in, rounded once."""
        return self._convert(self.terms.total_minor, self.opening.currency, self.paid_in)

    def in_own_currency(self, paid_minor: int) -> int:
        """What money in the books comes to at this deal's rate, to hold against a limit."""
        return self._convert(paid_minor, self.paid_in, self.opening.currency)

    def _convert(self, amount_minor: int, source: str, target: str) -> int:
        if (rate := self.exchange_rate) is None:
            return amount_minor
        return convert_total(amount_minor, source, target, {self.opening.currency: rate})

    @property
    def digest(self) -> str:
        """Covers the session, both parties, the payee, the currency, its rate and every term."""
        opening, item = self.opening, self.opening.item
        fixed = asdict(opening) | {"item": item, "list_terms": _hashed(opening.list_terms, item)}
        for name in ("negotiable", "is_plain"):
            if not fixed[name]:
                del fixed[name]
        whole = {"id": self.id, "opening": fixed, "terms": _hashed(self.terms, item)}
        if self.exchange_rate is not None:
            whole["exchange_rate"] = f"{self.exchange_rate.normalize():f}"
        return hash_bytes(json.encode(whole, order="sorted"))


def _hashed(terms: Terms, item: str) -> dict[str, object]:
    """Terms as a digest lays them out, which audit trails and payments' keys hold fixed.

    Their own JSON would not do: whether it omits a default depends on where the value came from.
    """
    first, *further = terms.lines
    fields = asdict(terms) | asdict(first) | {"lines": further}
    if first.item == item:
        del fields["item"]
    return {name: value for name, value in fields.items() if value not in ("", (), [])}


class Limits(Protocol):
    """The buyer's mandate, which settlement cannot import."""

    @property
    def approval_threshold_minor(self) -> int: ...

    @property
    def approval_window_seconds(self) -> int: ...

    @property
    def policy(self) -> ApprovalPolicy: ...

    def veto_together(self, deals: Sequence[Terms]) -> str | None:
        """The name of the limit that these deals of one purchase break, or None."""
