"""An award in a terminal: who won each line, what the others asked, and why it is this one."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Protocol

from higgle.cli.output import say_table
from higgle.store.explanation import limits, savings
from higgle.store.result import AwardedLine, Comparison, Ending, TranscriptLine, money


class Purchase(Protocol):
    """A result or a replay."""

    @property
    def currency(self) -> str: ...

    @property
    def award(self) -> Comparison | None: ...

    @property
    def negotiations(self) -> Sequence[Ending]: ...


def say_awarded(lines: Iterable[AwardedLine], currency: str) -> None:
    rows = [
        (
            one.item,
            f"{one.quantity:,}",
            money(one.unit_price, currency),
            one.supplier,
            runner_up(one, currency),
        )
        for one in lines
    ]
    say_table([("item", "quantity", "each", "supplier", "runner-up"), *rows], right=(1, 2))


def runner_up(line: AwardedLine, currency: str) -> str:
    return f"{money(line.runner_up_price, currency)} {line.runner_up}" if line.runner_up else "none"


def explanation(purchase: Purchase) -> Iterator[tuple[str, str]]:
    """One line from one supplier has its list price and its rivals beside it, and needs no more."""
    if (award := purchase.award) is not None:
        if len(award.lines) > 1:
            yield from labelled("Compared", savings(award, purchase.currency))
        yield from labelled("Limits", limits(award, purchase.currency))


def losers(endings: Sequence[Ending], winners: Collection[str]) -> list[Ending]:
    """Of a supplier that was asked again for other goods, only how that ended."""
    last = {one.supplier: one.goods for one in endings if one.goods}
    return [
        one
        for one in endings
        if one.supplier not in winners and one.goods == last.get(one.supplier, "")
    ]


def last_ask(ending: Ending, purchase: Purchase) -> str:
    """It names the goods unless every supplier was asked for the same one line."""
    currency = purchase.currency
    if ending.line_count > 1:
        return f"{money(ending.last_total, currency)} for {ending.goods}"
    price = money(ending.last_price, currency)
    is_alike = all(one.goods in ("", ending.goods) for one in purchase.negotiations)
    return price if is_alike else f"{price} each for {ending.goods}"


def spell_price(move: TranscriptLine, currency: str) -> str:
    lines = f" for {move.line_count:,} lines" if move.price and move.line_count > 1 else ""
    return money(move.price, currency) + lines


def labelled(label: str, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    for index, line in enumerate(lines):
        yield "" if index else label, line
