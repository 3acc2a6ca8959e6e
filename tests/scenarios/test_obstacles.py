import pytest

from scenarios.load import bundled_names, load_scenario

CHAIRS = """\
item: Chair
buyer:
  name: Acme
  quantity: 50
  reservation_price: 190
  hard_cap: 250
  approval_threshold: 20000
  lines: [{item: Armrest, quantity: 50, reservation_price: 25, hard_cap: 30}]
suppliers:
  - name: Sitwell
    list_price: 200
    cost: 130
    lines: [{item: ARMREST, list_price: 28, cost: 15}]
    mandate: {name: M, expires: 2099-01-01}
"""
POLICY, TERMS, MANDATE = (f"suppliers.0.{key}" for key in ("policy", "terms", "mandate"))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({POLICY: "{destinations: Berlin}"}, "is missing. Choose from 'Berlin'."),
        ({POLICY: "{destinations: Berlin}", "buyer.destination": "Berln"}, "mean 'Berlin'?"),
        ({TERMS: "{shipping: {van: {destinations: Bonn}}}"}, "is missing. Choose from 'Bonn'."),
        ({"buyer.terms": "{payment: net_90}"}, "for 'payment_terms'. Choose from 'prepaid'."),
        ({"buyer.terms": "{delivery: {5: 100, 10: 0}}"}, "takes longer than the buyer's 10 days"),
        ({f"{MANDATE}.expires": "2025-01-01"}, "the mandate 'M' expired on 2025-01-01."),
        ({f"{MANDATE}.products": "Chair"}, "omits 'Armrest'. Add it to 'products'."),
        ({f"{MANDATE}.buyers": "Other"}, "omits 'Acme'. Add it to 'buyers'."),
        ({f"{MANDATE}.uses": "0"}, "allows no deals"),
        ({f"{MANDATE}.delegations": "{name: D, destinations: Bonn}"}, "'D' has 'destinations'"),
    ],
)
def test_an_order_that_cannot_close_is_warned_of_with_its_cause(load, settings, words):
    (notice,) = load(CHAIRS, settings).notices
    assert notice.startswith("'Sitwell' cannot take this order: ")
    assert words in notice


@pytest.mark.parametrize(
    "settings",
    [
        {POLICY: "{destinations: Berlin}", "buyer.destination": "BERLIN"},
        {"buyer.terms": "{delivery: {10: 100, 30: 0}}"},
        {"buyer.terms": "{delivery: {20: 100, 30: 0}}"},
        {f"{MANDATE}.buyers": "did:key:z1"},
    ],
)
def test_an_order_that_may_close_has_no_warning(load, settings):
    assert load(CHAIRS, settings).notices == ()


def test_an_unknown_promotion_is_warned_of(load):
    settings = {POLICY: "{promotions: {spring: {discount: 5%}}}", "buyer.promotions": "sprng"}
    assert load(CHAIRS, settings).notices == (
        "The buyer claims the promotion 'sprng', which no supplier has. Did you mean 'spring'?",
    )


def test_suppliers_with_one_cause_share_one_warning(load):
    (notice,) = load(overrides={"buyer.terms": "{payment: net_90}"}).notices
    assert notice.startswith("'Alder Mills' and 1 other supplier cannot take this order")


@pytest.mark.parametrize("name", sorted(set(bundled_names()) - {"requisition"}))
def test_no_bundled_scenario_has_an_obstacle(name):
    assert not [one for one in load_scenario(name).notices if "cannot take" in one]


def test_a_line_that_nobody_sells_is_named_with_the_nearest_item(load):
    notices = load(CHAIRS, {"buyer.lines.0.item": "Armrests"}).notices
    assert notices == ("No supplier sells 'Armrests'. Did you mean 'ARMREST'?",)
