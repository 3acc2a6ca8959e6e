"""A plain agent as a `Channel`: the buyer's acts go out as words, and its words come back as acts.

The interpreter keeps the supplier's side of an ordinary session, under a key of the buyer's own. So
the rulebook, the mandate and the journal work as they do for any supplier, but its signatures
vouch only for what it understood. The opening says so, and the gate then always asks a person.
"""

from contextlib import suppress
from uuid import UUID, uuid5

from msgspec.structs import replace

from buyer_agent.plain import wording
from buyer_agent.plain.talk import Talk
from directory.listing import Listing
from negotiation.journal import Ended, Moved, Opened, Spoke
from negotiation.reading.reading import Context, Intent
from negotiation.reading.verdicts import Verdict, read_verdict
from negotiation.seat import Runtime
from protocol.acts import Act
from protocol.channel import UNSURE
from protocol.errors import PeerError
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS
from protocol.record import Record
from protocol.rulebook import (
    ACCEPT,
    COMMITTED,
    CONFIRMING,
    COUNTER,
    ENDED,
    HOLD,
    SUPPLIER,
    WALK_AWAY,
    Move,
)
from protocol.session import Session
from protocol.talk import Talker
from protocol.terms import Enquiry, Line, Opening, Party, Terms

_NAMESPACE = UUID("b5e0c1de-7a43-4f0e-8d2b-1c9a6f3e5d70")
_ENDINGS = {
    Verdict.OTHER_PRICE: ("changed_price", "It named another price when it was to confirm one."),
    Verdict.NO: ("unconfirmed", "It would not confirm the terms."),
    Verdict.UNCLEAR: ("unconfirmed", "It gave no clear yes to the terms."),
}

# A move of None acknowledges. An ending says why the agent is taken to have withdrawn.
_Move = tuple[Move | None, Terms | None, Ended | None]


