"""One message of a conversation: it settles the order, bargains, or follows the sale."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from directory.listing import Listing
from negotiation.people.answers import Answer, answer_in
from negotiation.reading.human import asks_for_a_human
from negotiation.reading.wording import own_words, plain
from protocol.errors import PeerError
from protocol.money import MAX_QUANTITY
from protocol.names import name_key
from protocol.rulebook import COMMITTED, ENDED, FIRM
from protocol.terms import Line
from settlement.orders.order import Order
from supplier_agents.plain_text import replies, wording
from supplier_agents.plain_text.bargaining import Bargaining
from supplier_agents.plain_text.conversation import Conversation, Question
from supplier_agents.plain_text.item_search import Found, ItemSearch
from supplier_agents.plain_text.stand_in import StandIn

MAX_SESSIONS = 20
_ABOUT_THE_ORDER = ("item", "quantity", "destination")


class Storefront:
    """What a client deals with. It holds no cost or limit, so no reply can.

    `places` gives the destinations of an item that goes only to some. `sale` reads the order book,
    and `note` puts a client's words on a sale there.
    """

    def __init__(
        self,
        listings: Sequence[Listing],
        places: Mapping[str, Sequence[str]],
        how_to_pay: str,
        sale: Callable[[str], Order | None],
        note: Callable[[str, str], None],
    ) -> None:
        self.listings = {one.item: one for one in listings}
        self.places = places
        self.how_to_pay = how_to_pay
        self.sale = sale
        self.note = note

    @cached_property
    def search(self) -> ItemSearch:
        return ItemSearch(self.listings)


class Turn:
    def __init__(
        self,
        front: Storefront,
        conversation: Conversation,
        stand_in: StandIn,
        keep: Callable[[], None],
    ) -> None:
        self._front = front
        self._conversation = conversation
        self._stand_in = stand_in
        self._keep = keep
        self._said: list[str] = []
        # Until this turn's reply is stored, nothing has been asked.
        self._asked, conversation.asked = conversation.asked, ""
        self._bargaining = self._resume() if conversation.session_id else None

    async def answer(self, text: str) -> str:
        """With no text, it only says how things stand."""
        bargaining, question, text = self._bargaining, "", wording.unmarked(own_words(text))
        is_over = bargaining is not None and not bargaining.is_live
        if wording.leaves(text) and not (is_over and self._sale_id):
            self._drop_wishes()
            if bargaining and bargaining.is_live:
                await bargaining.leave()
        elif bargaining and self._conversation.unanswered is not None:
            # The client has yet to see the answer, so its words cannot be a reply to it.
            await bargaining.send_again()
        elif text and not await self._about_the_sale(text):
            question = await self._hear(text)
        return " ".join(dict.fromkeys(filter(None, [*self._said, question or self._standing()])))

    @property
    def _is_a_deal(self) -> bool:
        return self._bargaining is not None and self._bargaining.session.state is COMMITTED

    @property
    def _sale_id(self) -> str:
        """The session of the client's last order, if it has placed one."""
        conversation = self._conversation
        return conversation.session_id if self._is_a_deal else conversation.earlier_sale

    def _resume(self) -> Bargaining:
        return Bargaining(self._conversation, self._stand_in, self._keep, self._said)

    async def _hear(self, text: str) -> str:
        """Gives the question that ends the reply, if the order is in doubt."""
        bargaining, conversation = self._bargaining, self._conversation
        if bargaining and wording.starts_again(text):
            self._drop_wishes()
            conversation.items, conversation.quantity = self._usual_item(), bargaining.ask.quantity
            return await self._settle()
        found, counted = self._read(text)
        if counted.quantities[1:]:
            return replies.ONE_AT_A_TIME
        line = self._live_line()
        if line and found.is_sure and found.items != (line.item,) and wording.adds(text):
            self._said.append(replies.NO_ADDING)
            conversation.has_remarks = True
            return ""
        if self._changes_order(text, found, counted):
            return await self._settle()
        if not found.items and wording.browses(text):
            return self._welcome()
        if bargaining and bargaining.is_live:
            self._drop_wishes()
            # A yes or a no to a question about the order is none to the offer.
            if self._asked not in _ABOUT_THE_ORDER or answer_in(text) is None:
                await bargaining.take(counted.rest, self._asked)
            return ""
        return await self._without_a_session(text, counted)

    async def _without_a_session(self, text: str, counted: wording.Counted) -> str:
        conversation = self._conversation
        self._said += [replies.NOBODY] * asks_for_a_human(plain(text))
        if counted.has_other_figures and not self._is_a_deal:
            conversation.bid = counted.rest
        if self._asked == "item" and answer_in(text) is Answer.NO:
            conversation.items = ()
        elif self._asked in _ABOUT_THE_ORDER:
            conversation.asked = self._asked
            return await self._settle()
        elif self._bargaining is None and len(self._front.listings) == 1:
            conversation.items, conversation.asked = self._usual_item(), "quantity"
        return ""

    def _read(self, text: str) -> tuple[Found, wording.Counted]:
        conversation, search, line = self._conversation, self._front.search, self._live_line()
        among = conversation.items or ((line.item,) if line else ())
        if line and (bargaining := self._bargaining):
            text = wording.as_quantity(text, bargaining.ask, bargaining.session.opening.currency)
        found = search.find(text, among)
        if self._asked == "item":
            narrowed = search.find(" ".join((*conversation.named, text)), among)
            if len(narrowed.named) > max(len(conversation.named), len(found.named)):
                found = narrowed
        is_expected = self._asked == "quantity" or self._bargaining is None
        return found, wording.counted(found.rest, is_expected=is_expected)

    def _changes_order(self, text: str, found: Found, counted: wording.Counted) -> bool:
        """Note what the message says of the item, the quantity and the destination."""
        conversation, line = self._conversation, self._live_line()
        quantity = next(iter(counted.quantities), None)
        # In the midst of haggling, a word that some other item's name has is most likely chance.
        is_named = found.is_sure or quantity or line is None or self._asked == "item"
        items = found.items if is_named else ()
        is_same_item = line and (items == (line.item,) or not (items or conversation.items))
        if line and is_same_item and quantity in (None, line.quantity):
            return False
        is_yes = self._asked == "item" and answer_in(text) in (Answer.YES, Answer.CONFIRM)
        is_answer = self._asked == "destination" or is_yes
        if not (items or quantity is not None or is_answer):
            return False
        if items:
            self._note_items(found)
        elif self._asked == "item" and not is_yes:
            conversation.asked = "item"
        conversation.items = conversation.items or self._usual_item()
        if quantity is not None:
            conversation.quantity = quantity if 0 < quantity <= MAX_QUANTITY else 0
            self._said += [replies.WHOLE_NUMBER] * (not conversation.quantity)
        if counted.has_other_figures or not (conversation.bid or is_answer):
            conversation.bid = counted.rest
        self._note_destination(text)
        return True

    def _note_items(self, found: Found) -> None:
        conversation = self._conversation
        if conversation.items and self._asked != "item" and found.items != conversation.items:
            conversation.bid = ""  # It was for another item.
        conversation.items, conversation.named = found.items[: replies.MOST_NAMED], found.named
        conversation.further_items = len(found.items) - len(conversation.items)
        conversation.asked = "" if found.is_sure else "item"

    def _usual_item(self) -> tuple[str, ...]:
        if self._bargaining is not None:
            return (self._bargaining.session.opening.item,)
        listings = self._front.listings
        return tuple(listings) if len(listings) == 1 else ()

    def _note_destination(self, text: str) -> None:
        """Only a place that the supplier names is taken, so no client writes a term itself."""
        conversation, said = self._conversation, f" {wording.bare(text)} "
        places = self._front.places.get(next(iter(conversation.items), ""), ())
        named = [one for one in places if f" {wording.bare(one)} " in said]
        if named:
            conversation.destination = max(named, key=len)
        elif self._asked == "destination":
            self._said.append(replies.NOT_THERE)

    async def _settle(self) -> str:
        """Ask for what the order still lacks, or else open its session."""
        conversation, front = self._conversation, self._front
        listings = [front.listings[one] for one in conversation.items if one in front.listings]
        if not listings:
            return self._ask("", self._welcome())
        if listings[1:] or conversation.asked == "item":
            return self._ask("item", replies.which(listings, conversation.further_items))
        (listing,), quantity = listings, conversation.quantity
        if doubt := replies.misfit(listing, quantity) if quantity else replies.how_many(listing):
            conversation.quantity = 0
            return self._ask("quantity", doubt)
        places = front.places.get(listing.item, ())
        if places and name_key(conversation.destination) not in map(name_key, places):
            return self._ask("destination", replies.WHERE_TO)
        if conversation.sessions >= MAX_SESSIONS:
            return replies.TOO_MANY
        try:
            await self._open(listing, conversation.destination if places else "")
        except PeerError as error:
            if error.code not in replies.NOT_OPENED:
                raise
            conversation.quantity = 0
            return self._ask("quantity", replies.NOT_OPENED[error.code])
        return ""

    async def _open(self, listing: Listing, destination: str) -> None:
        """The session in hand ends only once there is another, unless it holds the very stock."""
        conversation, old = self._conversation, self._bargaining
        if old and old.session.state is FIRM and old.session.opening.item == listing.item:
            await old.leave()
            self._said.append(replies.WITHDRAWN)
        line, bid = Line(listing.item, conversation.quantity), conversation.bid
        session_id = await self._stand_in.open(line, listing.currency, destination)
        if old and old.is_live:
            self._said += [replies.WITHDRAWN] * bool(old.session.acts)
            await old.leave()
        self._drop_wishes()
        conversation.earlier_sale = self._sale_id
        conversation.session_id, conversation.has_remarks = session_id, False
        conversation.asked = ""
        conversation.sessions += 1
        self._bargaining = self._resume()
        await self._bargaining.take_bid(bid)

    async def _about_the_sale(self, text: str) -> bool:
        """Whether the message is about the last order, and not about another."""
        session_id = self._sale_id
        if contact := wording.contact_in(text):
            if session_id:
                self._front.note(session_id, contact)
            self._said.append(replies.CONTACT_KEPT if session_id else replies.CONTACT_LATER)
        elif not session_id or self._live_line():
            return False
        elif wording.cancels_the_order(text) and (sale := self._front.sale(session_id)):
            if sale.paid_minor or sale.deliveries:
                self._said.append(replies.CANNOT_CANCEL)
            else:
                await self._stand_in.cancel(session_id)
        else:
            # A confirmation that is said twice, figures and all, is no second order.
            return wording.speaks_of_the_order(text) or self._names_what_was_sold(text)
        return True

    def _names_what_was_sold(self, text: str) -> bool:
        """As "send the 100 jeans to our depot" does."""
        if self._asked or not self._is_a_deal or wording.wants_more(text):
            return False
        sold = self._stand_in.session(self._sale_id).opening.list_terms.lines[0]
        found, counted = self._read(text)
        is_same = set(found.items) <= {sold.item} and set(counted.quantities) <= {sold.quantity}
        return is_same and bool(found.items or counted.quantities)

    def _standing(self) -> str:
        if (bargaining := self._bargaining) is None:
            return self._welcome()
        sale = self._front.sale(self._sale_id) if self._sale_id else None
        if sale is None:
            return bargaining.how_it_stands()
        if bargaining.is_live:
            stands = [replies.EARLIER_STANDS.format(sale.id)] * (sale.closed is None)
            return " ".join([bargaining.how_it_stands(), *stands])
        ended = [replies.NO_FURTHER_ORDER] * (bargaining.session.state is ENDED)
        session = self._stand_in.session(self._sale_id)
        return " ".join([*ended, replies.order(session, sale, self._front.how_to_pay)])

    def _live_line(self) -> Line | None:
        bargaining = self._bargaining
        return bargaining.ask.lines[0] if bargaining and bargaining.is_live else None

    def _welcome(self) -> str:
        return replies.welcome(list(self._front.listings.values()))

    def _ask(self, question: Question, words: str) -> str:
        self._conversation.asked = question
        return words

    def _drop_wishes(self) -> None:
        conversation = self._conversation
        conversation.items, conversation.quantity, conversation.bid = (), 0, ""
