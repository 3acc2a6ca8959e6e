"""Goods of every kind, from a desk's file and a request's text to the letter."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import json
from msgspec.structs import replace

from higgle.operations.quotes import notes
from scenarios.document import read_document
from scenarios.quotes.desk import read_desk
from scenarios.quotes.rfq import read_rfq
from scenarios.reader import FileValue
from settlement.rulings import Ruling
from supplier_agents.quote_desk.letter import letter
from supplier_agents.quote_desk.quote import Quote
from supplier_agents.quote_desk.rulings import rule
from tests.quote_desk import run

DESK = """
name: Seller
email: sales@seller.example
details: [region]
book:
  - item: Gloves
    part_number: G-M
    aliases: [mitts]
    unit: box
    pack_size: 100
    list_price: 8.40
    quantity_breaks: {100: 7.60, 1000: 7}
    stock: 1500
    delivery_days: 3
  - {item: Gloves, part_number: G-L, unit: box, pack_size: 100, list_price: 8.90}
  - {item: Hex nut, list_price: 0.035, min_quantity: 1000, multiple: 500}
  - {item: Washer, list_price: 0.04}
  - {item: Pipe 1/2 in, list_price: 3, shipping: 25}
  - {item: Pipe 1 1/2 in, list_price: 6, shipping: 40}
  - {item: Flour, unit: sack, pack_size: 25 kg, list_price: 20, cost: 17}
  - {item: Flour, unit: pallet, list_price: 760, cost: 680}
  - {item: Frozen peas, unit: kg, list_price: 2.50, cost: 1}
  - {item: Sugar, list_price: 1.00, cost: 0.98}
  - {item: Salt, list_price: 1.00, valid_until: 2020-01-31}
  - {item: Fitting, unit: hour, list_price: 83.33}
  - {item: Fitting, unit: hour, multiple: 0.25, list_price: 95, region: Islands}
  - {item: Survey, list_price: 200, region: Mainland}
surcharges:
  - {name: Ferry, amount: 30, regions: [islands], under: 500}
  - {name: Cold chain, amount: 0.05, per: unit, keywords: [frozen]}
clauses:
  - {name: Storage, text: "Keep it cold in {region}.", items: [frozen peas]}
