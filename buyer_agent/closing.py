"""What the buyer sends a winner: a renewal, the binding acceptance, and a request for its record.

Each is tried a few times, since each is safe to repeat.
"""

from buyer_agent.needs import Fetch, Send, Steps
from buyer_agent.negotiation import AGREED, Negotiation, Reply
from negotiation.seat import Choice
from protocol.acts import Act
from protocol.channel import UNSURE
from protocol.errors import LocalRuleError, PeerError
from protocol.record import Record
from protocol.rulebook import HOLD

# The supplier heard the message, and will never take it. Any other error may pass with time.
REFUSALS = frozenset(
    {
        "bad_signature",
        "invalid_terms",
        "offer_expired",
        "out_of_turn",
        "session_over",
        "stale_offer",
        "too_many_offers",
        "unknown_session",
        "wrong_sequence",
    }
)

_TRIES = 3
# An offer this close to its expiry is renewed first, so that it does not lapse on the way.
_RENEW_WITHIN_SECONDS = 60


def renew(one: Negotiation) -> Steps[PeerError | None]:
    """Leave the negotiation with a live offer or ended, or else return the supplier's error.

    Any answer but the very same terms ends it. After an error the request stays unanswered, so a
    later run asks again. That answer may itself have lapsed by then, and is renewed in its turn.
    """
    seat, margin = one.seat, _RENEW_WITHIN_SECONDS
    acts = seat.session.acts
    for _ in range(_TRIES):
        if one.standing is AGREED:
            if acts[-1].expires_at - seat.now() > margin:
                return None
            try:
                one.say(Choice(HOLD, seat.their_offers[-1].terms))
            except LocalRuleError:
                one.leave("offer_expired", "The session has no room for another renewal.")
                return None
        reply = yield from _insist(one)
        if isinstance(reply, PeerError):
            return reply
        if reply is None:
            one.leave("offer_expired", "The supplier's side of the session has ended.")
        else:
            one.take(reply)
        if one.is_over:
            return None
        margin = 0
    if acts[-1].expires_at <= seat.now():
        one.leave("offer_expired", "The renewed offer had already expired.")
    return None


def have_acknowledged(one: Negotiation) -> Steps[PeerError | None]:
    """Send the acceptance. An error means in doubt: the supplier may hold it, so none frees us."""
    offer, error = one.seat.session.acts[-2], None
    for _ in range(_TRIES):
        (reply,) = yield Send([one])
        if isinstance(reply, PeerError):
            error = reply
            if is_unsure(one, error):
                one.mark("answered")
                break
            continue
        if reply is None:
            one.mark("answered")
            return None
        try:
            one.seat.hear(reply)
        except PeerError as unsound:
            error = unsound
            continue
        if in_time := one.seat.now() <= offer.expires_at:
            one.breach("reneged")
        one.leave("reneged" if in_time else "offer_expired")
        return None
    return error


def is_unsure(one: Negotiation, error: PeerError) -> bool:
    return error.code == UNSURE and one.seat.session.opening.is_plain


def fetch_record(one: Negotiation) -> Steps[Record | PeerError]:
    answer: Record | PeerError
    for _ in range(_TRIES):
        (answer,) = yield Fetch(one)
        if not isinstance(answer, PeerError):
            break
    return answer


def _insist(one: Negotiation) -> Steps[Reply]:
    reply: Reply
    for _ in range(_TRIES):
        (reply,) = yield Send([one])
        known = (act.reference for act in one.seat.session.acts)
        if isinstance(reply, Act) and reply.reference in known:
            reply = PeerError("unreachable", "Only a late copy of an earlier answer came.")
        if not isinstance(reply, PeerError) or reply.code in REFUSALS:
            break
    return reply
