"""Words that point at terms in place of figures, such as "your rates" or "same as last time"."""

import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from negotiation.people.answers import Answer, answer_in, says_accept, speaks_of_accepting
from negotiation.people.conversation_turn import ConversationTurn
from negotiation.people.proposals import on_offer
from negotiation.people.table import Table
from negotiation.reading.draft import PRICE, Draft
from negotiation.reading.patterns import either, phrases
from negotiation.reading.reading import Intent, Reading
from negotiation.reading.wording import own_words, plain
from protocol.terms import Terms

LastDeal = Callable[[], Terms | None]
"""Finds the terms on which these two last traded the item."""

_PARTS = (
    "prices?|pricing|rates?|percentages|terms|offer|quote|bid|deal|rest|everything else|numbers"
)
_WIDE = ("", "numbers", "offer", "quote", "bid", "deal", "rest", "everything else", "terms")
_LAST_TIME = either(r"""
    (?:the |our |your )?(?:last|previous) (?:time|order|deal|po|purchase)(?: round| around)?
    last (?:week|month|quarter|season|year); usual; always; (?:we|you) (?:did|paid|had) last time
""")
_SAID = either("""
    proposed?; suggest(?:ed)?; offer(?:ed)?; ask(?:ed)?(?: for)?; said; want(?:ed)?; listed; quoted
    sent; gave; stated; mentioned; requested; put (?:them|forward); had
""")
_AS_YOU_SAID = rf"you (?:have |just )?{_SAID}"
_EARLIER = "last|latest|previous|earlier|current|proposed|suggested"
_FINE = either("ok; okay; fine; good; agreed?; acceptable; happy")
_PRICED = r"(?:the )?(?:same )?(?:pric|terms|offer|quote|bid|deal|rest|everything|numbers)"
_FORMS = {
    "past": (
        rf"(?:(?:{{part}} )?(?:are |is )?(?:the )?(?:same )?(?:as(?: per| on| in)?|like|per|from) "
        rf"{_LAST_TIME})",
        rf"(?:{_LAST_TIME}'?s?) {{part}}",
        r"what (?:you paid|we charged|we paid|we did) (?:us |you )?last time",
        r"(?:the|our|my) usual(?! \w)",
        r"repeat (?:of )?(?:the |our )?last (?:order|deal)",
    ),
    "theirs": (
        rf"(?:{{part}} )?(?:are |is |can be |stays? )?(?:same )?(?:as|like|what) {_AS_YOU_SAID}",
        r"(?:{part} )?as (?:proposed|per your (?:last )?(?:offer|proposal)|in your offer)",
        rf"{{part}} (?:that )?{_AS_YOU_SAID}",
        rf"your (?:(?:{_EARLIER}) )?(?!offer|quote|bid|deal){{part}}",
    ),
    # Of the terms that wait to be confirmed, or else of ours.
    "shown": (
        rf"{_FINE} (?:on|with|to) (?!{_PRICED}){{part}}",
        rf"(?<![\w%] )(?!{_PRICED}){{part}} (?:are |is |looks? )?{_FINE}",
    ),
    "before": (r"(?:{part} )?(?:are |is |stays? )?(?:the )?(?:same )?as (?:before|earlier)",),
    "mine": (
        rf"(?:my|our) (?:{_EARLIER}) {{part}}",
        rf"(?:{{part}} )?(?:same )?(?:as|what) (?:i|we) (?:have )?{_SAID}(?: before| earlier)?",
    ),
    "own": (
        r"(?:my |our )?{part} (?:stays?|remains?|is|are) (?:the same|unchanged|as it is)",
        r"not (?:on |at )?(?:the|your) (?P<part>price|rates)",
        r"(?:my|our) (?:own )?(?!offer|quote|bid|deal){part}",
    ),
}
# A clause of these and a reference takes those terms, and says nothing else.
_ASSENT = phrases(r"""
    i; we; will; would; can; could; am; is; are; all; just; then; so; let us; go; back to; do; use
    take; keep; stay; stick; to; with; at; on; for; by; me; us; it; the; same; make; stands?; still
    ok; okay; fine; good; great; acceptable; agreed?; accept(?:ed)?; works?; happy; live; looks?
    sounds?; seems?; alright; yes; yeah; sure; please; pls; thanks; how about; what about; meet
    match; have; you; no (?:problem|issue)s?; give; again; this time; need; want; honou?r; repeat
    sticking; staying; keeping; going; hold(?:ing)?; run; suits?; agreeable; willing; be; cool
    mate; guys; that; if(?= you (?:accept|take|meet|match|agree|give|do|go))
""")
_LINK = either("if (?:we|i|you) (?:go with|use|take|keep); with; w/; at; on; using; plus")
_JOINT = re.compile(rf"(?:\b{_LINK}|(?<=each)|(?<=\d)) $")
_DENIAL = phrases("not; no(?! problem| issue); never; too; unless; than; without; why")
_CLAUSES = re.compile(r"([;!?\n]|[.,](?!\d)| - | and | but )")

_NO_DEAL = "I have no record of an earlier order of this item between us. What price do you mean?"
_NO_OFFER = "There is no earlier offer here for that to refer to. What price do you propose?"
_ONLY_TERMS = 'That takes our other terms at your own price. To take our price too, write "accept".'


class Reference(NamedTuple):
    """`source` is a key of `_FORMS`. `part` is what it takes, and is empty for everything."""

    source: str
    part: str