"""


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    (file := tmp_path_factory.mktemp("desk") / "desk.yaml").write_text(DESK)
    desk = read_desk(file)

    def quoted(*lines, discount="0%", region="mainland"):
        text = f"customer: A\nemail: a@b.example\nregion: {region}\ndiscount: {discount}\nlines:"
        text += "".join(f"\n- {{{line}}}" for line in lines)
        rfq = read_rfq(FileValue(read_document(text, str)), desk)
        return run(Quote(id="quote_000000000000", desk=desk, rfq=rfq))[0]

    return quoted


def ruled(quote, choice, discount):
    ruling = Ruling(choice, "someone", (quote.owner,))
    return run(rule(quote, ruling, Decimal(discount)).quote)[0]


@pytest.mark.parametrize(
    ("line", "discount", "written"),
    [
        ("item: g l, quantity: 99", "0%", "99 x Gloves (G-L) at $8.90 per box of 100: $881.10"),
        ("item: G-L, quantity: 300 each", "0%", "3 x Gloves (G-L) at $8.90 per box of 100: $26.70"),
        (
            "item: MITTS, quantity: 100 boxes",
            "10%",
            "100 x Gloves (G-M) at $6.84 per box of 100: $684.00 (lead time 3 days)",
        ),
        (
            "item: Gloves, part_number: G-M, quantity: 2000",
            "0%",
            "2,000 x Gloves (G-M) at $7.00 per box of 100: $14,000.00 "
            "(lead time 3 days; 1,500 in stock, the rest on a date to be agreed)",
        ),
        ("item: hex-nut, quantity: 50,000", "12%", "50,000 x Hex nut at $0.0308: $1,540.00"),
        ("item: Washer, quantity: 333", "12%", "333 x Washer at $0.0352: $11.72"),
        ("item: Flour, quantity: 100 kg", "0%", "4 x Flour at $20.00 per sack of 25 kg: $80.00"),
        (
            "item: Flour, quantity: 2, unit: Pallets",
            "0%",
            "2 x Flour at $760.00 per pallet: $1,520.00",
        ),
        ("item: Frozen peas, quantity: 500 g", "0%", "0.5 x Frozen peas at $2.50 per kg: $1.25"),
        ("item: Washer, quantity: 3 dozen", "0%", "36 x Washer at $0.04: $1.44"),
        ("item: G-L, quantity: 2 BX", "0%", "2 x Gloves (G-L) at $8.90 per box of 100: $17.80"),
        ("item: Fitting, quantity: 7,5 hours", "0%", "7.5 x Fitting at $83.33 per hour: $624.98"),
    ],
)
def test_a_line_is_priced_in_the_unit_and_tier_that_the_book_sells(ask, line, discount, written):
    quote = ask(line, discount=discount)
    assert quote.owner == "sales-owner"
    assert written in letter(quote)
    assert json.decode(json.encode(quote), type=Quote) == quote


@pytest.mark.parametrize(
    ("line", "finding"),
    [
        ("item: Gloves, quantity: 1", "any of: Gloves (G-M), by the box of 100; Gloves (G-L)"),
        ("item: Flour, quantity: 1", "Flour, by the sack of 25 kg; Flour, by the pallet"),
        ("item: Hex nuts M6, quantity: 1000", "for this region. The nearest: Hex nut"),
        ("item: Pipe 1.2 in, quantity: 1", "The nearest: Pipe 1/2 in"),
        ("item: Pipe 11/2 in, quantity: 1", "is not in the price book"),
        ("item: Zyx, quantity: 1", "Nothing there is like it."),
        ("item: Washer, part_number: G-L, quantity: 1", "is Gloves (G-L), and not 'Washer'"),
        ("item: Washer, part_number: W-1, quantity: 1", "'W-1' is not in the price book"),
        ("item: G-L, quantity: 2 cases", "cannot count that in 'cases'"),
        ("item: G-L, quantity: 250 each", "Ask for 200 or 300 each, and not 250."),
        ("item: G-L, quantity: 1.5", "Ask for 1 or 2, and not 1.5."),
        ("item: Hex nut, quantity: 1200", "multiples of 500. Ask for 1,000 or 1,500"),
        ("item: Hex nut, quantity: 500", "the minimum of Hex nut is 1,000"),
        ("item: Frozen peas, quantity: 3 lb", "no exact number of those"),
        ("item: Fitting, quantity: 30 min", "cannot count that in 'min'"),
        ("item: Salt, quantity: 1", "its price expired on 2020-01-31"),
    ],
)
def test_a_doubtful_line_goes_to_a_person_unpriced(ask, line, finding):
    quote = ask("item: Washer, quantity: 1", line)
    assert (quote.owner, quote.price) == ("sales-user", None)
    [found] = quote.findings
    assert found.startswith("Line 2: ")
    assert finding in found


def test_lines_of_one_item_count_together(ask):
    quote = ask("item: G-M, quantity: 60", "item: mitts, quantity: 40")
    assert quote.price.total_minor == 760_00
    assert ask(*["item: Hex nut, quantity: 500"] * 2).price.total_minor == 35_00


def test_a_detail_chooses_the_price_and_a_misspelt_one_is_not_priced(ask):
    assert ask("item: Fitting, quantity: 10", region="ISLANDS").price.total_minor == 950_00
    assert ask("item: Survey, quantity: 1", region="Islands").owner == "sales-user"
    misspelt = ask("item: Fitting, quantity: 10", region="Ilands")
    assert "Choose from Islands, Mainland." in misspelt.findings[0]


def test_shipping_is_charged_once_and_no_charge_is_discounted(ask):
    lines = ("item: Pipe 1/2 in, quantity: 10", "item: pipe 1 1/2 in, quantity: 10")
    quote = ask(*lines, "item: Frozen peas, quantity: 20", discount="10%", region="Islands")
    assert quote.price.surcharges == (("Ferry", 30_00), ("Cold chain", 1_00))
    assert (quote.price.shipping_minor, quote.price.total_minor) == (40_00, 197_00)
    assert ("Storage", "Keep it cold in Islands.") in quote.draft.clauses
    assert "Storage" not in dict(ask(*lines).draft.clauses)


@pytest.mark.parametrize(
    ("line", "asked", "given"),
    [
        ("item: Frozen peas, quantity: 10", "0%", "0"),
        ("item: Frozen peas, quantity: 10", "35%", "0.35"),
        ("item: Flour, quantity: 1 sack", "5%", "0"),
    ],
)
def test_the_books_cost_bounds_a_discount_and_never_forces_one(ask, line, asked, given):
    quote = ask(line, discount=asked)
    assert (quote.owner, quote.price.discount) == ("sales-owner", Decimal(given))


def test_only_the_pricing_super_user_puts_a_line_under_its_cost(ask):
    quote = ask("item: Frozen peas, quantity: 1000", "item: Sugar, quantity: 1", discount="10%")
    assert quote.price.discount == Decimal("0.02")
    quote = ruled(quote, "reprice", "0.1")
    assert (quote.owner, quote.cause) == ("pricing-super-user", "beyond_target")
    quote = ruled(quote, "override", "0.1")
    assert "Line 2, Sugar, is under its cost of $0.98." in notes(quote)
    assert "0.98" not in "".join(letter(quote))


def test_a_list_price_that_is_too_thin_goes_to_the_pricing_super_user(ask):
    quote = ask("item: Sugar, quantity: 100")
    assert (quote.owner, quote.price.total_minor) == ("pricing-super-user", 100_00)


def test_the_approver_is_told_how_a_line_was_read(ask):
    assert notes(ask("item: Blue mittens, part_number: G-M, quantity: 1600")) == [
        "Line 1 says 'Blue mittens', and its part number is Gloves (G-M).",
        "Line 1 gives no unit, so it is counted by the box of 100.",
        "Line 1: 1,600 are asked for, and 1,500 are in stock.",
    ]


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.integers(1, 10**6), st.integers(1, 100)), min_size=1), st.integers(0, 40)
)
def test_whatever_the_costs_no_line_under_its_own_reaches_the_sales_owner(ask, rows, asked):
    start = ask("item: Zyx, quantity: 1", discount=f"{asked}%")
    item, line = start.desk.book[3], start.rfq.lines[0]
    book = [
        replace(item, name=f"n{n}", price_minor=price, cost_minor=Decimal(price * share) / 100)
        for n, (price, share) in enumerate(rows)
    ]
    rfq = replace(start.rfq, lines=tuple(replace(line, item=one.name) for one in book))
    quote, _ = run(Quote(id=start.id, desk=replace(start.desk, book=tuple(book)), rfq=rfq))
    assert 0 <= quote.price.discount * 100 <= asked
    if quote.owner == "sales-owner":
        pairs = zip(quote.price.lines, book, strict=True)
        assert all(priced.unit_price_minor >= one.cost_minor for priced, one in pairs)
