"""From the units that rows are sold in to the unit that a line of the order counts."""

from fractions import Fraction

from scenarios.price_list.offers import Offer
from scenarios.price_list.table import Question, doubt
from scenarios.price_list.units import EACH, Unit, parse_unit, unit_in
from scenarios.problems import quoted
from scenarios.schema import BuyerLine

# A price within this factor of the reservation price is for the unit that the buyer has in mind.
_SAME_SCALE = 2
_OTHER_SCALE = 20


def factors(line: BuyerLine, offers: list[Offer]) -> tuple[Unit, dict[Unit, Fraction]]:
    """The line's unit, and how many of it are in each unit that can be converted."""
    units = list(dict.fromkeys(one.unit for one in offers))
    known = [one for one in units if one != Unit()]
    if not line.unit and len(known) < 2:
        return next(iter(known), Unit()), dict.fromkeys(units, Fraction(1))
    wanted = _sized(_wanted(line, offers, known), known, line)
    found = {unit: factor for unit in units if (factor := _factor(unit, wanted, known))}
    if any(found.get(one) != 1 for one in known) and any(
        one.unit == Unit() and one.entry.table.layout.one("unit") for one in offers
    ):
        del found[Unit()]  # Its cell is empty, and the others show that it could be anything.
    usual = [one.price for one in offers if found.get(one.unit) == 1]
    for offer in offers:
        if usual and found.get(offer.unit, 1) != 1:
            _check_scale(offer, Fraction(offer.price) / found[offer.unit] / Fraction(usual[0]))
        if offer.unsure_pack and found.get(offer.unit, 1) != 1:
            cause = "is the price for the whole pack, or for one of a multiple that must be bought?"
            raise doubt(offer.unsure_pack, cause, "pack_size", "multiple")
    if not found:
        raise Question(
            f"{quoted(line.item)} is bought by the {wanted}, but sold by the {_either(known)}. "
            f"Give it one of those, as in unit: {known[0]}, or say what one holds, as in "
            "unit: box of 100."
        )
    return wanted, found


def _check_scale(offer: Offer, ratio: Fraction) -> None:
    """A case of 10 may hold ten boxes, and not ten of what a box holds."""
    if not 1 / _OTHER_SCALE < ratio < _OTHER_SCALE:
        for column in offer.entry.filled("pack_size")[:1]:
            raise Question(
                f"as a {offer.unit}, the row at {offer.entry.where} costs {float(ratio):.2g} times "
                f"what others ask. If {quoted(column.title)} counts something else there, write "
                "that in the cell, as in '10 boxes'."
            )


def _wanted(line: BuyerLine, offers: list[Offer], known: list[Unit]) -> Unit:
    if line.unit:
        return parse_unit(line.unit, ".")
    if named := unit_in(line.item):
        return named
    limit = line.reservation_price_minor
    likely = {
        o.unit for o in offers if o.price <= limit * _SAME_SCALE and limit <= o.price * _SAME_SCALE
    }
    everyone = {one.entry.name for one in offers}
    if len(likely) == 1 and {o.entry.name for o in offers if o.unit in likely} == everyone:
        offers[0].entry.table.report.remark(
            f"{quoted(line.item)} is taken to be bought by the {min(likely)}, which every supplier "
            "sells at near the reservation price. Set its 'unit' to change that."
        )
        return likely.pop()
    raise _which_unit(line, known)


def _sized(wanted: Unit, known: list[Unit], line: BuyerLine) -> Unit:
    """The buyer's box is as large as the list's, if the list has only one."""
    if wanted.size:
        return wanted
    alike = [one for one in known if one.container == wanted.container]
    sized = [one for one in alike or known if one.size and not one.is_loose]
    if not alike:
        sized = [one for one in sized if not one.container]
    if len(sized) > 1 or len(alike) > 1:
        raise _which_unit(line, sized + [one for one in alike if not one.size])
    return sized[0]._replace(container=wanted.container) if sized else wanted


def _factor(unit: Unit, wanted: Unit, known: list[Unit]) -> Fraction | None:
    if unit in (wanted, Unit()):
        return Fraction(1)
    if inside := unit.holds(wanted):
        return inside
    if outside := wanted.holds(unit):
        return 1 / outside
    if unit.container and unit.container == wanted.container and not unit.size:
        # A box of no stated size is the buyer's box, unless boxes of other sizes are on offer.
        others = [one for one in known if one.container == unit.container and one.size]
        return Fraction(1) if all(one == wanted for one in others) else None
    # A bag of 25 kg is one thing to a buyer who counts things, if nothing is sold by the piece.
    is_thing = wanted == EACH and not unit.is_loose and unit.base not in ("each", "")
    return Fraction(1) if is_thing and len(known) == 1 else None


def _which_unit(line: BuyerLine, known: list[Unit]) -> Question:
    return Question(
        f"{quoted(line.item)} is sold by the {_either(known)}. Which unit do its quantity and "
        f"prices count? Add it beside the quantity, as in unit: {known[0]}."
    )


def _either(units: list[Unit]) -> str:
    return " or the ".join(map(str, units[:6]))
