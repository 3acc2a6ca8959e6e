"""What an environment does when another party fails. In silence, a policy would train on it."""

from warnings import warn

from higgle.research.runner.outages import model_outage
from higgle.store.log import PurchaseLog
from negotiation.llm.call import ModelFailure
from protocol.errors import HiggleError


def tell_of_faults(log: PurchaseLog) -> None:
    """Raises for a model's outage, and warns of a negotiator that failed."""
    if (loss := model_outage(log)) is not None:
        if loss.cause == ModelFailure.MAX_COST:
            raise HiggleError("This environment has spent its max_cost. To go on, make another.")
        raise HiggleError(f"{loss.detail} ({loss.cause}). Call reset() to begin again.")
    if failure := log.first_failure:
        warn(f"Something failed in a purchase: {failure}", RuntimeWarning, stacklevel=1)
