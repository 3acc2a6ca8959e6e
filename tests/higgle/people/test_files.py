from pathlib import Path

from higgle.store import conversations
from higgle.store.conversations import Place
from protocol.rulebook import SUPPLIER

FORMAT_1 = Path(__file__).with_name("fixtures") / "format-1.json"


def test_a_conversation_of_the_first_format_is_still_read(office):
    place = Place("deal_1", "Alder", SUPPLIER)
    with office.store() as store:
        (office.folder / "conversations").mkdir()
        (office.folder / "conversations" / "chat_9c7f0b323432bab4.json").write_bytes(
            FORMAT_1.read_bytes()
        )
        kept = conversations.read(store, place.id)
    conversation = kept.conversation
    assert (kept.place, kept.link.expires_at, len(conversation.entries)) == (place, 9, 8)
    assert conversation.stake.equivalent(conversation.confirmed("person", 1).terms) == 97_00
