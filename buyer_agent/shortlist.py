"""From the directory's listings to open sessions, with each supplier's key and payee pinned."""

from collections.abc import Sequence

from directory.listing import Listing
from protocol.channel import Channel
from protocol.errors import PeerError
from protocol.seeds import derive_seed
from protocol.terms import Enquiry, Opening, same_order


def ranked(listings: Sequence[Listing], seed: int) -> list[Listing]:
    """Cheapest first. The seed breaks ties, so that no name is favoured over many runs."""
    return sorted(
        listings, key=lambda one: (one.list_price_minor, derive_seed(seed, "rank", one.supplier))
    )


async def open_session(channel: Channel, listing: Listing, enquiry: Enquiry) -> Opening | PeerError:
    try:
        opening = await channel.open(enquiry)
    except PeerError as error:
        return error
    promised = (listing.supplier, listing.did, listing.payee, enquiry.quantity)
    party = opening.supplier
    if (party.name, party.did, opening.payee, opening.list_terms.quantity) != promised:
        return PeerError("wrong_identity", "The agent is not the one that the directory lists.")
    unasked = [term for term in opening.negotiable if term.name not in enquiry.terms]
    if unasked or not same_order(opening.list_terms, enquiry):
        return PeerError("invalid_terms", "The opening is not for the order that was asked for.")
    return opening
