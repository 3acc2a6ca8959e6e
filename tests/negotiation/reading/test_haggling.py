import re

from benchmarks.speech import FINAL, reading_of, ready_labelled
from negotiation.reading.reading import MOVES

ERRAND = re.compile(r"pick|throw in|cash|lease|warranty|deposit", re.IGNORECASE)
STRINGS = re.compile(r"\b(?:if|but|as long as|deliver\w*)\b", re.IGNORECASE)


def route(reading):
    if reading.outside:
        return "operator"
    if reading.question or reading.intent not in MOVES:
        return "unread"
    return "asked" if reading.remarks else "shown"


def routes(public_data):
    offers = ready_labelled(public_data / "craigslist" / FINAL, "development")
    return [(offer.text, route(reading_of(offer))) for offer in offers]


def test_no_real_offer_with_an_errand_or_an_extra_is_taken_for_a_bare_one(public_data):
    found = [name for text, name in routes(public_data) if ERRAND.search(text)]
    assert (len(found) > 50, "shown" in found) == (True, False)


def test_real_offers_with_no_strings_seldom_need_an_operator(public_data):
    plain = [
        n for text, n in routes(public_data) if not (ERRAND.search(text) or STRINGS.search(text))
    ]
    assert plain.count("operator") < 0.03 * len(plain)
    assert plain.count("shown") > 0.35 * len(plain)
