"""Whether a draft by a writer that knows no secret misstates the typed offer."""

from negotiation.text.facts import Facts
from negotiation.text.sanitizer import objections

_STOPPED = ("too_long", "figure", "promise")


def misstatement(draft: str, facts: Facts) -> str | None:
    """None when the draft may be sent, or else a fixed word for why not."""
    return next((one.kind for one in objections(draft, facts) if one.kind in _STOPPED), None)
