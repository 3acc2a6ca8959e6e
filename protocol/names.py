"""When two spellings name the same item or party."""

import unicodedata
from functools import lru_cache


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """The form in which names are compared: letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
