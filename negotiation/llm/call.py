"""One call to a model, as it is journalled and recorded. No field can hold a key or an address."""

from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct

from protocol.rulebook import Side

Purpose = Literal["decide", "write", "shortlist", "choose"]

# What a model that can think is asked for, when the user has set no effort.
DEFAULT_EFFORT = "low"


class ModelFailure(StrEnum):
    """Why a call gave nothing to use. Each is also the cause with which a negotiation ends."""

    REFUSAL = "model_refusal"
    CUT_OFF = "model_cut_off"
    CONTEXT_EXCEEDED = "model_context_exceeded"
    INVALID_MOVE = "model_invalid_move"
    RATE_LIMIT = "model_rate_limit"
    OVERLOADED = "model_overloaded"
    SERVER_ERROR = "model_server_error"
    TIMEOUT = "model_timeout"
    UNREACHABLE = "model_unreachable"
    KEY_REFUSED = "model_key_refused"
    BAD_REQUEST = "model_bad_request"
    NOT_SET_UP = "model_not_set_up"
    MAX_COST = "max_cost"
    REPLAY_MISS = "replay_miss"


# With any other failure the model never had its say, so the call tells nothing about it.
_MODELS_OWN = (
    ModelFailure.REFUSAL,
    ModelFailure.CUT_OFF,
    ModelFailure.CONTEXT_EXCEEDED,
    ModelFailure.INVALID_MOVE,
)
OUTAGES = frozenset(ModelFailure).difference(_MODELS_OWN)


def object_schema(**properties: object) -> dict[str, Any]:
    """The JSON Schema of an answer with all of these keys and no others."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


class Request(Struct, frozen=True):
    """All that can change a reply. `seed` also tells one turn of one run from any other."""

    model: str
    max_tokens: int
    effort: str | None
    temperature: float | None
    seed: int
    system: str
    prompt: str
    schema: dict[str, Any]


class Tokens(Struct, frozen=True):
    """`input` leaves out what was read from the cache or written to it."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Reply(Struct, frozen=True):
    """`other_model` names the model that answered, if it was not the vendor's that was asked."""

    text: str = ""
    tokens: Tokens = Tokens()
    failure: ModelFailure | None = None
    detail: str = ""
    other_model: str = ""


class Call(Struct, frozen=True, kw_only=True):
    """The cost is in billionths of a dollar, and None when the price or the count is unknown.

    In a sweep's recording, `origin` names the cell and the run that made the call.
    """

    party: str
    side: Side
    counterparty: str
    round: int
    purpose: Purpose
    repair: bool
    request: Request
    reply: Reply
    cost_nano: int | None
    replayed: bool = False
    origin: str = ""

    @property
    def turn(self) -> str:
        return name_turn(self.party, self.round, self.counterparty, self.purpose)


def name_turn(party: str, round: int, counterparty: str, purpose: Purpose) -> str:
    """Whose call this is. A request's seed is drawn from these words, so they must not change."""
    return f"{party}'s round {round} with {counterparty} ({purpose})"
