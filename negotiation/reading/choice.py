"""Which of a message's amounts is the price that it proposes."""

from msgspec import Struct

from negotiation.reading.draft import PRICE
from negotiation.reading.price import LEEWAY, WHICH_PRICE
from negotiation.reading.reading import Context, Unclear
from negotiation.reading.stance import PUT_FORWARD, Attitude


class Amount(Struct, frozen=True):
    """A figure as a unit price. `step_minor` is the sum off or more that gave it: 0 for a rate."""

    price_minor: int
    attitude: Attitude
    step_minor: int | None = None


def chosen(amounts: list[Amount], context: Context, is_correcting: bool) -> int | None:
    """The last of the surest amounts. Raises `Unclear` if another could be meant as well."""
    amounts = [one for one in amounts if not _explains_another(one, amounts, context)]
    if not amounts:
        return None
    place, best = min(
        enumerate(amounts), key=lambda one: (PUT_FORWARD.index(one[1].attitude), -one[0])
    )
    earlier, later = (
        [one for one in some if one.price_minor != best.price_minor]
        for some in (amounts[:place], amounts[place:])
    )
    # People say where things stand, and then what they offer.
    rivals = [one for one in earlier if one.attitude is best.attitude and not is_correcting]
    rivals += [one for one in later if _is_within_reach(one.price_minor, context)]
    is_rivalled = any(_is_news(one, context) for one in rivals)
    # Going back to an old price is less likely than that the new one was the offer.
    is_stale = best.price_minor in context.prices_minor and any(
        _is_between(one.price_minor, context) for one in earlier
    )
    if is_rivalled or (is_stale and not is_correcting) or not _is_credible(best, context):
        raise Unclear(WHICH_PRICE, PRICE)
    return best.price_minor


def _explains_another(step: Amount, amounts: list[Amount], context: Context) -> bool:
    """As "$5 off" does in "90, which is $5 off"."""
    return bool(step.step_minor) and any(
        abs(one.price_minor - known) == step.step_minor
        for one in amounts
        if one.step_minor is None and one.attitude is Attitude.PROPOSED
        for known in context.prices_minor
    )


def _is_news(amount: Amount, context: Context) -> bool:
    """Whether it does more than recall a price. To propose the other side's own is to take it."""
    is_listed = context.list_terms and context.list_terms.unit_price_minor == amount.price_minor
    is_theirs = context.theirs and context.theirs.unit_price_minor == amount.price_minor
    if amount.attitude is Attitude.PROPOSED and is_theirs and not is_listed:
        return True
    return amount.price_minor not in context.prices_minor


def _is_credible(amount: Amount, context: Context) -> bool:
    """The less its words say, the better a figure must fit the prices on the table."""
    if amount.attitude in (Attitude.LIKELY, Attitude.UNSURE):
        return amount.attitude is Attitude.LIKELY and _is_between(amount.price_minor, context)
    is_plain = amount.attitude is Attitude.PROPOSED and amount.step_minor is None
    return is_plain or _is_within_reach(int(amount.price_minor / LEEWAY), context)


def _is_within_reach(price_minor: int, context: Context) -> bool:
    """Above every price on the table, an amount is more often what the thing is worth."""
    return price_minor <= max(context.prices_minor, default=price_minor)


def _is_between(price_minor: int, context: Context) -> bool:
    if context.mine is None or context.theirs is None:
        return False
    low, high = sorted((context.mine.unit_price_minor, context.theirs.unit_price_minor))
    return low < price_minor < high and price_minor not in context.prices_minor
