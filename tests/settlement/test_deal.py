from msgspec import json
from msgspec.structs import replace

from protocol.terms import Line, Opening, Party, Terms
from settlement.deal import Deal

TERMS = Terms((Line("Jeans", 10, 80_00),))
DEAL = Deal("d", Opening("s", 0, Party("B", ""), Party("S", ""), "p", "USD", 5, TERMS), TERMS)


def test_equal_deals_have_one_digest_wherever_their_terms_came_from():
    heard = replace(TERMS, payment_terms=json.decode('"prepaid"'))
    assert replace(DEAL, terms=heard).digest == DEAL.digest


def test_the_digest_covers_every_part_of_every_line():
    lines = [Line("Belts", 10, 80_00), Line("Jeans", 11, 80_00), Line("Jeans", 10, 80_01)]
    orders = [TERMS.lines, *((one,) for one in lines), *((*TERMS.lines, one) for one in lines)]
    assert len({replace(DEAL, terms=Terms(order)).digest for order in orders}) == len(orders)
