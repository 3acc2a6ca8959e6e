"""A link opens one conversation until it expires. Only a hash of its token is kept."""

import secrets
from hashlib import sha256

from higgle.store import conversations
from higgle.store.conversations import ChatLink, Place
from higgle.store.store import Store


def issue(store: Store, place: Place, lifetime_seconds: int) -> tuple[str, int]:
    """The token and its expiry. Any earlier link to this conversation stops working."""
    token = f"{place.id}.{secrets.token_urlsafe(32)}"
    link = ChatLink(_digest(token), store.clock() + lifetime_seconds)
    _set(store, place, link, "issued a link")
    return token, link.expires_at


def revoke(store: Store, place: Place) -> None:
    _set(store, place, None, "revoked the link")


def admit(store: Store, token: str) -> Place | None:
    """A wrong, replaced or expired token all look alike."""
    link = conversations.link_of(store, id := token.partition(".")[0])
    if link is None or not secrets.compare_digest(link.digest, _digest(token)):
        return None
    return conversations.find(store, id) if store.clock() < link.expires_at else None


def _set(store: Store, place: Place, link: ChatLink | None, deed: str) -> None:
    with store.database.transaction():
        conversations.set_link(store, place, link)
        store.audit.append("operator", place.purchase_id, "command line", f"In {place.id}: {deed}.")


def _digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()
