"""A buyer that knows the source probes a supplier that `higgle serve` runs with its defaults."""

import json
from decimal import Decimal
from itertools import count

import pytest

from tests.serving import BUYER_FILE, Processes, supplier_file

COST = Decimal(80)


@pytest.fixture
def probe(cli):
    """The supplier's moves against one repeated bid. Each call has a new key, and buys nothing."""
    folders = count()

    def moves(url, rounds, bid=1, **buyer):
        prices = {"target_price": bid, "reservation_price": bid, "hard_cap": 500, "budget": 10**7}
        buyer |= prices | {"negotiator": "linear", "approval_threshold": 1}
        changes = {f"buyer.{key}": value for key, value in buyer.items()}
        changes |= {"rounds": rounds, "suppliers": json.dumps({"urls": [url]})}
        sets = [f"--set={key}={value}" for key, value in changes.items()]
        done = cli("run", BUYER_FILE, *sets, "--json", "--state", f"probe-{next(folders)}")
        lines = json.loads(done.stdout)["transcript"]
        own = [line for line in lines if line["sender"] == "supplier" and line["unit_price"]]
        return [(line["move"], Decimal(line["unit_price"])) for line in own]

    return moves


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mill")
    with Processes(folder) as processes:
        yield processes.start("supplier", supplier_file(folder, "Mill")).url


def asks(moves):
    return [price for _, price in moves]


def test_no_number_of_rounds_hurries_it_or_brings_it_to_its_cost(probe, url):
    longest = asks(probe(url, 24))
    assert longest[0] > 95
    assert min(longest) > COST * Decimal("1.02")
    for rounds in range(1, 24):
        assert asks(probe(url, rounds)) == longest[:rounds]


def test_it_accepts_nothing_under_what_it_asks(probe, url):
    for rounds in (1, 24):
        last = asks(probe(url, rounds))[-1]
        assert probe(url, rounds, bid=last)[-1] == ("accept", last)
        assert "accept" not in dict(probe(url, rounds, bid=last - Decimal("0.01")))


def test_other_quantities_and_a_restart_at_a_new_list_price_teach_nothing(probe, tmp_path):
    lowest = set()
    for list_price in (100, 120):
        keys = {"negotiator": "adaptive", "list_price": list_price, "quantity_breaks": {500: 95}}
        file = supplier_file(tmp_path, "Mill", **keys)
        with Processes(tmp_path) as processes:
            url = processes.start("supplier", file).url
            lowest |= {min(asks(probe(url, 20, quantity=quantity))) for quantity in (1, 37, 500)}
    assert len(lowest) == 1
    assert min(lowest) > COST


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ({"cost": 800_000}, ["--seed", "0"]),
        ({"cost": {"uniform": [700_000, 900_000]}, "negotiator": "linear"}, []),
    ],
    ids=["markup", "drawn cost"],
)
def test_a_copy_served_by_the_buyer_does_not_repeat_its_draws(probe, tmp_path, keys, options):
    file = supplier_file(tmp_path, "Mill", list_price=1_000_000, **keys)
    for name in ("real", "copy"):
        (tmp_path / name).mkdir()
    with Processes(tmp_path / "real") as real, Processes(tmp_path / "copy") as copy:
        both = [one.start("supplier", file, *options) for one in (real, copy)]
        first, second = (probe(one.url, 1, quantity=1) for one in both)
    assert first != second
