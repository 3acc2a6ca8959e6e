"""What a reader is told, and what it hands back."""

from enum import StrEnum

from msgspec import Struct, field

from negotiation.reading.draft import Draft
from protocol.currencies import USD
from protocol.money import Price
from protocol.rulebook import Side
from protocol.terms import Negotiable, Terms

MAX_MESSAGE_CHARACTERS = 20_000


class Intent(StrEnum):
    OFFER = "offer"
    ACCEPT = "accept"
    HOLD = "hold"
    LEAVE = "leave"
    WHY = "why"
    HUMAN = "human"
    NONE = "none"


# The intents that put terms on the table.
MOVES = (Intent.OFFER, Intent.ACCEPT, Intent.HOLD)


class Mood(StrEnum):
    NEUTRAL = "neutral"
    WARM = "warm"
    FRUSTRATED = "frustrated"


class Context(Struct, frozen=True, kw_only=True):
    """What both parties know. `side` and `mine` are the writer's, and `theirs` the other side's.

    `draft` is what the writer has said in this turn, and not yet confirmed.
    """

    side: Side | None = None
    item: str = ""
    currency: str | None = None
    quantity: int | None = None
    mine: Terms | None = None
    theirs: Terms | None = None
    list_terms: Terms | None = None
    negotiable: tuple[Negotiable, ...] = ()
    draft: Draft | None = None

    @property
    def counted_in(self) -> str:
        """The currency whose minor units prices are in. If none is known, they are hundredths."""
        return self.currency or USD

    @property
    def knows_the_deal(self) -> bool:
        """Otherwise any term may be proposed, since none is known to be fixed."""
        return bool(self.prices_minor or self.negotiable)

    @property
    def prices_minor(self) -> list[Price]:
        """The unit prices on the table."""
        return [one.unit_price_minor for one in (self.mine, self.theirs, self.list_terms) if one]

    @property
    def positions(self) -> tuple[Terms | None, Terms | None]:
        """The writer's and the other side's. A supplier that has made no offer is at its list."""
        if self.side is Side.BUYER:
            return self.mine, self.theirs or self.list_terms
        return self.mine or self.list_terms, self.theirs


class Reading(Struct, frozen=True, kw_only=True):
    """An offer has just the price and terms that the message names, and only an offer has terms.

    An acceptance has the other side's price, and a hold the writer's own, if the message names it.
    A reading with a `question` proposes nothing, and keeps what was clear in `partial`. `outside`
    lists the requests and conditions that no term of this deal can hold, and `remarks` the other
    sentences that the reader cannot account for. With either, a move is not all that was said.
    These two and `constraints` quote the writer, so they are untrusted text.
    """

    intent: Intent = Intent.NONE
    unit_price_minor: int | None = None
    terms: dict[str, str] = field(default_factory=dict)
    question: str | None = None
    partial: Draft = field(default_factory=Draft)
    outside: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    urgent: bool = False
    mood: Mood = Mood.NEUTRAL


class Unclear(Exception):
    """The message has no single meaning. `about` names the term that the question is about."""

    def __init__(self, question: str, about: str | None = None) -> None:
        super().__init__(question)
        self.about = about
