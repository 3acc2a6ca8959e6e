"""What a column holds, as far as its header says."""

import re
from dataclasses import dataclass
from functools import lru_cache

from scenarios.amounts import names_currency
from scenarios.document import key_form
from scenarios.limits import MAX_NAME_LENGTH
from scenarios.price_list.units import is_unit
from scenarios.tables.header import words

# Each role's headers as a pattern, over words that `_SHORT` has spelled one way.
# Where a role has several patterns, a column that fits an earlier one goes first.
_NO = "( (no|code|id|ref|reference))"
_ITEM = "(item|product|article|part|material|goods|service)"
_FIRM = "(supplier|vendor|seller|bidder|distributor|contractor)"
_BUY = "(order|ordering|purchase|purchasing|sales|selling|sell)"
_PACK = "(pack|case|box|carton|package|packaging|packing|bag|reel|outer)"
_FREIGHT = "(shipping|freight|carriage|postage|transport)"
_USUAL = {
    "name": (f"{_FIRM}( name)?", "company( name)?|firm", f"{_FIRM}{_NO}"),
    "item": (
        f"(bid |pay |line )?{_ITEM}( name| title| description)?",
        "(short |long |full |work )?description( of .*)?|title|designation",
    ),
    "sku": (
        f"(({_FIRM}|manufacturer|our|your|customer|bid|pay) )?"
        f"(({_ITEM}|catalog|cat|stock|model|art){_NO}|sku{_NO}?|code|pn|p n)|"
        "mpn|spn|ipn|ean|upc|gtin|barcode|model|order (no|code)",
    ),
    "variant": ("size|colou?r|grade|variant|condition|brand|manufacturer|region|strength",),
    "price": (
        "(your|my|net|nett|contract|contracted|customer|agreed|negotiated|discounted|account|"
        "quoted|final)( net)?( unit)? (price|cost|rate)|(unit )?price net|net|price after discount",
        f"((unit|bid|offer|offered|{_BUY}|buy|current|trade|wholesale|dealer|our) ){{0,2}}price|"
        "(unit )?(rate|bid)|quote|(price )?paid",
        "(unit )?(list|base|standard|regular|catalog|gross)( unit)? price|list|price gross",
    ),
    "cost": ("(unit )?cost( price)?",),
    "retail": ("m?srp|rrp|mrp|((suggested|recommended) )?retail( price)?",),
    "total": (
        "((line|line item|extended|ext|order|invoice|bid|net) )?"
        "(total|amount|value)( (price|cost|amount|value|bid))?|(extended|ext) (price|cost)|"
        "extension|extended|subtotal|spend",
    ),
    "currency": ("(price )?currency( code)?",),
    "unit": (
        f"(({_BUY}|{_ITEM}|{_FIRM}( order)?) )?(units?|uom)( type)?|um|u m|sold (by|as|per|in)",
        "packaging",
    ),
    "pack_size": (
        f"{_PACK} (size|qty|count|of|pack)|(qty|units?|pieces|pcs|items|count|each|uom) "
        f"(per |in )?({_PACK}|uom|unit)|[a-z]+s per {_PACK}|"
        "pack|packing|contents?|unit size|uom qty",
    ),
    "price_per": ("(price|pricing) (unit|uom|per|basis|qty|base)|per|priced per",),
    "multiple": (f"({_BUY} )?(qty )?(mult|multiples?|increments?)|sold in multiples of|spq",),
    "min_quantity": (
        "(price |qty |volume )?(break|tier)( qty| min| min qty)?|(qty|volume) (from|min)|from qty",
        f"moq|min( {_BUY})? (qty|units)|min|min buy|from",
    ),
    "max_quantity": ("max( order)? qty|(up )?to qty|qty (up to|to|max)|up to|to|max",),
    "min_order": (f"min( {_BUY})? (value|spend|total)|min {_BUY} amount|mov",),
    "min_either": (f"min {_BUY}",),
    "quantity": (
        "((estimated|est|approx|bid|line item|line|order|ordered|invoiced|plan) )?qty"
        "( (ordered|bought|purchased|received|delivered))?",
    ),
    "stock": (
        "((qty|units) )?(in stock|on hand|available)|((available|free) )?(stock|inventory)"
        "( (qty|level|on hand|available|status))?|available (qty|units)|availability|soh|qoh",
    ),
    "status": (
        "(.* )?status|active|is active|approved( .*)?|enabled|lifecycle|orderable|qualified",
    ),
    "withdrawn": (
        "(is )?(discontinued|blocked|obsolete|inactive|suspended|out of stock|"
        "on hold|debarred|blacklisted|expired)",
    ),
    "valid_from": (
        "(price )?(valid|effective)( from| from date| date| start)|effective|from date|"
        "((price|quote|offer|contract|validity) )?(starts?|begins?)( date| on)?|"
        "(price|quote|quotation) date|(last |date )?updated|date (from|start)",
    ),
    "valid_until": (
        "((price|quote|offer|contract) )?((valid|effective|good) (until|to|through|thru|till)"
        "( date)?|(expiry|expiration|expires|ends?)( date| on)?|validity( date| end)?)|"
        "date (to|end)",
    ),
    "date": (
        "(order|purchase|po|transaction)( .*)? date|(date )?(ordered|purchased|bought)( on)?|"
        "date of (order|purchase)|last (ordered|purchased|bought)( date)?",
        "date",
        "(invoice|posting|document) date|invoiced",
        "(delivered|received|receipt)( .*)? date|(date )?(delivered|received)( on)?",
    ),
    "shipping": (
        f"(flat (rate )?)?{_FREIGHT}( (and )?handling)?( (cost|fee|charge)s?)?( per order| flat)?|"
        "delivery (cost|fee|charge)s?|p and p|s and h",
    ),
    "free_shipping_from": (
        f"free ({_FREIGHT}|delivery) (over|above|from|threshold|min)|carriage paid( over)?",
    ),
    "delivery_days": (
        "((delivery|supplier) )?(lead ?time|lead|delivery( time)?)( in)?( (working|business))?"
        "( (days|weeks))?|lead ?time .* days|days to deliver|ships in|delivery date|eta",
    ),
    "discount": ("((your|trade|customer|contract|line) )?discount( (percent|rate|amount))?",),
    "tax": ("(sales )?tax( (percent|rate|amount|code))?|taxable",),
    "tax_included": ("(price )?(tax (included|incl|inclusive)|(includes|incl) tax)",),
    "surcharge": (
        "((bottle|container) )?deposit|core charge|crv|(eco|environmental|recycling) fee|"
        f"({_FREIGHT}|surcharge)( cost)? (per )?(unit|item|each)|unit {_FREIGHT}",
    ),
    "described": ("(old|previous|prior) price|ratios to supplier order unit",),
}
_PATTERNS = [
    (role, rank, re.compile(pattern))
    for role, patterns in _USUAL.items()
    for rank, pattern in enumerate(patterns)
]
_SPELLINGS = (
    "qty quantity quantities quant qnty, no number num nr #, min minimum, max maximum, "
    "percent % pct percentage, discount disc, tax vat gst hst, currency curr cur ccy, "
    "available avail, description desc descr, catalog catalogue, manufacturer mfr mfg, "
    "weeks wks, and &, price prices, rate rates"
)
_SHORT = {word: one.split()[0] for one in _SPELLINGS.split(", ") for word in one.split()}
_TAXED = re.compile(r" (inc|incl|including|with)( of)? tax| tax (incl|included)")
_UNTAXED = re.compile(r" (ex|exc|excl|excluding|without|before|plus|\+) tax| tax (excl|excluded)")
_PER = re.compile(r"(.*(?:price|cost|rate|[$€£]|\b[a-z]{3}\b).*?)(?:\bper\b|/)([^(/]+)(.*)")
_COUNTED = r"(?:price|cost|unit|net|qty|quantity|for|at|from|break|pcs|pieces|units|ea|each|@|of)"
_TIER = re.compile(
    rf"((?:{_COUNTED}|[ :(])*)(>=|≥|>|over|above|<|under|up to)? ?(\d[\d,. ]*?)(k)? ?"
    rf"(\+|(?:-|\u2013|to) ?\d[\d,. ]*k?|(?:and|or|&) (?:up|more|over|above))?"
    rf"((?:{_COUNTED}|[ )])*)"
)
OWN_PRICE, LIST_PRICE, COST_AS_PRICE, RETAIL_PRICE = 0, 2, 3, 4


