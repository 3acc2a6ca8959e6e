"""The answer to "why?": one shareable passage, quoted whole, or nothing.

Confidence is the share of the question's subject words that a passage holds, with rare words and
the names of disputed terms weighing more. Below `THRESHOLD`, nothing is cited. Private passages
never enter the index, so they sway no answer.
"""

import re
import threading
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from msgspec import Struct

from negotiation.sources.passage_index import PassageIndex
from negotiation.sources.passages import Passage, list_files, shareable_passages, stamp
from negotiation.text.facts import Facts
from negotiation.text.sanitizer import objection
from protocol.text import MAX_TEXT_CHARACTERS

THRESHOLD = 0.55

# Looking at every file would make each reply as slow as the folder is large.
_CHECKS_PER_REPLY = 16
_TOPIC_EMPHASIS = 3
_UNTITLED = "Our records"
_WORD = re.compile(r"[a-z]{3,}")
# The words of asking, which say nothing about what is asked.
_ASKING = frozenset(
    _WORD.findall("""
    about again all and any anyway are aren ask asking based basis been behind better but came can
    cannot come could did didn does doesn doing don exactly explain explanation figure for from get
    give going got has have hello help here high higher how insist insisting into isn its just
    justification justify keep know like little logic low lower make many may mean more move much
    must need not number offer offering okay only our out percent please rate rates rationale really
    reason reasoning reasons say see seems set should sorry steep still such tell than thank thanks
    that the their them then there these they thinking this those though through too understand
    very walk want was well were what when where which who why will with won would yes you your
    """)
)


class Citation(Struct, frozen=True):
    """`text` and `title` have passed the sanitizer. `place` is for the operator alone."""

    text: str
    title: str
    place: str
    confidence: float


class Sources:
    """A folder, indexed once and again whenever it changes. Raises `InputError`."""

    def __init__(self, folder: Path | str, threshold: float = THRESHOLD) -> None:
        self._folder, self._threshold = Path(folder), threshold
        self._lock = threading.Lock()
        self._rescan()

    def explain(self, question: str, facts: Facts, about: Sequence[str] = ()) -> Citation | None:
        """`about` names the terms in dispute, which stand in for the subject of a bare "why?"."""
        with self._lock:
            checks = min(_CHECKS_PER_REPLY, len(self._stamps))
            if any(map(self._has_changed, [".", *islice(self._rota, checks)])):
                self._rescan()
            found = self._find(question, facts, about)
            # A mark that was taken off a moment ago must count at once.
            if found and self._has_changed(found[0].file):
                self._rescan()
                found = self._find(question, facts, about)
        if found is None:
            return None
        passage, confidence = found
        title = passage.title if passage.title and not objection(passage.title, facts) else ""
        return Citation(passage.text, title or _UNTITLED, passage.place, confidence)

    def _find(
        self, question: str, facts: Facts, about: Sequence[str]
    ) -> tuple[Passage, float] | None:
        topics = [_subject(topic) for topic in about or ("price",)]
        emphasised = {word for topic in topics for word in topic}
        asked = _subject(question[:MAX_TEXT_CHARACTERS])
        for words in [asked] if asked else topics:
            emphasis = {word: _TOPIC_EMPHASIS if word in emphasised else 1 for word in words}
            for passage, confidence in self._index.search(emphasis, self._threshold):
                if objection(passage.text, facts) is None:
                    return passage, confidence
        return None

    def _rescan(self) -> None:
        files = list_files(self._folder)
        folders = {str(parent) for file in files for parent in Path(file).parents} | {"."}
        stamps = files | {name: stamp(self._folder / name) for name in folders}
        self._index = PassageIndex(
            one for f in files for one in shareable_passages(self._folder, f)
        )
        self._stamps, self._rota = stamps, cycle(stamps)

    def _has_changed(self, name: str) -> bool:
        return stamp(self._folder / name) != self._stamps[name]


def _subject(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.lower()) if word not in _ASKING]
