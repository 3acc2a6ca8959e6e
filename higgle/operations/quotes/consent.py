"""Bind an approval at the command line to what its approver was shown there."""

from higgle.store.quotes import Book
from settlement.rulings import RulingRefused
from supplier_agents.quote_desk.orchestrator import describe
from supplier_agents.quote_desk.quote import Quote
from supplier_agents.quote_desk.rulings import choices


def revision_read(book: Book, quote: Quote, name: str, login: str, state_flag: str) -> int:
    """The quote's revision, unless `name` may have another version of it in mind.

    `show` and `list` take no name, so what they showed to the `login` counts too. Someone who was
    shown nothing here read the quote elsewhere, which is safe while it has had only one version.
    Any ruling or counter makes another.
    """
    is_shown = quote.revision in (quote.shown.get(name), quote.shown.get(login))
    if is_shown or not (quote.counters or book.has_rulings(quote.id)):
        return quote.revision
    if quote.price is None or "approve" not in choices(quote):
        return quote.revision
    raise RulingRefused(
        "changed",
        f"{quote.id} has changed, and is now at {describe(quote, quote.price)}. Nothing was done. "
        f"Read it with `higgle quotes show {quote.id}{state_flag}`, then rule again.",
    )
