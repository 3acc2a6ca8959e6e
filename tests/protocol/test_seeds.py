from collections import Counter

from protocol.seeds import derive_seed, draw_between


def test_a_draw_is_even_over_its_range_with_both_ends_included():
    counts = Counter(draw_between(1, 4, seed, "cost") for seed in range(4000))
    assert counts.keys() == {1, 2, 3, 4}
    assert all(900 < count < 1100 for count in counts.values())


def test_each_seed_and_each_path_has_its_own_stream():
    keys = [(1, "a", "b"), (1, "ab"), (1, "b", "a"), (2, "a", "b"), (-1, "a", "b")]
    assert len({derive_seed(*key) for key in keys}) == len(keys)
