"""One question to a model: asked, checked, asked again if need be, and written down."""

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from negotiation.llm.answers import Form, Unusable
from negotiation.llm.call import Call, ModelFailure, Purpose, name_turn
from negotiation.llm.client import ModelClient
from negotiation.llm.settings import ModelSettings
from negotiation.llm.templates import Templates
from negotiation.view import NegotiatorFailure
from protocol.rulebook import Side
from protocol.seeds import derive_seed

_T = TypeVar("_T")

# llama.cpp keeps a seed in 32 bits, and takes the largest to mean "any".
_SEEDS = 2**31


class Caller(Struct, frozen=True, kw_only=True):
    """Who asks, and at which point of a purchase. A recording finds each reply by that."""

    settings: ModelSettings
    templates: Templates
    model_client: ModelClient
    note_call: Callable[[Call], None]
    party: str
    side: Side
    counterparty: str
    seed: int
    round: int = 0
    closing: bool = False

    async def ask(self, purpose: Purpose, system: str, prompt: str, form: Form[_T]) -> _T:
        """An unusable answer gets one more try. No other failure does, and nothing stands in."""
        try:
            return await self._call(purpose, False, system, prompt, form)
        except NegotiatorFailure as failure:
            if failure.cause != ModelFailure.INVALID_MOVE:
                raise
            repair = self.templates.fill("repair", {"problem": str(failure)})
        return await self._call(purpose, True, system, f"{prompt}\n\n{repair}", form)

    async def _call(
        self, purpose: Purpose, repair: bool, system: str, prompt: str, form: Form[_T]
    ) -> _T:
        settings, client = self.settings, self.model_client
        turn = name_turn(self.party, self.round, self.counterparty, purpose)
        seed = derive_seed(self.seed, turn, str(self.closing), str(repair)) % _SEEDS
        request = settings.request(seed, system, prompt, form.schema)
        reply, cost_nano = await client.ask(settings, request, turn)
        try:
            if reply.failure is not None:
                raise NegotiatorFailure(reply.failure.value, reply.detail)
            return form.read(reply.text)
        except Unusable as problem:
            reply = replace(reply, failure=ModelFailure.INVALID_MOVE, detail=str(problem))
            raise NegotiatorFailure(ModelFailure.INVALID_MOVE.value, str(problem)) from problem
        finally:
            call = Call(
                party=self.party,
                side=self.side,
                counterparty=self.counterparty,
                round=self.round,
                purpose=purpose,
                repair=repair,
                request=request,
                reply=reply,
                cost_nano=cost_nano,
                replayed=client.replay is not None,
            )
            self.note_call(call)
            if client.record is not None:
                client.record(call)
