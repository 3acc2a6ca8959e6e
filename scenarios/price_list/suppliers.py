"""From a scenario's price lists to its suppliers, with a listing for each item that it buys."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from directory.listing import NoSuchItem
from directory.nearest import nearest
from protocol.errors import InputError
from protocol.names import name_key
from scenarios import problems
from scenarios.price_list import history, meanings, merging, screening, tabulation, unknown
from scenarios.price_list.conversion import factors
from scenarios.price_list.firms import could_be, first_spellings, tidy
from scenarios.price_list.items import ItemFinder, other_name
from scenarios.price_list.listings import Listed, listing_of
from scenarios.price_list.offers import Offer, offer_of
from scenarios.price_list.prices import Pricer
from scenarios.price_list.report import Report
from scenarios.price_list.screening import Entry
from scenarios.price_list.source import PriceFile, PriceList
from scenarios.price_list.table import Question, Table, open_tables
from scenarios.problems import quoted, refuse
from scenarios.schema import BuyerLine, ListingSpec, Scenario, SupplierSpec


def read_price_list(source: PriceList, scenario: Scenario) -> Scenario:
    """The scenario with the lists' suppliers, each named as it is first spelled, and notices.

    Only the rows of what is bought are read closely, so only they can raise a question.
    """
    reading = _Reading(source, scenario)
    found = [reading.listed(place, line) for place, line in enumerate(scenario.order)]
    refuse(list(reading.questions.values()))
    listed = [one for own in found for one in own]
    notices = reading.finish(listed)
    if not listed:
        raise reading.nothing_found(notices)
    by_firm = defaultdict(list)
    for one in listed:
        by_firm[one.offers[0].entry.name].append(one)
    suppliers = tuple(
        SupplierSpec(
            name=name,
            listings=_on_terms(_together(own, scenario), source),
            negotiator=source.negotiator,
        )
        for name, own in by_firm.items()
    )
    scenario.origin.price_lists = tuple(reading.reports)
    return scenario.model_copy(
        update={"suppliers": suppliers, "notices": (*scenario.notices, *notices)}
    )


class _Reading:
    def __init__(self, source: PriceList, scenario: Scenario) -> None:
        self._source, self._scenario = source, scenario
        self._finder = ItemFinder(scenario.order)
        self._today = source.as_of or date.today()
        self.reports: list[Report] = []
        self.questions: dict[str, str] = {}
        self._tables = [table for file in source.files for table in self._read(file)]
        self._pricers = {
            table: Pricer(table, scenario.currency, scenario.exchange_rates)
            for table in self._tables
        }
        self._lapses = {table: screening.expiry_note(table, self._today) for table in self._tables}
        last = source.as_of or history.newest_day(self._tables, self._today)
        self._period = history.period_to(last, source.recent_days)
        names = [name for one in self._tables for name in (*one.names, one.layout.supplier) if name]
        self._spellings = first_spellings(map(tidy, names))
        self._check_exclusions(list(self._spellings))

    def _read(self, file: PriceFile) -> list[Table]:
        tables, others = open_tables(file)
        for table in tables:
            table.scan(self._finder)
            history.set_aside_shipments(table)
            self.reports.append(table.report)
        bidders = [name for one in tables if one.layout.is_tabulation for name in one.names]
        for header in (one for one in others if one.table.sheet):
            self.reports.append(Report(tables[0].report.file, header.table.sheet))
            for bidder, note in tabulation.footnotes(header.above if bidders else (), bidders):
                self.reports[-1].remark(
                    f"{quoted(bidder)} has the mark of the note {quoted(note)}. If that is about "
                    f"its bid, add exclude: [{quoted(bidder)}]."
                )
        return tables

    def _check_exclusions(self, names: list[str]) -> None:
        """A misspelt exclusion would quietly leave that supplier free to win."""
        for name in self._source.exclude:
            if any(could_be(name, one) for one in names):
                continue
            absence = f"'exclude' names {quoted(name)}, which is not in this list."
            if match := problems.nearest(name, names):
                file = self._tables[0].layout.header.table.file
                raise InputError(f"{file}: {absence} Did you mean {quoted(match)}?")
            self.reports[0].remark(absence)

    @contextmanager
    def _asking(self, table: Table, line: int) -> Iterator[None]:
        """Notes a question and goes on, so that one attempt shows all that there is to answer."""
        try:
            yield
        except ValueError as error:
            topic = error.topic if isinstance(error, Question) else str(error)
            self.questions.setdefault(
                f"{table.report.file} {topic}", f"{table.where(line)}: {error}"
            )

    def listed(self, place: int, line: BuyerLine) -> list[Listed]:
        """A listing from each supplier of this line."""
        offers = []
        for entry in history.recent(list(self._entries(place)), self._period, quoted(line.item)):
            with self._asking(entry.table, entry.line):
                unknown.ask_of_unknown(entry, self._scenario.currency)
                offers.append(offer_of(entry, self._pricers[entry.table], self._today))
        for offer in offers[:1]:
            with self._asking(offer.entry.table, offer.entry.line):
                return self._compared(line, offers)
        return []

    def _entries(self, place: int) -> Iterator[Entry]:
        for table in self._tables:
            lapsed, rows = self._lapses[table], table.rows.get(place, ())
            for row in rows:
                with self._asking(table, row.line):
                    for entry in screening.entries_of(table, row, self._source.exclude):
                        if lapsed:
                            entry.leave_out(f"of a list that says {quoted(lapsed)}")
                        elif reason := screening.hindrance(entry, self._today):
                            entry.leave_out(reason)
                        elif table.days and not history.is_dated(entry):
                            entry.leave_out("with no date")
                        else:
                            entry.name = self._spellings[entry.name]
                            yield entry

    def _compared(self, line: BuyerLine, offers: list[Offer]) -> list[Listed]:
        offers = merging.without_slips(merging.without_sums(offers))
        merging.read_quantity_column(line.quantity, offers)
        merging.start_after_ends(offers)
        merging.check_taxes(offers)
        for own in merging.grouped(offers, lambda one: one.entry.table).values():
            entries = [one.entry for one in own]
            unknown.ask_of_ages(entries, self._source.recent_days)
            unknown.ask_of_differences(entries, self._today)
        merging.check_described_packs(offers)
        wanted, inside = factors(line, offers)
        ratio, currency = self._source.cost_ratio, self._scenario.currency
        listed = []
        for offered in merging.grouped(offers, lambda one: one.entry.name).values():
            ways = []
            for unit, own in merging.grouped(offered, lambda one: one.unit).items():
                with self._asking(own[0].entry.table, own[0].entry.line):
                    if unit in inside:
                        ways.append(
                            listing_of(line, merging.current(own), inside[unit], ratio, currency)
                        )
                    for offer in () if unit in inside else own:
                        offer.entry.leave_out(f"sold by the {unit}, which is not the buyer's unit")
            ways.sort(key=lambda one: one.outlay(line.quantity))
            for offer in (offer for way in ways[1:] for offer in way.offers):
                offer.entry.leave_out("whose supplier has a better unit for this quantity")
            for best in ways[:1]:
                listed.append(best.labelled(wanted))
                entry, unit = best.offers[0].entry, best.offers[0].unit
                if name := other_name(line, [entry.cell(one) for one in entry.filled("item")]):
                    entry.table.report.remark(
                        f"{quoted(line.item)} is found by its part number, as {quoted(name)}."
                    )
                if inside[unit] != 1:
                    entry.table.report.remark(
                        f"Each {unit} counts as {float(inside[unit]):.6g} of the buyer's units."
                    )
        return listed

    def finish(self, listed: list[Listed]) -> list[str]:
        """Completes the reports, and returns the notices."""
        by_table = defaultdict(list)
        for one in listed:
            by_table[one.offers[0].entry.table].append(one)
        has_ratio = self._source.cost_ratio is not None
        for table in self._tables:
            table.report.columns = meanings.uses(table.layout)
            remarks = [
                *meanings.layout_remarks(table.layout),
                *unknown.remarks_on_notes(table.notes),
            ]
            remarks += meanings.cost_notices(by_table[table], self._period, has_ratio)
            for remark in remarks:
                table.report.remark(remark)
        notices = [f"{one.label}: {notice}" for one in self.reports for notice in one.notices()]
        sold = {one.listing.item for one in listed}
        unsold = [line.item for line in self._scenario.order if line.item not in sold]
        for item in unsold[:10]:
            near = [one for one in self._nearest(item) if name_key(one) != name_key(item)]
            hint = f" Did you mean {quoted(near[0])}?" if near else ""
            notices += [f"No list has a usable price for {quoted(item)}.{hint}"] if listed else []
        return notices

    def _nearest(self, item: str) -> list[str]:
        seen = {name_key(one): one for one in self._finder.seen}
        return [seen[key] for key in nearest(name_key(item), seen)]

    def nothing_found(self, notices: list[str]) -> InputError:
        item, where = self._scenario.item, self._tables[0].layout.header.where
        if any(table.rows for table in self._tables):
            cause = f"{where}: no row has a usable price for {quoted(item)}."
            if any("empty price" in one for one in notices):
                cause += " If the prices are formulas, save the file from a spreadsheet program."
            return InputError("\n".join([cause, *notices]))
        if not self._finder.seen:
            return InputError(
                "\n".join([f"{where}: no row below this header has an item.", *notices])
            )
        hidden = [one for one in notices if "hides" in one]
        hidden += [
            f"{one.label} has no usual header, so it was not read."
            for one in self.reports
            if not one.header_line
        ][:5]
        error = NoSuchItem(item, self._scenario.currency, self._nearest(item))
        placed = self._scenario.order[0].placed(str(error))
        return (
            error
            if placed == str(error) and not hidden
            else InputError("\n".join([placed, *hidden]))
        )


def _together(listed: list[Listed], scenario: Scenario) -> tuple[ListingSpec, ...]:
    """One supplier's listings together. Freight is waived if an unsplit order is large enough."""
    award = scenario.buyer.award
    listings = [one.among_lines if len(listed) > 1 else one.listing for one in listed]
    free_from = max(offer.free_shipping_from_minor for one in listed for offer in one.offers)
    if not free_from or (award.max_suppliers or 1) > 1 or award.max_share < 1:
        return tuple(listings)
    wanted = {line.item: line.quantity for line in scenario.order}
    if sum(one.price_for(wanted[one.item]) * wanted[one.item] for one in listings) < free_from:
        return tuple(listings)
    return tuple(one.model_copy(update={"shipping_minor": 0}) for one in listings)


def _on_terms(listings: tuple[ListingSpec, ...], source: PriceList) -> tuple[ListingSpec, ...]:
    if not source.terms:
        return listings
    return tuple([one.model_copy(update={"terms": source.terms}) for one in listings])
