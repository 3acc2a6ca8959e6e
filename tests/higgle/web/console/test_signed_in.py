from higgle.web.console import signed_in
from higgle.web.console.signed_in import WINDOW_SECONDS, SignInLimit


def admitted(tries):
    limit = SignInLimit(lambda: 0)
    return sum(limit.admit(name, address) == 0 for name, address in tries)


def test_one_address_cannot_try_name_after_name():
    assert admitted((f"name {n}", "a") for n in range(99)) == signed_in.MAX_FROM_ADDRESS


def test_many_addresses_cannot_guess_one_name_without_end():
    assert admitted(("one", f"address {n}") for n in range(99)) == signed_in.MAX_FOR_NAME


def test_one_stranger_cannot_lock_an_operator_out():
    limit = SignInLimit(lambda: 0)
    waits = [limit.admit("one", "stranger") for _ in range(99)]
    assert (waits[-1], limit.admit("one", "desk")) == (WINDOW_SECONDS, 0)


def test_signing_in_under_ones_own_name_buys_no_guesses_at_another():
    limit = SignInLimit(lambda: 0)
    for _ in range(signed_in.MAX_FOR_NAME_FROM_ADDRESS):
        limit.admit("one", "a")
    limit.forgive("guest", "a")
    assert limit.admit("one", "a") > 0
    limit.forgive("one", "a")
    assert limit.admit("one", "a") == 0
