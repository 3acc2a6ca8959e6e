"""A split purchase in a store, from its file to its result."""

import asyncio
import csv
import json
import shutil
from decimal import Decimal

import msgspec
import pytest

from higgle import InputError, load_scenario
from higgle.operations import purchases, rulings
from higgle.operations.reconcile import reconcile
from higgle.operations.verify import verify_file
from higgle.store.store import Store
from higgle.world.checks import check
from higgle.world.simulation import Simulation
from settlement.rails.memory import MemoryRail
from settlement.rails.rail import RailError
from settlement.rulings import Ruling
from tests.orders import bought
from tests.settlement.shop import carry_on

ORDER = """\
rounds: 2
buyer:
  approval_threshold: 1,000
  po_number: PO-17
  award: {max_suppliers: 2}
  lines:
    - {item: Hex nuts, quantity: 10000, reservation_price: 0.045, hard_cap: 0.05}
    - {item: Gloves, quantity: 100, reservation_price: 11, hard_cap: 12}
suppliers:
  - name: Fasteners
    shipping: 20
    items:
      - {item: hex nuts, list_price: 0.035, cost: 0.035}
      - {item: Gloves, list_price: 10, cost: 10}
  - name: Safety
    lines:
      - {item: Hex nuts, list_price: 0.044, cost: 0.044}
      - {item: Gloves, list_price: 8, cost: 8}
"""


def begin(store, tmp_path, rail, **overrides):
    (path := tmp_path / "order.yaml").write_text(ORDER)
    stored = store.add_purchase(check(load_scenario(path, overrides)), 0, "local")
    return carry_on(store, stored.id, rail)


def approve(store, waiting, rail):
    rulings.rule(store, waiting.approval_id, Ruling("approve", "approver", ("",)))
    return carry_on(store, waiting.purchase_id, rail)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store", in_memory=True) as one:
        yield one


@pytest.fixture
def rail():
    return MemoryRail()


def test_the_result_has_each_deal_their_sum_and_why_they_won(store, tmp_path, rail):
    waiting = begin(store, tmp_path, rail)
    assert (waiting.outcome, waiting.total, waiting.payment) == ("awaiting_approval", 1170, None)
    result = approve(store, waiting, rail)
    deals = {one.supplier: (one.total, [n.item for n in one.lines]) for one in result.deals}
    assert deals == {"Fasteners": (370, ["Hex nuts"]), "Safety": (800, ["Gloves"])}
    assert [one.payment.paid for one in result.deals] == [one.total for one in result.deals]
    assert (result.payment.total, result.payment.status) == (1170, "paid")
    assert (result.supplier, result.records_match, result.unbought) == (None, True, ())
    for deal in result.deals:
        assert deal.record["agreed_terms"]["custom_terms"]["po_number"] == "PO-17"
    award = result.award
    seconds = [(one.item, one.runner_up, one.runner_up_price) for one in award.lines]
    assert seconds == [("Hex nuts", "Safety", Decimal("0.044")), ("Gloves", "Fasteners", 10)]
    assert (award.best_single_supplier, award.saving_on_best_single) == ("Safety", 70)
    assert asyncio.run(reconcile(store, rail)).differences == []
    assert (list(store.audit.problems()), store.unfinished()) == ([], [])


def test_keeping_to_one_supplier_has_its_cost_stated(store, tmp_path, rail):
    result = begin(store, tmp_path, rail, **{"buyer.award.max_suppliers": 1})
    assert (result.supplier, result.deal_id) == ("Safety", result.purchase_id)
    assert (result.item, result.unit_price) == ("Hex nuts", Decimal("0.044"))
    assert result.award.constraint_costs == {"max_suppliers": 70}


def test_every_deals_record_is_verified(store, tmp_path, rail):
    result = approve(store, begin(store, tmp_path, rail), rail)
    document = json.loads(msgspec.json.encode(result))

    def is_valid(**changes):
        (path := tmp_path / "run.json").write_text(json.dumps(document | changes))
        return verify_file(path).valid

    first, second = document["deals"]
    assert is_valid()
    assert not is_valid(total="1169.00")
    assert not is_valid(deals=[first])
    assert not is_valid(deals=[first, second | {"total": "1.00"}])
    assert not is_valid(deals=[first, first], total=str(2 * Decimal(first["total"])))


