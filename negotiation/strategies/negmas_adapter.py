"""NegMAS's negotiators and the finalists of ANL 2024, which are written for it, on either side."""

from functools import cached_property

from msgspec import Struct

from negotiation.failures import CRASHED, failure_from
from negotiation.strategies.negmas_agents import FINALISTS, agent_class, agent_name
from negotiation.strategies.negmas_sessions import LeagueSession, Session, StockSession
from negotiation.view import Decision, NegotiatorFailure, View


class Negmas(Struct, forbid_unknown_fields=True, dict=True):
    """Each negotiation gets a NegMAS session of its own, with a new instance of the agent."""

    agent: str = "boulware"

    def __post_init__(self) -> None:
        self.agent = agent_name(self.agent)
        # A missing package is then an error in the scenario, and not a failure of every run.
        agent_class(self.agent)

    @cached_property
    def _sessions(self) -> dict[str, Session]:
        return {}

    def decide(self, view: View) -> Decision:
        try:
            session = self._sessions.get(view.counterparty)
            if session is None or not session.leads_to(view):
                kind = LeagueSession if self.agent in FINALISTS else StockSession
                session = self._sessions[view.counterparty] = kind(self.agent, view)
            return session.answer(view)
        except Exception as error:
            problem = f"The negmas agent {self.agent} failed: {failure_from(error)}"
            raise NegotiatorFailure(CRASHED, problem) from error
