"""What a model refuses of the usual request, as learnt from its server's errors."""

import re
from enum import Enum
from functools import cache
from typing import Any

from msgspec import json

from negotiation.llm.call import Request


class Quirk(Enum):
    """Each with the words in which servers name it. An error is the first that it matches."""

    LIMIT_NAME = r"max_completion_tokens"
    EFFORT = r"effort|support thinking|reasoning value"
    SEED = r"\bseed\b"
    BOUNDS = r"\b(max|min)(length|items|imum)\b"
    FORMAT = r"^(?!.*invalid schema).*(response_format|json_schema|output[ _](format|config))"


Quirks = frozenset[Quirk]

_REFUSES = re.compile(
    r"unsupported|not support|unrecogni[sz]ed|unknown|not (permitted|allowed)|unavailable"
    r"|invalid (value|reasoning)|should be|instead"
)
_BOUNDS = ("maxLength", "minLength", "maxItems", "minItems", "maximum", "minimum")


@cache
def learnt(address: str, model: str) -> set[Quirk]:
    """The one set that all of this process's calls to the model read and add to."""
    return set()


def quirk_in(error: str) -> Quirk | None:
    said = " ".join(error.lower().split())
    named = (quirk for quirk in Quirk if re.search(quirk.value, said))
    first = next(named, None)
    # An error may name a parameter for its value, as with too many tokens. Any effort may go.
    return first if first is Quirk.EFFORT or _REFUSES.search(said) else None


def without_bounds(schema: dict[str, Any]) -> dict[str, Any]:
    """The prompt asks for any bound in words, and the reply is checked when it is read."""
    kept = {key: value for key, value in schema.items() if key not in _BOUNDS}
    if "properties" in kept:
        kept["properties"] = {name: without_bounds(one) for name, one in kept["properties"].items()}
    if "items" in kept:
        kept["items"] = without_bounds(kept["items"])
    return kept


def prompt_for(request: Request, quirks: Quirks) -> str:
    """A model that cannot be held to a schema is shown it."""
    if Quirk.FORMAT not in quirks:
        return request.prompt
    schema = json.encode(request.schema).decode()
    return f"{request.prompt}\n\nAnswer with one JSON object that fits this schema: {schema}"
