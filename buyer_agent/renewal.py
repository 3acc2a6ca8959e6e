"""Have a firm offer renewed that lapsed while it waited, as for a person's approval."""

from collections.abc import Sequence

from buyer_agent.negotiation import Negotiation
from negotiation.seat import Choice
from protocol.acts import Act
from protocol.errors import LocalRuleError, PeerError
from protocol.rulebook import HOLD

TRIES = 3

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

# An offer this close to its expiry is renewed first, so that it does not lapse on the way.
_RENEW_WITHIN_SECONDS = 60


async def renew(one: Negotiation) -> PeerError | None:
    """Leave the negotiation with a live offer or ended, or else return the supplier's error.

    Any answer but the very same terms ends it. After an error the request stays unsent, so a
    later run asks again. That answer may itself have lapsed by then, and is renewed in its turn.
    """
    seat, margin = one.seat, _RENEW_WITHIN_SECONDS
    acts = seat.session.acts
    for _ in range(TRIES):
        if one.unsent is None:
            if acts[-1].expires_at - seat.now() > margin:
                return None
            try:
                one.say(Choice(HOLD, seat.their_offers[-1].terms))
            except LocalRuleError:
                one.leave("offer_expired", "The session has no room for another renewal.")
                return None
        reply = await _insist(one)
        if isinstance(reply, PeerError):
            return reply
        if reply is None:
            one.leave("offer_expired", "The supplier's side of the session has ended.")
        else:
            one.take(reply)
        if one.ended:
            return None
        margin = 0
    if acts[-1].expires_at <= seat.now():
        one.leave("offer_expired", "The renewed offer had already expired.")
    return None


async def _insist(one: Negotiation) -> Act | PeerError | None:
    for _ in range(TRIES):
        reply = await one.deliver()
        if isinstance(reply, Act) and _is_old(reply, one.seat.session.acts):
            reply = PeerError("unreachable", "Only a late copy of an earlier answer came.")
        if not isinstance(reply, PeerError) or reply.code in REFUSALS:
            break
    return reply


def _is_old(reply: Act, acts: Sequence[Act]) -> bool:
    return any(act.reference == reply.reference for act in acts)
