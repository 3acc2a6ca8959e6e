"""Tokens, dollars and failures: for each call, for each party and in all."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import asdict

from negotiation.llm.call import Call, Purpose
from negotiation.llm.token_prices import to_usd
from protocol.rulebook import Side


class Totals(Struct, frozen=True, kw_only=True):
    """`input_tokens` includes `cached_tokens`. A failure that a repair put right still counts."""

    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost_usd: Decimal | None
    failures: dict[str, int]


class PartyUsage(Totals, frozen=True, kw_only=True):
    party: str
    side: Side
    model: str


class Usage(Totals, frozen=True, kw_only=True):
    replayed: bool
    parties: tuple[PartyUsage, ...]


class CallUsage(Struct, frozen=True):
    party: str
    counterparty: str
    round: int
    purpose: Purpose
    repair: bool
    input_tokens: int
    output_tokens: int
    cost_usd: Decimal | None
    failure: str | None


def tally(calls: Iterable[Call]) -> Usage:
    calls = list(calls)
    by_party: dict[tuple[Side, str, str], list[Call]] = {}
    for call in calls:
        by_party.setdefault((call.side, call.party, call.request.model), []).append(call)
    parties = tuple(
        PartyUsage(party=party, side=side, model=model, **asdict(_totals(own)))
        for (side, party, model), own in sorted(by_party.items())
    )
    replayed = any(call.replayed for call in calls)
    return Usage(replayed=replayed, parties=parties, **asdict(_totals(calls)))


def itemise(call: Call) -> CallUsage:
    own = _totals([call])
    turn = (call.party, call.counterparty, call.round, call.purpose, call.repair)
    return CallUsage(*turn, own.input_tokens, own.output_tokens, own.cost_usd, call.reply.failure)


def _totals(calls: Sequence[Call]) -> Totals:
    tokens = [call.reply.tokens for call in calls]
    costs = [call.cost_nano for call in calls if call.cost_nano is not None]
    return Totals(
        calls=len(calls),
        input_tokens=sum(one.input + one.cache_read + one.cache_write for one in tokens),
        cached_tokens=sum(one.cache_read for one in tokens),
        output_tokens=sum(one.output for one in tokens),
        cost_usd=to_usd(sum(costs)) if len(costs) == len(calls) else None,
        failures=dict(Counter(str(call.reply.failure) for call in calls if call.reply.failure)),
    )
