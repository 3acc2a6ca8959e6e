from decimal import Decimal

import pytest

from negotiation.llm.call import Tokens
from negotiation.llm.settings import read_settings
from negotiation.llm.token_prices import format_usd

OPENAI = {"base_url": "https://api.openai.com/v1"}
LOCAL = {"base_url": "http://127.0.0.1:8080/v1"}


def rates(model, **options):
    """Dollars for a million tokens in and out. Looking a price up makes no call."""
    price = read_settings({"model": model, **options}).known_price
    return price and tuple(price.cost_nano(one) / 1000 for one in (Tokens(1), Tokens(0, 1)))


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        ("claude-haiku-5-5", {}, (0.1, 0.5)),
        ("claude-sonnet-5-5", {}, (2, 10)),
        ("claude-opus-5-5", {}, (4, 20)),
        ("claude-haiku-4-5-20251001", {}, (1, 5)),
        ("claude-sonnet-4-20250514", {}, (3, 15)),
        ("gpt-5-2025-08-07", OPENAI, (1.25, 10)),
        ("gpt-5-mini", OPENAI, (0.25, 2)),
        ("gpt-4o-2024-05-13", OPENAI, (5, 15)),
        ("stand-in", {}, (0, 0)),
        ("claude-opus-5-5", LOCAL | {"price": {"input": 1, "output": 3}}, (1, 3)),
    ],
)
def test_a_price_is_the_vendors_or_the_users(model, options, expected):
    assert rates(model, **options) == expected


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("claude-opus-5-55", {}),
        ("claude-haiku-4-5-turbo", {}),
        ("claude-opus-4-10", {}),
        ("gpt-5-giant", OPENAI),
        ("claude-opus-5-5", OPENAI),
        ("claude-opus-5-5", LOCAL),
        ("gpt-5", LOCAL),
        ("gpt-5", {"base_url": "https://api.openai.com.example/v1"}),
        ("stand-in", LOCAL),
    ],
)
def test_a_near_name_or_another_server_has_no_price(model, options):
    assert rates(model, **options) is None


@pytest.mark.parametrize(
    ("options", "read", "written"),
    [
        ({"model": "gpt-4o", **OPENAI}, 1250, 2500),
        ({"price": {"input": 4, "output": 1}}, 400, 5000),
    ],
)
def test_the_cache_has_rates_of_its_own(options, read, written):
    cost = read_settings(options).known_price.cost_nano
    assert (cost(Tokens(cache_read=1)), cost(Tokens(cache_write=1))) == (read, written)


def test_a_paid_call_never_looks_free():
    assert format_usd(Decimal("0.00003")) == "$0.0001"
