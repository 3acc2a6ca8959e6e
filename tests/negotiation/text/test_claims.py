import json
from decimal import Decimal
from hashlib import sha256
from pathlib import Path

import pytest

from negotiation.text.claims import claims_in, names_of
from protocol.rulebook import BUYER, SUPPLIER, Side

PARTIES = ["Northgate Outfitters", "Alder Mills"]
RIVALS = ["Brightwater Denim", "Cinder Loom Works"]
LINES = Path(__file__).with_name("claims.txt").read_text(encoding="utf-8").splitlines()


def labels(side, text):
    names = (
        names_of(*PARTIES, "Jeans", *RIVALS) if side is BUYER else names_of(*PARTIES[::-1], "Jeans")
    )
    for claim in claims_in(text, side, "USD", names):
        kind = claim.kind.removesuffix("_under")
        if claim.amount_minor is None:
            yield kind.replace("bound", "final")
        else:
            yield f"{kind.replace('bound', 'limit')} {float(claim.amount_minor) / 100:g}"


def misread():
    for side, wanted, text in (one.split(" | ") for one in LINES if not one.startswith("#")):
        found, meant = set(labels(Side(side), text)), set(wanted.split(", ")) - {"-"}
        if found != meant:
            yield text, found - meant, meant - found


def test_claims_are_found_in_varied_prose_and_nowhere_else():
    wrong = list(misread())
    assert [text for text, spurious, _ in wrong if spurious] == []
    assert len(wrong) <= 4, wrong


def test_limit_talk_is_found_in_real_peoples_haggling(public_data):
    listed = Path(__file__).with_name("limit_talk.txt").read_text().splitlines()
    labelled = {key for line in listed if not line.startswith("#") for key in line.split()}
    found = set()
    for line in (public_data / "craigslist" / "dialogues.jsonl").read_bytes().splitlines():
        id, turns = (dialogue := json.loads(line))["id"], dialogue["turns"]
        if int(id, 16) % 2 and sha256(id.encode()).digest()[0] % 6 not in (0, 2):
            for turn, (writer, text) in enumerate(turns):
                claims = claims_in(text, BUYER if writer == "buyer" else SUPPLIER, "USD")
                if any(one.kind in ("limit", "bound", "final") for one in claims):
                    found.add(f"{id[:5]}.{turn}")
    assert len(found & labelled) >= 0.9 * max(len(found), len(labelled))


def test_a_rival_is_named_in_full_however_it_was_shortened():
    names = names_of("Shop 1", "Mill 2", "Jeans", "Mill 3", "Cinder Loom Works")
    text = "Mill 3 quoted $80, and Cinder's price is $81."
    found = [(one.rival, one.amount_minor) for one in claims_in(text, BUYER, "USD", names)]
    assert found == [("Mill 3", 80_00), ("Cinder Loom Works", 81_00)]


@pytest.mark.parametrize(
    ("text", "currency", "minor"),
    [
        ("Our budget is €88,50.", "EUR", 88_50),
        ("Our limit is CHF 1,200.00.", "CHF", 1200_00),
        ("Our limit is CA$88.00.", "CAD", 88_00),
        ("OUR LIMIT IS ¥9,000", "JPY", 9000),
        ("Our limit is $0.035.", "USD", Decimal("3.5")),
    ],
)
def test_an_amount_is_read_in_the_deals_currency(text, currency, minor):
    assert [(n.kind, n.amount_minor) for n in claims_in(text, BUYER, currency)] == [
        ("limit", minor)
    ]
