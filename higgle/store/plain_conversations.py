"""A served supplier's conversations with clients that sign nothing."""

from msgspec import json

from higgle.store.database import Database
from supplier_agents.plain_text.conversation import Conversation

_FORGET = """
    DELETE FROM plain_conversations WHERE buyer IN (
        SELECT buyer FROM plain_conversations WHERE buyer != ?1 ORDER BY has_session, at
        LIMIT max((SELECT count(*) FROM plain_conversations) - ?2, 0)
    )
"""


class StoredPlainConversations:
    """Beyond the `most`, the longest idle is forgotten: first of those that asked for no price."""

    def __init__(self, database: Database, most: int) -> None:
        self._database = database
        self._most = most

    def get(self, did: str) -> Conversation | None:
        query = "SELECT body FROM plain_conversations WHERE buyer = ?"
        return next(iter(self._database.read(Conversation, query, did)), None)

    def put(self, did: str, conversation: Conversation) -> None:
        database, body = self._database, json.encode(conversation).decode()
        with database.transaction():
            row = (did, bool(conversation.session_id), database.clock(), body)
            database.run("INSERT OR REPLACE INTO plain_conversations VALUES (?, ?, ?, ?)", *row)
            database.run(_FORGET, did, self._most)


def is_stand_in(database: Database, did: str) -> bool:
    return bool(database.run("SELECT 1 FROM plain_conversations WHERE buyer = ?", did))