class Interpreter:
    """`runtime` has the interpreter's own key and journal. `listing` says whom it stands in for."""

    def __init__(self, talker: Talker, listing: Listing, runtime: Runtime) -> None:
        self._talker = talker
        self._listing = listing
        self._runtime = runtime
        # An agent that has failed is not kept waiting for with a goodbye.
        self._has_failed = False

    async def open(self, enquiry: Enquiry) -> Opening:
        session_id, journal = str(uuid5(_NAMESPACE, enquiry.id)), self._runtime.journal
        if (events := journal.read(session_id)) and type(opened := events[0]) is Opened:
            return opened.opening
        if len(enquiry.lines) > 1:
            raise PeerError("one_line_only", "A plain agent is asked for one item at a time.")
        (line,), listing, talk = enquiry.lines, self._listing, Talk(self._talker, session_id)
        context = Context(
            side=SUPPLIER, item=line.item, currency=enquiry.currency, quantity=line.quantity
        )
        reading = await talk.ask_price(wording.enquiry(enquiry), context)
        if reading.unit_price_minor is None:
            raise PeerError("not_sold", f"It turned the order down. {talk.last_words}")
        terms = Terms(
            (Line(line.item, line.quantity, reading.unit_price_minor),),
            destination=enquiry.destination,
            po_number=enquiry.po_number,
            need_by=enquiry.need_by,
        )
        stated = {n: reading.terms[n] for n in (PAYMENT_TERMS, DELIVERY_DAYS) if n in reading.terms}
        parties = (enquiry.buyer, Party(listing.supplier, listing.did), listing.payee)
        opening = Opening(
            session_id,
            self._runtime.clock(),
            *parties,
            enquiry.currency,
            enquiry.rounds,
            terms.with_options(stated),
            is_plain=True,
        )
        journal.append(session_id, Opened(opening))
        talk.keep(journal)
        return opening

    async def send(self, session_id: str, act: Act) -> Act | None:
        session, talk = self._recall(session_id)
        if act.sequence < len(session.acts) or session.state is ENDED:
            last = session.acts[min(act.sequence, len(session.acts) - 1)]
            return last if last.sender is SUPPLIER else None
        if act.sequence > len(session.acts):
            self._note(session, act)
        elif session.state is COMMITTED and talk.order == "placed":
            return None
        try:
            move, terms, ending = await self._answer(session, talk, act)
        except PeerError as error:
            self._has_failed = error.code != "unclear"
            raise
        finally:
            talk.keep(self._runtime.journal)
        if move is None:
            return None
        if ending is not None:
            self._runtime.journal.append(session_id, ending)
        reply = session.compose(move, terms, self._runtime.clock(), talk.heard)
        return self._note(session, self._runtime.notary.sign(session, reply))

    async def record(self, session_id: str) -> Record:
        return self._runtime.notary.record(self._recall(session_id)[0])

    async def _answer(self, session: Session, talk: Talk, act: Act) -> _Move:
        opening = session.opening
        if act.move is WALK_AWAY:
            if not self._has_failed:
                with suppress(PeerError):
                    await talk.say(wording.GOODBYE)
            return None, None, None
        if act.terms is None:
            return await self._order(session, talk)
        if session.state is CONFIRMING:
            return await self._confirm(session, talk, ACCEPT, act.terms)
        offers = [one.terms for one in session.acts if one.sender is SUPPLIER and one.terms]
        last = offers[-1] if offers else opening.list_terms
        context = replace(_context(opening), mine=last, theirs=act.terms)
        reading = await talk.ask_price(wording.offer(act, act.terms, opening.currency), context)
        if reading.intent is Intent.LEAVE:
            return WALK_AWAY, None, None
        price = reading.unit_price_minor
        if reading.intent is Intent.ACCEPT or price == act.terms.unit_price_minor:
            return await self._confirm(session, talk, ACCEPT, act.terms)
        terms = last if price is None else last.at_price(price)
        move = HOLD if offers and terms == last else COUNTER
        if session.is_firm(move):
            return await self._confirm(session, talk, move, terms)
        return move, terms, None

    async def _confirm(self, session: Session, talk: Talk, move: Move, terms: Terms) -> _Move:
        """No offer is firm until the agent has said yes to every term of it."""
        question, context = wording.confirmation(session.opening, terms), _context(session.opening)
        verdict = read_verdict(await talk.say(question), terms, context)
        if verdict is Verdict.UNCLEAR:
            verdict = read_verdict(
                await talk.say(f"{question} {wording.YES_OR_NO}"), terms, context
            )
        if verdict is Verdict.YES and not talk.is_refused:
            return move, terms, None
        return self._withdrawal(session, talk, Verdict.NO if talk.is_refused else verdict)

    async def _order(self, session: Session, talk: Talk) -> _Move:
        """Raises `UNSURE` unless it clearly takes the order, or clearly goes back on its terms."""
        opening, terms = session.opening, session.acts[-2].terms
        assert terms is not None

        if talk.order:
            raise PeerError(UNSURE, talk.last_words if talk.heard else "Its answer was lost.")
        try:
            answer = await talk.send_order(wording.order(opening, terms), self._runtime.journal)
        except PeerError as error:
            raise PeerError(UNSURE, str(error)) if talk.order else error from None
        verdict = read_verdict(answer, terms, _context(opening), of_order=True)
        verdict = Verdict.NO if talk.is_refused else verdict
        if verdict is Verdict.YES:
            talk.spoken[-1] = replace(talk.spoken[-1], order="placed")
            return None, None, None
        if verdict is Verdict.UNCLEAR:
            raise PeerError(UNSURE, talk.last_words)
        heard = talk.heard
        withdrawal = self._withdrawal(session, talk, verdict)
        with suppress(PeerError):
            await talk.say(wording.CALLED_OFF)
        talk.heard = heard
        return withdrawal

    def _withdrawal(self, session: Session, talk: Talk, verdict: Verdict) -> _Move:
        cause, why = _ENDINGS[verdict]
        return WALK_AWAY, None, Ended(session.opening.session_id, cause, f"{why} {talk.last_words}")

    def _note(self, session: Session, act: Act) -> Act:
        session.apply(act)
        id = session.opening.session_id
        self._runtime.journal.append(id, Moved(id, session.round, act))
        return act

    def _recall(self, session_id: str) -> tuple[Session, Talk]:
        events = self._runtime.journal.read(session_id)
        if not events or type(opened := events[0]) is not Opened:
            raise PeerError("unknown_session")
        session = Session(opened.opening, SUPPLIER)
        for event in events:
            if type(event) is Moved:
                session.apply(event.act)
        return session, Talk(self._talker, session_id, [n for n in events if type(n) is Spoke])


def _context(opening: Opening) -> Context:
    listed = opening.list_terms
    return Context(
        side=SUPPLIER,
        item=opening.item,
        currency=opening.currency,
        quantity=listed.quantity,
        list_terms=listed,
    )
