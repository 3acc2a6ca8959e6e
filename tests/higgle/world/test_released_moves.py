import json
from hashlib import sha256
from pathlib import Path

import pytest

from higgle import load_scenario
from higgle.world.checks import check
from higgle.world.simulation import Simulation
from negotiation.journal import Moved, Opened

_, *CASES = Path(__file__).with_name("released_moves.txt").read_text().splitlines()


@pytest.mark.parametrize("case", CASES)
def test_fixed_tactics_make_the_moves_that_the_release_made(case):
    name, buyer, suppliers, mechanism, seed, count, digest = case.split()
    keys = {"buyer.negotiator": buyer, "suppliers.*.negotiator": suppliers, "mechanism": mechanism}
    run = Simulation(check(load_scenario(name, keys))).play(int(seed))
    openings = [one.opening for one in run.events if isinstance(one, Opened)]
    names = {one.session_id: one.supplier.name for one in openings}
    moves = []
    for one in (event for event in run.events if isinstance(event, Moved)):
        terms = one.act.terms
        stated = terms and [terms.unit_price_minor, terms.total_minor, terms.options]
        moves.append([names[one.session_id], one.round, one.act.sender, one.act.move, stated])
    written = json.dumps([run.finished.outcome, *moves], sort_keys=True)
    assert (len(moves), sha256(written.encode()).hexdigest()[:12]) == (int(count), digest)