def split(text: str, table: Table) -> tuple[list[Reference], str]:
    """The references in a message, and the rest of it, which has still to be read."""
    names = [re.escape(term.name.replace("_", " ")) for term in table.opening.negotiable]
    # "Your accruals" is each term that is one.
    kinds = [f"{name.rpartition(' ')[2]}s?" for name in names]
    part = rf"(?:the )?(?:same )?(?P<part>{'|'.join([*names, _PARTS, *kinds])})(?: rates?)?"
    forms = [
        (source, re.compile(rf"\b{form.replace('{part}', part)}\b"))
        for source, own in _FORMS.items()
        for form in own
    ]
    pieces, found, rest = _CLAUSES.split(plain(own_words(text))), [], ""
    for clause, mark in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        own, left = _in_clause(clause, forms)
        found += own
        rest += left + mark if left or not own else ""
    rest = re.sub(r"(?:[ ,]|\band\b|\bbut\b)+$", "", rest).strip()
    if not found or all(source == "own" for source, _ in found):
        return [], text
    found = [Reference("theirs", "")] if _is_an_acceptance(found, rest, text) else found
    # The "yes" of "yes, your price" is to the reference, and alone would get a question.
    return found, "" if answer_in(rest) is Answer.YES else rest


def resolve(
    turn: ConversationTurn, found: list[Reference], rest: Reading, last_deal: LastDeal
) -> Reading:
    """The whole message's reading, from that of its rest. A figure wins over a reference."""
    if rest.intent in (Intent.HUMAN, Intent.LEAVE, Intent.WHY):
        return rest
    if rest.intent is Intent.HOLD and found == [("theirs", "")]:
        return rest
    draft = Draft()
    # Those that take everything come first, so that "your price, the rest as before" holds.
    for source, part in sorted(found, key=lambda one: one.part not in _WIDE):
        terms = _terms_of(turn, source, last_deal)
        if terms is None:
            question = _NO_OFFER if source not in ("past", "before") else _NO_DEAL
            return replace(rest, question=question, partial=Draft(None, rest.terms, (PRICE,)))
        # "The same terms as last time" takes in the price, where "your terms" may not.
        is_whole = part == "terms" and source not in ("theirs", "own")
        draft = draft.merged(_taken(terms, "" if is_whole else part, turn.table))
    draft = on_offer(draft, turn.table)
    if rest.question:
        return replace(rest, partial=draft.merged(rest.partial))
    draft = draft.merged(Draft(rest.unit_price_minor, rest.terms))
    if found == [("theirs", "terms")] and not (
        draft.unit_price_minor or turn.draft.unit_price_minor
    ):
        turn.say(_ONLY_TERMS)
    return replace(
        rest, intent=Intent.OFFER, unit_price_minor=draft.unit_price_minor, terms=draft.terms
    )


def _in_clause(
    clause: str, forms: list[tuple[str, re.Pattern[str]]]
) -> tuple[list[Reference], str]:
    """A reference counts in a clause that only assents to it, or that hangs it on a figure."""
    found, left, hangs = [], clause, True
    for source, form in forms:
        if match := form.search(left):
            found.append(Reference(source, match.groupdict().get("part") or ""))
            before, joints = _JOINT.subn("", left[: match.start()])
            hangs &= bool(joints)
            left = f"{before} {left[match.end() :]}"
    if not found or _DENIAL.search(left):
        return [], clause
    if not re.search(r"\w", _ASSENT.sub("", left)):
        return found, ""
    before, at, figure = left.rpartition(" at ")
    if at and figure[:1].isdigit() and not re.search(r"\w", _ASSENT.sub("", before)):
        return found, figure
    return (found, left) if hangs and re.search(r"\d", left) else ([], clause)


def _is_an_acceptance(found: list[Reference], rest: str, text: str) -> bool:
    """As "we accept your terms" and "your rates are fine, deal" are, with no figure beside them."""
    if any(source != "theirs" for source, _ in found) or re.search(r"[\d?]", rest):
        return False
    parts = {part for _, part in found}
    agrees = says_accept(text) or plain(text).startswith("agreed")
    return speaks_of_accepting(rest) or (agrees and parts <= {"terms", "price"})


def _terms_of(turn: ConversationTurn, source: str, last_deal: LastDeal) -> Terms | None:
    table = turn.table
    mine = table.last(table.side)
    if source == "shown" and turn.pending and turn.pending[1].terms:
        return turn.pending[1].terms
    if source in ("theirs", "shown"):
        return table.last(table.agents_side)
    if source == "past":
        return last_deal()
    if source == "before" and not table.terms_of(table.side):
        return last_deal() or mine
    if source == "own" and mine is not None:
        draft = turn.draft
        return mine.at_price(draft.unit_price_minor or mine.unit_price_minor).with_options(
            draft.terms
        )
    return mine


def _taken(terms: Terms, part: str, table: Table) -> Draft:
    price = round(terms.unit_price_minor)
    options = {one.name: o for one in table.opening.negotiable if (o := terms.option(one.name))}
    rates = {name: option for name, option in options.items() if option.endswith("%")}
    if (name := part.replace(" ", "_")) in options:
        return Draft(terms={name: options[name]})
    if part.startswith(("rate", "percent")):
        # Where no term is a rate, the word can only mean the price.
        return Draft(terms=rates) if rates else Draft(price)
    if part.startswith("pric"):
        return Draft(price)
    if part not in _WIDE:
        kind = name.removesuffix("s")
        return Draft(terms={n: o for n, o in options.items() if n.removesuffix("s").endswith(kind)})
    return Draft(terms=options) if part == "terms" and options else Draft(price, options)
