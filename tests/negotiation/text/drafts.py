"""The negotiation that writer_drafts.toml describes."""

from negotiation.text.facts import public_facts
from protocol.rulebook import BUYER, Move, Side
from protocol.terms import Line, Opening, Party, Terms


def at(price):
    return Terms((Line("Canvas tote bag", 100, price),), 300_00, 14, "net_30")


OPENING = Opening("s", 0, Party("Harbor Goods", ""), Party("Mill A", ""), "", "USD", 8, at(100_00))


def facts_for(side, move):
    side, move = Side(side), Move(move)
    bids, asks = [at(65_00), at(68_00)], [at(92_00), at(85_50)]
    ours, theirs, counter = (bids, asks, 70_00) if side is BUYER else (asks, bids, 82_00)
    offered = {"counter": at(counter), "hold": ours[-1], "accept": theirs[-1]}.get(move)
    return public_facts(OPENING, side, move, offered, ours, theirs)
