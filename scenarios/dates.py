"""Days as people type them. A `ValueError` here says what to write instead."""

import re
from contextlib import suppress
from datetime import date, datetime

from scenarios.problems import quoted

_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def parse_day(typed: str) -> date:
    """One that could be read two ways, as 03/04/2027 can, is refused."""
    text, readings = typed.strip(), set()
    for format in _FORMATS:
        with suppress(ValueError):
            readings.add(datetime.strptime(re.sub(r"[-/., ]+", " ", text), format).date())
    if len(readings) != 1:
        fault = "could be either of two days" if readings else "is not a date"
        raise ValueError(f"{quoted(text)} {fault}. Write it year first, as in 2027-03-31.")
    return readings.pop()
