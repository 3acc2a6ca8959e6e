"""Randomness that belongs to an entity, and not to the order in which things are drawn.

Each draw is a hash of the run's seed and the entity's path. Adding a supplier or changing a ceiling
therefore leaves every other draw alone, and runs with one seed pair up across scenarios.
"""

from hashlib import blake2b

from protocol.money import FINEST, Price, price_of

_BITS = 48
_CHANCES = 1_000_000
_HASHER = blake2b(digest_size=_BITS // 8)


def derive_seed(seed: int, *path: str) -> int:
    hasher = _HASHER.copy()
    hasher.update("\0".join((str(seed), *path)).encode())
    return int.from_bytes(hasher.digest())


def draw_between(low: int, high: int, seed: int, *path: str) -> int:
    """A uniform whole number from `low` to `high`, both included."""
    return low + (derive_seed(seed, *path) * (high - low + 1) >> _BITS)


def happens(chance: float, seed: int, *path: str) -> bool:
    return chance >= 1 or draw_between(0, _CHANCES - 1, seed, *path) < chance * _CHANCES


def draw_price(low: Price, high: Price, seed: int, *path: str) -> Price:
    """Between whole cents, it is in whole cents."""
    if isinstance(low, int) and isinstance(high, int):
        return draw_between(low, high, seed, *path)
    return price_of(draw_between(int(low * FINEST), int(high * FINEST), seed, *path), FINEST)
