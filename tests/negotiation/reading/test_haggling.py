import re

from tests.negotiation.reading.haggling import offers, reading_of, route

ERRAND = re.compile(r"pick|throw in|cash|lease|warranty|deposit", re.IGNORECASE)
STRINGS = re.compile(r"\b(?:if|but|as long as|deliver\w*)\b", re.IGNORECASE)


def routes(public_data):
    rows = offers(public_data / "craigslist", "development")
    return [(row["text"], route(reading_of(row))) for row in rows]


def test_no_real_offer_with_an_errand_or_an_extra_is_taken_for_a_bare_one(public_data):
    found = [name for text, name in routes(public_data) if ERRAND.search(text)]
    assert (len(found) > 50, "shown" in found) == (True, False)


def test_real_offers_with_no_strings_seldom_need_an_operator(public_data):
    plain = [
        n for text, n in routes(public_data) if not (ERRAND.search(text) or STRINGS.search(text))
    ]
    assert plain.count("operator") < 0.03 * len(plain)
    assert plain.count("shown") > 0.4 * len(plain)
