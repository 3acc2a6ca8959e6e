"""What the supplier makes of terms that it did not write."""

import pytest

from tests.higgle.services.plain_a2cn.rig import MARKS, bid, refusal, terms
from tests.serving import ITEM

pytestmark = MARKS

(LINE,) = terms(100_00)["line_items"]
TOTAL = {"total_value": 10_000_00, "currency": "USD"}


@pytest.mark.parametrize(
    ("subject", "offer"),
    [
        (f"100 x {ITEM}", TOTAL),
        (f"{ITEM.upper()}, 100 units", TOTAL | {"total_value": 10_000_01}),
        ("Spring order", terms(100_00, line_items=[LINE | {"id": "li-1"}])),
        (ITEM, terms(100_00, payment_terms={"net_days": 0}, custom_terms={}, sla=None)),
    ],
)
async def test_an_offer_that_is_wholly_read_is_accepted_as_it_stands(mill, subject, offer):
    buyer = await mill.buyer(subject)
    assert (await bid(buyer, offer))["message_type"] == "acceptance"
    assert (await mill.sale(buyer)).deal.terms.quantity == 100


@pytest.mark.parametrize(
    "clause",
    [
        {"sla": {"penalty_per_incident": 1_000_000}},
        {"exclusive": True},
        {"payment_terms": {"net_days": 365}},
        {"delivery_days": 1},
        {"delivery_terms": {"incoterm": "DDP"}},
        {"custom_terms": {"higgle.payee": "someone else"}},
        {"line_items": [LINE | {"unit": "pallet"}]},
        {"line_items": [LINE | {"description": f"{ITEM} and a van"}]},
        {"line_items": [LINE | {"unit_price_minor": 1, "total_minor": 100}]},
        {"line_items": [LINE, LINE | {"description": "Gravel"}]},
    ],
)
async def test_a_good_price_with_a_clause_that_is_not_met_is_countered_without_it(mill, clause):
    buyer = await mill.buyer()
    counter = await bid(buyer, terms(100_00, **clause))
    assert counter["message_type"] == "counteroffer"
    assert counter["rationale"].startswith("We cannot sign your terms")
    assert counter["terms"].keys() == {*terms(1), "payment_terms", "custom_terms"}
    assert counter["terms"]["line_items"] == [{k: v for k, v in LINE.items() if k != "unit"}]
    assert (await bid(buyer, terms(100_00, **clause)))["terms"] == counter["terms"]
    assert (await bid(buyer, counter["terms"]))["message_type"] == "acceptance"
    await mill.sale(buyer)


async def test_a_total_with_no_quantity_is_countered_with_one_unit_at_no_more_than_list(mill):
    (line,) = (await bid(await mill.buyer(f"{ITEM} for 2027"), TOTAL))["terms"]["line_items"]
    assert (line["quantity"], line["total_minor"]) == (1, 100_00)


async def test_a_later_offer_for_more_goods_does_not_get_them_at_the_old_total(mill):
    buyer = await mill.buyer()
    await bid(buyer, terms(70_00))
    counter = await bid(buyer, terms(10_00, 1000))
    assert counter["terms"]["line_items"][0]["quantity"] == 100


async def test_goods_that_are_not_sold_are_refused_and_others_may_be_tried(mill):
    buyer = await mill.buyer("Gravel")
    assert await refusal(buyer.offer(TOTAL)) == (403, "DEAL_TYPE_NOT_SUPPORTED")
    assert (await bid(buyer, terms(100_00)))["message_type"] == "acceptance"


async def test_the_total_must_cover_shipping(unstarted):
    await unstarted.start(shipping=50)
    buyer = await unstarted.buyer(max_rounds=1)
    assert (await bid(buyer, terms(129_00, 1)))["message_type"] == "rejection"
    buyer = await unstarted.buyer()
    await bid(buyer, terms(100_00, 1, total_value=150_00))
    assert (await unstarted.sale(buyer)).deal.terms.shipping_minor == 50_00


async def test_an_offer_that_needs_the_buyers_own_approver_is_not_bound(mill):
    buyer = await mill.buyer(mandate={"requires_human_approval_above": 5000_00})
    assert (await bid(buyer, terms(100_00)))["message_type"] == "counteroffer"


async def test_an_order_of_two_lines_is_sold_on_the_credit_that_the_supplier_gives(unstarted):
    credit = {"terms": {"payment_terms": {"prepaid": 0, "net_30": 10}}}
    jacket = {"item": "Jacket", "list_price": 50, "cost": 30} | credit
    await unstarted.start(items=[jacket], **credit)
    second = {"description": "jacket", "quantity": 2, "unit_price_minor": 50_00}
    lines = [terms(70_00)["line_items"][0], second | {"total_minor": 100_00}]
    offer = terms(70_00, total_value=7100_00, line_items=lines, payment_terms={"net_days": 30})
    buyer = await unstarted.buyer(max_rounds=4)
    counter = await bid(buyer, offer)
    assert [line["description"] for line in counter["terms"]["line_items"]] == [ITEM, "Jacket"]
    lines[0] = terms(101_00)["line_items"][0]
    assert (await bid(buyer, offer | {"total_value": 10_200_00}))["message_type"] == "acceptance"
    assert (await unstarted.sale(buyer)).deal.terms.payment_terms == "net_30"


@pytest.mark.parametrize(
    ("item", "plural"), [("Denim jacket", "denim jackets"), ("Battery", "Batteries")]
)
async def test_goods_named_in_the_plural_are_countered_by_their_own_name(unstarted, item, plural):
    await unstarted.start(item=item)
    listed = terms(100_00, line_items=[LINE | {"description": plural}])
    for subject, offer in [(f"100 {plural}", TOTAL), ("Restock", listed)]:
        (line,) = (await bid(await unstarted.buyer(subject), offer))["terms"]["line_items"]
        assert (line["description"], line["quantity"]) == (item, 100)
