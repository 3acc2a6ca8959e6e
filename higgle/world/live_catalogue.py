"""A user's class as a supplier's live catalogue. It is a stranger's code, and may be down."""

import logging
from collections.abc import Callable
from typing import Any

import msgspec

from negotiation.failures import failure_from
from negotiation.registry import load_class
from protocol.channel import UNAVAILABLE
from protocol.errors import PeerError
from supplier_agents.catalogue import CatalogueItem

_log = logging.getLogger(__name__)


def find_catalogue(reference: str) -> Callable[[], Any]:
    return load_class(reference, "look_up", "item")


class LiveCatalogue:
    """With no sound answer nothing is committed: the buyer is told to ask again later."""

    def __init__(self, reference: str) -> None:
        self._reference = reference
        self._plugin: Any = None

    def look_up(self, item: str) -> CatalogueItem | None:
        try:
            if self._plugin is None:
                self._plugin = find_catalogue(self._reference)()
            answer = self._plugin.look_up(item)
            return None if answer is None else msgspec.convert(answer, CatalogueItem)
        except Exception as error:
            _log.warning("The catalogue %s failed. %s", self._reference, failure_from(error))
            raise PeerError(UNAVAILABLE) from error
