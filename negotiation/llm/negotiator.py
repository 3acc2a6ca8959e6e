"""A model at the table. One call decides the move, and another, told no secret, phrases it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from negotiation import zopa
from negotiation.llm import answers, briefing
from negotiation.llm.answers import DRAFT_FORM
from negotiation.llm.caller import Caller
from negotiation.llm.client import ModelClient
from negotiation.llm.settings import ModelSettings, read_settings
from negotiation.llm.shopping import Shopping
from negotiation.llm.templates import Templates
from negotiation.llm.writing import writers_facts
from negotiation.text.guards import BlindDraft
from negotiation.turn import Deferred, Turn, settle
from negotiation.view import Decision, Negotiator, View, Wait
from protocol.rulebook import BUYER, WALK_AWAY

if TYPE_CHECKING:
    from negotiation.seat import Choice

_Factory = Callable[[], Negotiator]

_DEFAULT_STRATEGY = "adaptive"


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
        for method in settings.picks:
            setattr(self, method, getattr(Shopping(settings, templates), method))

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
        self._ask = Caller(
            settings=settings,
            templates=templates,
            model_client=turn.model_client or ModelClient(),
            note_call=turn.note_call,
            party=turn.party,
            side=view.side,
            counterparty=view.counterparty,
            seed=view.seed,
            round=view.round,
            closing=view.closing,
        ).ask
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
