"""An agent's answer as words, where it answered with data."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from a2a.types import Part
from google.protobuf.json_format import MessageToDict

_MONEY = re.compile(r"price|total|amount|cost|offer|quote|bid|shipping|fee")
_ASSENT = re.compile(r"confirm|accept|agree|approve|available|stock|success|placed|\b(?:ok|deal)\b")
_FENCE = re.compile(r"\A\s*```(?:json)?|```\s*\Z")


def words_of(parts: Sequence[Part], between: str = " ") -> str:
    """Their text, and their data too unless the text has figures of its own."""
    text = between.join([one.text for one in parts if one.text])
    data = [MessageToDict(one.data) for one in parts if one.HasField("data")]
    if not data or re.search(r"\d", text):
        return text
    return " ".join([text, *_sentences("", data, "")]).strip()


def unpacked(text: str) -> str:
    """Text that is one JSON object is data."""
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(_FENCE.sub("", text), parse_int=float), dict):
            return " ".join(_sentences("", data, ""))
    return text


def _sentences(key: str, value: object, currency: str) -> Iterator[str]:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", key).lower()
    if isinstance(value, Mapping):
        currency = str(value.get("currency", currency)).upper()
        for inner in sorted(value.keys() - {"currency"}):
            yield from _sentences(inner, value[inner], currency)
    elif isinstance(value, list):
        for one in value:
            yield from _sentences(key, one, currency)
    elif isinstance(value, bool):
        if _ASSENT.search(name):
            yield f"{name}: yes." if value else f"{name}: the answer is no."
    elif isinstance(value, str | float):
        shown = f"{value:.6f}".rstrip("0").rstrip(".") if isinstance(value, float) else value
        is_money = currency and _MONEY.search(name) and re.fullmatch(r"[\d.,]+", shown)
        yield f"{name}: {shown} {currency}." if is_money else f"{name}: {shown.rstrip('.')}."