@dataclass
class Column:
    """One column. Its `role` is a key of `columns` or of `_USUAL`, or empty if it is unknown."""

    at: int
    title: str
    role: str = ""
    rank: int = 0
    """Among the columns of one role, the lowest goes first."""
    text: str = ""
    """The title's words, spelled one way."""
    sign: str = ""
    """Of the currency that the title names."""
    per: str = ""
    """What the title says that a price is for."""
    has_tax: bool | None = None
    start: "int | Column | None" = None
    """For a tier, its lowest quantity or the column that has it."""
    bidder: str = ""
    """For a price in a tabulation, whose it is."""
    owner: str = ""
    """For any other column of a tabulation, the only bidder that it is about."""
    is_named: bool = False
    is_tiered: bool = False
    """Whether a plain quantity turned out to be a tier's."""
    unused: str = ""
    """Why a column that is understood is not used."""


def understand(at: int, title: str) -> Column:
    # The capitals in UnitPrice begin words, and those in UoM do not.
    plain = re.sub(r"\b[A-Za-z]o[A-Z]\b", lambda word: word[0].lower(), title[:MAX_NAME_LENGTH])
    return Column(at, title, *_understood(plain))


def tier_start(text: str) -> int | None:
    """The lowest quantity of `100+`, `100-499`, `>99` or `Price at 100`."""
    if not (found := _TIER.fullmatch(" ".join(text[:60].casefold().split()))):
        return None
    _, relation, digits, thousands, _, _ = found.groups()
    if not re.fullmatch(r"\d+|\d{1,3}([,. ]\d{3})+", digits.strip()):
        return None
    number = int(re.sub(r"\D", "", digits)) * (1000 if thousands else 1)
    if relation in ("<", "under", "up to"):
        return 1
    return max(number + (relation in (">", "over", "above")), 1)


