"""A full-text index whose searches stop at the best few passages, however many match."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

from negotiation.sources.passages import Passage

_TOKENIZER = "tokenize='porter unicode61'"
_MAX_STEMS = 7
_PASSAGES_PER_SEARCH = 20


class PassageIndex:
    """Not safe for two threads at once."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        # FTS5 gives matches in row order, so the shortest, which is most to the point, comes first.
        self.passages = sorted(passages, key=lambda one: (len(one.text), one.file, one.line))
        self._db = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        self._db.executescript(f"""
            CREATE VIRTUAL TABLE passage USING fts5(text, content='', detail=none, {_TOKENIZER});
            CREATE VIRTUAL TABLE passage_stem USING fts5vocab(passage, row);
            CREATE VIRTUAL TABLE word USING fts5(text, {_TOKENIZER});
            CREATE VIRTUAL TABLE word_stem USING fts5vocab(word, instance);
        """)
        rows = enumerate(f"{one.title} {one.text}" for one in self.passages)
        self._db.execute("BEGIN")
        self._db.executemany("INSERT INTO passage(rowid, text) VALUES (?, ?)", rows)
        self._db.execute("INSERT INTO passage(passage) VALUES ('optimize')")
        self._db.execute("COMMIT")
        self._counts = dict(self._db.execute("SELECT term, doc FROM passage_stem"))

    def search(
        self, words: Mapping[str, float], threshold: float
    ) -> Iterator[tuple[Passage, float]]:
        """Passages by falling confidence: the share of the words' weight that each one holds.

        A word weighs its emphasis times its rarity. Ranking by BM25 would score every match, so
        this asks instead for all of the words, then for ever lighter subsets of them.
        """
        stems = self._stems(words)
        # An unknown word counts as the rarest known one, lest it outweigh all in a large folder.
        rarest = min((self._counts[stem] for stem in stems if stem in self._counts), default=1)
        weights = {
            word: words[word] * math.log(1 + len(self.passages) / self._counts.get(stem, rarest))
            for stem, word in stems.items()
        }
        total = sum(weights.values())
        known = [word for stem, word in stems.items() if stem in self._counts]
        known = sorted(known, key=weights.__getitem__, reverse=True)[:_MAX_STEMS]
        subsets = [
            (sum(map(weights.__getitem__, subset)) / total, subset)
            for size in range(len(known), 0, -1)
            for subset in combinations(known, size)
        ]
        for confidence, subset in sorted(subsets, key=lambda pair: -pair[0]):
            if confidence < threshold:
                return
            query = " AND ".join(f'"{word}"' for word in subset)
            for (row,) in self._db.execute(
                "SELECT rowid FROM passage(?) LIMIT ?", (query, _PASSAGES_PER_SEARCH)
            ).fetchall():
                yield self.passages[row], confidence

    def _stems(self, words: Iterable[str]) -> dict[str, str]:
        """One word for each stem. SQLite shows its stemmer's work only through a table."""
        listed = list(words)
        self._db.execute("BEGIN")
        try:
            self._db.executemany("INSERT INTO word(rowid, text) VALUES (?, ?)", enumerate(listed))
            found = self._db.execute("SELECT term, doc FROM word_stem")
            return {stem: listed[row] for stem, row in found}
        finally:
            self._db.execute("ROLLBACK")
