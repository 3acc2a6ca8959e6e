from decimal import Decimal

import pytest

from protocol.errors import InputError
from scenarios.quotes.desk import EXAMPLE_DESK, read_desk
from scenarios.quotes.rfq import open_rfq, read_rfq
from supplier_agents.quote_desk.desk import Guardrails, MarginBand
from tests.docs.pages import blocks
from tests.quote_desk import desk, rfq

RFQ = EXAMPLE_DESK.with_stem("rfq").read_text().replace("desk: desk.yaml", "")
DESK = EXAMPLE_DESK.read_text()


def load_rfq(file):
    return read_rfq(open_rfq(str(file)), desk())


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file.yaml").write_text(text)
        return tmp_path / "file.yaml"

    return save


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("discount: 12%", "Discount: 12,0 %"),
        ("discount: 12%", "discount: 0.12\nspecial terms:"),
        ("buying@northgate.example", "Northgate Buying <buying@northgate.example>"),
    ],
)
def test_a_request_may_be_typed_in_other_ways(saved, clean, typed):
    assert load_rfq(saved(RFQ.replace(clean, typed))) == rfq()


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("discount: 12%", "discount: 12", r":11: discount: '12' is not a share.*12%"),
        ("discount:", "discont:", "Did you mean 'discount'"),
        (".example", ".example, b@c.example", "is not one email address"),
        ("quantity: 4", "quantity: 1e3", "is not a quantity"),
        ("quantity: 4", "quantity: four", "lines.1.quantity"),
        (RFQ, DESK, "this is not a request"),
    ],
    ids=range(6),
)
def test_a_fault_in_a_request_is_named(saved, clean, typed, message):
    with pytest.raises(InputError, match=message):
        load_rfq(saved(RFQ.replace(clean, typed)))


def test_a_desk_changes_only_the_guardrails_that_it_names(saved):
    desk = read_desk(
        saved(DESK.replace("max_quantity: 500", "reprices: 0, safe_margin: [10%, 60%]"))
    )
    band = MarginBand(Decimal("0.1"), Decimal("0.6"))
    assert desk.guardrails == Guardrails(reprices=0, safe_margin=band)


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("guardrails: {", "guardrails: {target_margin: [35%, 18%], ", "runs backwards"),
        ("guardrails: {", "guardrails: {critic_cost: 100%, ", "not a share under 100%"),
        ("{route}", "{rout}", "Did you mean 'route'"),
        ("[40RF]", "[40RH]", "'40RH' has no rate"),
        ("Santos to Antwerp", "Shanghai/Rotterdam", "are one name"),
        ("name: Demurrage", "name: carriage", "two clauses are called"),
        ("# specialists: {", "specialists: {drafter: human, ", "write coded, or"),
        ("# specialists: {pricer: {", "specialists: {pricer: {efort: low, ", "Did you mean effort"),
    ],
)
def test_a_fault_in_a_desk_is_named_with_its_line(saved, clean, typed, message):
    with pytest.raises(InputError, match=rf"file.yaml:\d+: .*{message}"):
        read_desk(saved(DESK.replace(clean, typed)))


def test_the_manuals_files_are_read(saved):
    request, own = blocks("docs/quotes.md", "yaml")
    own = read_desk(saved(own))
    assert own.models == {"pricer": {"model": "claude-haiku-5-5"}}
    assert read_rfq(open_rfq(str(saved(request))), own).lines[2].quantity == Decimal("7.5")
    books = [read_desk(saved(one)).book for one in blocks("docs/price-books.md", "yaml")]
    assert list(map(len, books)) == [4, 4]


def test_rates_alone_are_a_carriers_tariff(saved):
    said = ("details:", "words:", "guardrails:")
    bare = "\n".join(line for line in DESK.splitlines() if not line.startswith(said))
    assert read_desk(saved(bare)) == read_desk(EXAMPLE_DESK)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("", "there are no prices"),
        ("book: [{item: A, list_price: 1}, {item: a, list_price: 2}]", "'a' is also at"),
        ("book: [{item: A, price: 1}]", "Did you mean 'list_price'"),
        ("book: [{item: A, list_price: 1, unit: box of 5, pack_size: 6}]", "give the size once"),
        ("book: [{item: A, list_price: 1, unit: box, multiple: 5 kg}]", "give a number alone"),
        ("book: [{item: A, list_price: 1}]\ndetails: [email]", "has a meaning of its own"),
    ],
)
def test_a_fault_in_a_book_is_named(saved, keys, message):
    with pytest.raises(InputError, match=rf"file.yaml:\d+: .*{message}"):
        read_desk(saved(f"name: A\nemail: a@b.example\n{keys}"))