@lru_cache(maxsize=4096)
def _understood(title: str) -> tuple[str, int, str, str, str, bool | None]:
    per, rest = _per(title)
    own = words(rest.rstrip("? "))
    sign = " ".join(filter(names_currency, own))
    text = " ".join(_SHORT.get(word, word) for word in own if not names_currency(word))
    text = text.replace("unit of measurement", "uom").replace("unit of measure", "uom")
    has_tax = True if _TAXED.search(text) else False if _UNTAXED.search(text) else None
    bare = _UNTAXED.sub("", _TAXED.sub("", text)) or ("price" if sign else "")
    role, rank = next(((r, k) for r, k, p in _PATTERNS if p.fullmatch(bare)), ("", 0))
    if per and role not in ("price", "cost", "retail"):
        return "", 0, key_form(title).replace("_", " "), sign, per, has_tax
    return role, rank, bare, sign, per, has_tax


def _per(title: str) -> tuple[str, str]:
    """The unit in `Price per 100`, `Price/kg` or `Case price`, and the title without it."""
    text = key_form(title).replace("_", " ")
    if not re.search(r"price|cost|rate|[$€£]|^[a-z]{3} ?/", text) or re.match("qty|pcs", text):
        return "", title
    if found := _PER.fullmatch(text):
        per = " ".join(
            word for word in found[2].strip(" )").split() if is_unit(word) or word == "c"
        )
        if per and found[2].strip().startswith(per):
            rest = found[1] + found[2].replace(per, "", 1) + found[3]
            return "" if per in ("unit", "item") else per, rest
    found = re.fullmatch(r"([a-z]+) ((?:price|cost)\b.*)", text)
    if found and is_unit(found[1]) and found[1] not in ("unit", "item", "gross"):
        return found[1], found[2]
    if found := re.fullmatch(r"(.*(?:price|cost)) \(?(?:each|ea)\b(.*)", text):
        return "each", found[1] + found[2]
    return "", title