class Failing(MemoryRail):
    room = 99

    async def open(self, transfer):
        if len(self.paid) >= self.room:
            raise RailError("The rail is down.")
        return await super().open(transfer)


@pytest.mark.parametrize("paid_before", [1, 2])
def test_a_restored_store_pays_no_deal_of_a_split_twice(tmp_path, paid_before):
    rail = Failing()
    with Store(tmp_path / "state") as store:
        waiting = begin(store, tmp_path, rail)
    shutil.copytree(tmp_path / "state", tmp_path / "copy")
    with Store(tmp_path / "state") as store:
        rail.room = paid_before
        status = approve(store, waiting, rail).payment.status
        assert status == ("paid" if paid_before == 2 else "partly_paid")
    rail.room = 99
    with Store(tmp_path / "copy") as store:
        result = carry_on(store, waiting.purchase_id, rail)
        if paid_before == 1:
            assert result.outcome == "awaiting_approval"
            result = approve(store, result, rail)
        assert (result.outcome, result.payment.paid) == ("settled", 1170)
        assert sorted(one.amount_minor for one in rail.paid.values()) == [370_00, 800_00]
        assert asyncio.run(reconcile(store, rail)).differences == []


def test_a_split_order_that_was_paid_is_known_when_it_is_bought_again(store, tmp_path, rail):
    first = approve(store, begin(store, tmp_path, rail), rail)
    scenario = store.purchase(first.deals[1].deal_id).scenario
    assert asyncio.run(purchases.start(store, scenario, 0, "local")).repeats == first.purchase_id


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ({"buyer.award.max_share": "40%"}, "2 suppliers with at most 40% each cannot fill"),
        ({"buyer.need_by": "2020-01-31"}, "2020-01-31 has passed"),
        ({"buyer.target_price": 5}, "for the scenario's own item"),
        ({"buyer.quantity": 5}, "buyer.hard_cap: a value is required"),
        ({"buyer.lines.1.item": "HEX NUTS"}, "'HEX NUTS' is listed twice"),
        ({"suppliers.0.items.1.item": "Hex Nuts"}, "'Hex Nuts' is already at"),
        ({"suppliers.0.negotiator": "person"}, "one whole order"),
        ({"suppliers.0.stock": 5}, "suppliers.0.list_price: a value is required"),
    ],
)
def test_an_order_that_cannot_be_meant_is_refused(store, tmp_path, rail, overrides, words):
    with pytest.raises(InputError, match=words):
        begin(store, tmp_path, rail, **overrides)


@pytest.mark.parametrize("max_suppliers", [1, 4])
def test_a_real_order_is_bought_whole_from_a_real_history(public_data, tmp_path, max_suppliers):
    """The vendor's last delivery of several lines, at limits just over what was paid for it."""
    with (history := public_data / "scms-deliveries.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["Vendor"] == "PHARMACY DIRECT"]
    paid = {
        row["Item Description"]: row
        for row in rows
        if row["Delivered to Client Date"] == "24-Aug-15"
    }
    lines = [
        {"item": item, "quantity": int(row["Line Item Quantity"])}
        | dict.fromkeys(["reservation_price", "hard_cap"], f"{float(row['Pack Price']) * 1.02:.2f}")
        for item, row in paid.items()
    ]
    columns = {"name": "Vendor", "item": "Item Description", "price": "Pack Price"}
    buyer = {"lines": lines, "approval_threshold": 10**6, "award": {"max_suppliers": max_suppliers}}
    suppliers = {"from": str(history), "columns": columns, "exclude": ["SCMS from RDC"]}
    (path := tmp_path / "order.yaml").write_text(
        json.dumps({"buyer": buyer, "suppliers": suppliers})
    )
    log = Simulation(check(load_scenario(path, {"rounds": 5}))).play(0).log
    assert len(lines) > 10
    assert bought([one.ask for one in log.winners]) == {n["item"]: n["quantity"] for n in lines}
