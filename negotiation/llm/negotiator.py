"""A model at the table. One call decides the move, and another, told no secret, phrases it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from negotiation import zopa
from negotiation.llm import answers, briefing
from negotiation.llm.answers import DRAFT_FORM, Form, Unusable
from negotiation.llm.call import Call, ModelFailure, Purpose, name_turn
from negotiation.llm.client import ModelClient
from negotiation.llm.settings import ModelSettings, read_settings
from negotiation.llm.templates import Templates
from negotiation.llm.writing import writers_facts
from negotiation.text.guards import BlindDraft
from negotiation.turn import Deferred, Turn, settle
from negotiation.view import Decision, Negotiator, NegotiatorFailure, View, Wait
from protocol.rulebook import BUYER, WALK_AWAY
from protocol.seeds import derive_seed

if TYPE_CHECKING:
    from negotiation.seat import Choice

_T = TypeVar("_T")
_Factory = Callable[[], Negotiator]

_DEFAULT_STRATEGY = "adaptive"
# llama.cpp keeps a seed in 32 bits, and takes the largest to mean "any".
_SEEDS = 2**31


def model_factory(options: Mapping[str, Any], find_strategy: Callable[[str], _Factory]) -> _Factory:
    """Checks the options and the prompts now. Keys are checked when a job starts."""
    settings, strategy = read_settings(options), None
    if settings.freedom == "words":
        strategy = find_strategy(settings.strategy or _DEFAULT_STRATEGY)
    return partial(ModelNegotiator, settings, Templates(settings.prompts), strategy)


class ModelNegotiator:
    """With a `strategy`, code picks the moves and the model only phrases them."""

    def __init__(
        self, settings: ModelSettings, templates: Templates, strategy: _Factory | None
    ) -> None:
        self._settings = settings
        self._templates = templates
        self._strategy = strategy() if strategy else None

    def decide(self, view: View) -> Deferred:
        return Deferred(partial(self._decide, view))

    async def _decide(self, view: View, turn: Turn) -> Decision | Wait:
        calls = _Calls(self._settings, self._templates, view, turn)
        if self._strategy is None:
            decision: Decision | Wait = await calls.choose()
        else:
            decision = await settle(self._strategy.decide(view), turn)
        if not isinstance(decision, Decision) or self._settings.writer == "template":
            return decision
        choice = turn.resolve(decision)
        # At the close the award speaks for the buyer. A veto's withdrawal has stock words, and so
        # must any other, or a supplier could tell the two apart.
        if choice.move is WALK_AWAY or (view.closing and view.side is BUYER):
            return replace(decision, text="")
        return replace(decision, text=await calls.phrase(choice))


class _Calls:
    """The calls that one move takes."""

    def __init__(
        self, settings: ModelSettings, templates: Templates, view: View, turn: Turn
    ) -> None:
        self._settings = settings
        self._fill = templates.fill
        self._view = view
        self._turn = turn
        self._model_client = turn.model_client or ModelClient()
        self._public = briefing.public_facts(view, turn.party)
        private = briefing.private_facts(view, templates.situations, turn.guards.fence)
        self._facts = (
            self._public | private | {"advice": zopa.advice(view) if settings.advice else ""}
        )
        self._brief = self._fill(view.side, self._facts)
        self._table = self._fill("turn", self._facts)

    async def choose(self) -> Decision:
        view = self._view
        if self._settings.freedom == "menu":
            question = self._fill("menu", self._facts | {"menu": answers.menu_text(view)})
            form = answers.menu_form(view)
        else:
            question, form = self._fill("price", self._facts), answers.price_form(view)
        return await self._ask("decide", self._brief, f"{self._table}\n\n{question}", form)

    async def phrase(self, choice: "Choice") -> str:
        turn = self._turn
        told = writers_facts(turn.writer, turn.guards.fence)
        told["note"] = turn.writer.note(choice.move, choice.terms, choice.reason)
        if self._view.free_speech:
            task = self._fill("speak", self._facts | told)
            return await self._ask("write", self._brief, f"{self._table}\n\n{task}", DRAFT_FORM)
        shown = turn.guards.blind_writer(f"{self._brief}\n\n{self._table}\n\n")
        system, task = (self._fill(name, self._public | told) for name in ("writer", "write"))
        draft = await self._ask("write", system, shown + task, DRAFT_FORM)
        return draft if shown else BlindDraft(draft)

    async def _ask(self, purpose: Purpose, system: str, prompt: str, form: Form[_T]) -> _T:
        """An unusable answer gets one more try. No other failure does, and nothing stands in."""
        try:
            return await self._call(purpose, False, system, prompt, form)
        except NegotiatorFailure as failure:
            if failure.cause != ModelFailure.INVALID_MOVE:
                raise
            repair = self._fill("repair", {"problem": str(failure)})
        return await self._call(purpose, True, system, f"{prompt}\n\n{repair}", form)

    async def _call(
        self, purpose: Purpose, repair: bool, system: str, prompt: str, form: Form[_T]
    ) -> _T:
        view, settings, client = self._view, self._settings, self._model_client
        turn = name_turn(self._turn.party, view.round, view.counterparty, purpose)
        seed = derive_seed(view.seed, turn, str(view.closing), str(repair)) % _SEEDS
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
                party=self._turn.party,
                side=view.side,
                counterparty=view.counterparty,
                round=view.round,
                purpose=purpose,
                repair=repair,
                request=request,
                reply=reply,
                cost_nano=cost_nano,
                replayed=client.replay is not None,
            )
            self._turn.note_call(call)
            if client.record is not None:
                client.record(call)
