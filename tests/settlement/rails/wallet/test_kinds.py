"""Which rail the variables choose, and which mixtures are refused. These need no chain."""

import pytest

from protocol.errors import InputError
from settlement.rails.route import Routes

KEY = "5e" * 32
WALLET = {"HIGGLE_CHAIN_URL": "http://127.0.0.1:9/hush", "HIGGLE_WALLET_KEY": KEY}
SERVED = {"HIGGLE_STRIPE_URL": "http://127.0.0.1:9"}
LIVE = {"STRIPE_SECRET_KEY": "sk_live_hush"}
CEILING = {"HIGGLE_REAL_MONEY_CEILING": "2,500.00"}


@pytest.mark.parametrize(
    ("variables", "kind"),
    [
        ({}, "wallet"),
        ({"HIGGLE_WALLET_KEY": f" 0x{KEY.upper()}\n"}, "wallet"),
        ({"HIGGLE_WALLET_KEY": ""}, "bundled"),
        (SERVED, "wallet-served"),
        ({"STRIPE_SECRET_KEY": "sk_test_hush"}, "wallet-sandbox"),
        (LIVE | CEILING, "wallet-live"),
    ],
)
def test_the_variables_choose_a_route_that_holds_none_of_their_secrets(variables, kind):
    chosen = Routes(None, WALLET | variables).chosen
    assert chosen.kind == kind
    assert "hush" not in repr(chosen)


@pytest.mark.parametrize(
    ("variables", "told"),
    [
        ({"HIGGLE_WALLET_KEY": KEY[:-1]}, "64 hexadecimal digits"),
        ({"HIGGLE_WALLET_KEY": f"'{KEY}'"}, "no quotes"),
        ({"HIGGLE_WALLET_KEY": "0" * 64}, "not a private key"),
        ({"HIGGLE_WALLET_KEY": "f" * 64}, "not a private key"),
        ({"HIGGLE_CHAIN_URL": ""}, "HIGGLE_CHAIN_URL is not"),
        ({"HIGGLE_CHAIN_URL": "ws://127.0.0.1:9/hush"}, "begins http"),
        ({"HIGGLE_CHAIN_URL": "http://127.0.0.1:hush"}, "begins http"),
        (LIVE, "real money would move.*HIGGLE_REAL_MONEY_CEILING"),
        (LIVE | {"HIGGLE_REAL_MONEY_CEILING": "yes"}, "amount in US dollars"),
        (LIVE | {"HIGGLE_REAL_MONEY_CEILING": "25,00"}, "amount in US dollars"),
        (LIVE | CEILING | SERVED, "names a simulator"),
    ],
)
def test_a_wrong_variable_is_refused_and_not_repeated(variables, told):
    with pytest.raises(InputError, match=told) as raised:
        Routes(None, WALLET | variables)
    assert "hush" not in str(raised.value)
    assert KEY[:8] not in str(raised.value)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("settlement.rails.wallet.settings.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '.\[wallet\]'"):
        Routes(None, WALLET)
