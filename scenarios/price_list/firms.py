"""Which spellings are one firm, and which names are no firm at all."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from protocol.names import name_key

_LONG_FORMS = {"incorporated": "inc", "limited": "ltd", "corporation": "corp", "private": "pvt"}
_LEGAL_FORMS = "inc ltd corp llc llp lp plc gmbh ag kg bv nv sa sas sarl srl spa ab oy pty pvt pte"
_FORMS = _LONG_FORMS | {form: form for form in _LEGAL_FORMS.split()}
_FILLERS = ("co", "company", "and")
_ESTIMATE = re.compile(
    r"(.* )?(estimates?|est|estimated (cost|price)|opinion of (probable )?(construction )?cost)"
    r"( (of .*|cost|price|amount|only|total|\d+))?|estimated|engineer( ?s)?|ee|opcc?|"
    r"(budget(ary|ed)?|target|benchmark|should|average|avg|mean|median|lowest|low|highest|high|"
    r"best|min|max)( (of )?(all )?(unit )?(bids?|prices?|costs?|quotes?))?|"
    r"(.* )?(sub ?|grand )totals?"
)


@lru_cache(maxsize=4096)
def tidy(name: str) -> str:
    """On one line, and without the mark of a footnote."""
    return " ".join(name.replace("\u200b", "").replace("\ufeff", "").split()).rstrip("*^ ") or name


@lru_cache(maxsize=4096)
def is_estimate(name: str) -> bool:
    """Whether a supplier's place holds the buyer's own estimate, or a figure made from the bids."""
    return bool(_ESTIMATE.fullmatch(" ".join(re.findall(r"\w+", name_key(name)))))


@lru_cache(maxsize=4096)
def firm_key(name: str) -> tuple[str, str]:
    """A name without case, accents or punctuation, and apart from it its legal form."""
    plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", name_key(name)))
    plain = re.sub(r"[&+]", " and ", re.sub(r"(?<=\b\w)\.(?=\w\b)|['\u2019]", "", plain))
    words = re.sub(r"[-.,/()*^\"\u2013\u2014]", " ", plain).split()
    forms: list[str] = []
    while len(words) > 1 and (words[-1] in _FORMS or words[-1] in _FILLERS):
        forms.append(_FORMS.get(words.pop(), ""))
    return "".join(words[words[:1] == ["the"] :]) or plain, "".join(forms)


def could_be(one: str, other: str) -> bool:
    (stem, form), (other_stem, other_form) = firm_key(one), firm_key(other)
    return stem == other_stem and (form == other_form or not form or not other_form)


def first_spellings(names: Iterable[str]) -> dict[str, str]:
    """Each name, with the first spelling of its firm.

    Alder is Alder Ltd, unless there is also an Alder GmbH. Those two are never one firm.
    """
    keys = {name: firm_key(name) for name in names}
    forms = defaultdict(set)
    for stem, form in keys.values():
        forms[stem].update([form] if form else [])
    firsts: dict[tuple[str, str], str] = {}
    return {
        name: firsts.setdefault((stem, form if len(forms[stem]) > 1 else ""), name)
        for name, (stem, form) in keys.items()
    }
