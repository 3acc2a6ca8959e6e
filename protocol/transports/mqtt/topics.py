"""An agent's address on a broker, and the topics that follow from it."""

import re
from typing import Self

from msgspec import Struct

ORGANISATION = "higgle"
# The unit in which served suppliers answer.
SUPPLIERS = "suppliers"

_ROOT = "$a2a/v1"
_REPLY_TOPIC = re.compile(re.escape(_ROOT) + r"/reply(/[A-Za-z0-9_.-]{1,200}){1,8}")


class Address(Struct, frozen=True):
    organisation: str
    unit: str
    agent: str

    @classmethod
    def of(cls, organisation: str, unit: str, did: str) -> Self:
        return cls(organisation, unit, agent_id(did))

    def __str__(self) -> str:
        """Also the agent's MQTT client id."""
        return f"{self.organisation}/{self.unit}/{self.agent}"

    @property
    def discovery(self) -> str:
        return f"{_ROOT}/discovery/{self}"

    @property
    def request(self) -> str:
        return f"{_ROOT}/request/{self}"

    def reply(self, suffix: str) -> str:
        return f"{_ROOT}/reply/{self}/{suffix}"


def agent_id(did: str) -> str:
    """The key in a `did:key`, which holds only letters and digits."""
    return did.removeprefix("did:key:")


def is_reply_topic(topic: str) -> bool:
    """A requester names where the reply goes, and must not make us overwrite a card with it."""
    return _REPLY_TOPIC.fullmatch(topic) is not None
