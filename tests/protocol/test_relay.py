import pytest
from msgspec.structs import replace

from protocol.errors import PeerError
from protocol.notary import SigningNotary
from protocol.relay import relayed
from protocol.rulebook import BUYER, OFFER, SUPPLIER, WALK_AWAY
from protocol.session import Session
from protocol.signing import Identity
from protocol.terms import Line, Opening, Party, Terms

SHOP, MILL = Identity.derive(b"", "shop"), Identity.derive(b"", "mill")
TERMS = Terms((Line("Jeans", 10, 100_00),))
OPENING = Opening("s", 0, Party("Shop", SHOP.did), Party("Mill", MILL.did), "p", "USD", 3, TERMS)
FIRST = Session(OPENING, BUYER).compose(OFFER, TERMS, 0)


def test_only_the_supplier_can_relay_an_act_and_nobody_can_change_one():
    session, notary = Session(OPENING, SUPPLIER), SigningNotary(MILL)
    act = relayed(OPENING, FIRST, "1", MILL)
    notary.verify(session, act)
    for forged in (relayed(OPENING, FIRST, "1", SHOP), replace(act, terms=TERMS.at_price(1))):
        with pytest.raises(PeerError, match="signature"):
            notary.verify(session, forged)


def test_a_buyer_cannot_speak_for_itself_in_a_session_that_is_relayed():
    session = Session(OPENING, BUYER)
    session.apply(relayed(OPENING, FIRST, "1", MILL))
    own = SigningNotary(SHOP).sign(session, session.compose(WALK_AWAY, None, 0))
    with pytest.raises(PeerError, match="plain A2CN"):
        SigningNotary(MILL).verify(session, own)
