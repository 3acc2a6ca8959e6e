import msgspec
import pytest

from settlement.rails.rail import RailError
from settlement.rails.stripe_intent import PaymentIntent, check_intent, creation_params, to_receipt
from settlement.rails.stripe_sim import objects
from settlement.rails.stripe_sim.params import SUCCEEDS, Deposit, NewIntent

ADDRESSES = "next_action.crypto_display_details.deposit_addresses"
TOKEN = f"{ADDRESSES}.base.supported_tokens.0"
DEPOSIT = "latest_charge.payment_method_details.crypto"


@pytest.fixture
def waiting(transfer):
    metadata = creation_params(transfer)["metadata"]
    return objects.new_intent(NewIntent(transfer.amount_minor, ["base"], None, metadata), 0)


@pytest.fixture
def paid(waiting):
    charge = objects.new_charge(waiting, Deposit("base", "0xbuyer", SUCCEEDS), 0)
    return objects.succeeded(waiting | {"latest_charge": charge, "next_action": None})


def edited(body, path, value):
    *parents, last = path.split(".")
    node = body
    for name in parents:
        node = node[int(name) if name.isdigit() else name]
    node[last] = value
    return msgspec.convert(body, PaymentIntent)


@pytest.mark.parametrize(
    ("stage", "path", "value", "named"),
    [
        ("waiting", "amount", 885_001, "amount"),
        ("waiting", "currency", "eur", "currency"),
        ("waiting", "livemode", True, "mode"),
        ("waiting", "metadata.payee", "did:key:zBirch", "payee"),
        ("waiting", "next_action", None, "network"),
        ("waiting", f"{ADDRESSES}.base", None, "network"),
        ("waiting", f"{ADDRESSES}.base.address", "0x12", "deposit address"),
        ("waiting", f"{TOKEN}.token_currency", "usdp", "token"),
        ("waiting", f"{TOKEN}.token_contract_address", "0x" + "1" * 40, "token contract"),
        ("paid", "amount_received", 884_999, "amount received"),
        ("paid", f"{DEPOSIT}.network", "solana", "network"),
        ("paid", f"{DEPOSIT}.token_currency", "usdp", "token"),
    ],
)
def test_each_difference_is_refused_by_name(request, transfer, stage, path, value, named):
    body = request.getfixturevalue(stage)
    check_intent(msgspec.convert(body, PaymentIntent), transfer)
    with pytest.raises(RailError, match=rf"wrong {named}\."):
        check_intent(edited(body, path, value), transfer)


def test_a_paid_receipt_shows_what_was_received(paid):
    assert to_receipt(edited(paid, "amount_received", 7), None).amount_minor == 7


def test_a_cancelled_intent_has_failed(waiting):
    receipt = to_receipt(edited(waiting, "status", "canceled"), None)
    assert (receipt.status, receipt.detail) == ("failed", "The intent is canceled.")


def test_an_unexpected_status_is_neither_paid_nor_failed(waiting):
    with pytest.raises(RailError, match="requires_capture"):
        to_receipt(edited(waiting, "status", "requires_capture"), None)
