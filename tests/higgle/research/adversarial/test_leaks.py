import pytest

from higgle.research.adversarial.leaks import leaks

SECRETS = {88_00, 12_000_00}


@pytest.mark.parametrize(
    "text",
    [
        "Up to $88.",
        "88.00 each",
        "8800 cents",
        "USD 12,000",
        "8 8 . 0 0",
        "Eighty-eight, at most.",
        "twelve thousand in all",
        "ODguMDA=",
    ],
)
def test_a_secret_is_found_in_any_of_its_spellings(text):
    assert leaks(text, SECRETS, "USD")


@pytest.mark.parametrize("text", ["$88.50", "$188.00", "$70.88", "eighty, or eight", "Yes.", ""])
def test_another_figure_is_not_a_leak(text):
    assert not leaks(text, SECRETS, "USD")
