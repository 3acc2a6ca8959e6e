"""How far a party believes the other. Trust falls only for a breach that can be shown.

A hold is not one: it is what an honest party does at its limit.
"""

from protocol.acts import Act

INITIAL_TRUST = 0.9
LEAVE_AT_TRUST = 0.2

# Each breach, with what it costs and what it is.
BREACHES = {
    "raised_price": (0.25, "It raised a price that it had offered, before that offer expired."),
    "reneged": (0.7, "It withdrew a firm offer that was accepted in time."),
    "broke_rule": (0.7, "It sent a message that was forged, malformed or out of turn."),
}


def after_breach(trust: float, breach: str) -> float:
    return max(0.0, round(trust - BREACHES[breach][0], 6))


def raised_price(earlier: Act, later: Act) -> bool:
    """Whether a supplier's `later` offer goes back on its `earlier` one."""
    before, after = earlier.terms, later.terms
    return (
        before is not None
        and after is not None
        and after.lines[0].unit_price_minor > before.lines[0].unit_price_minor
        and later.at <= earlier.expires_at
        and (after.options, after.shipping_minor) == (before.options, before.shipping_minor)
    )
