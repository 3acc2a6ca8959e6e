"""Cargo and percentages as people write them."""

import pytest


def has_the_clause(terminal, cargo):
    return "Dangerous goods" in terminal.quote(commodity=f'"{cargo}"')["letter"]


def test_cargo_that_only_contains_or_denies_a_keyword_gets_no_clause(terminal):
    harmless = [
        "Battered fish",
        "Pancake batter",
        "Oil paintings",
        "Painted furniture",
        "Non-hazardous textiles",
        "nonhazardous waste",
        "Toys without batteries",
        "Toys, batteries not included",
        "Chemical-free cotton",
        "Nonchemical dyes",
    ]
    assert [cargo for cargo in harmless if has_the_clause(terminal, cargo)] == []


def test_cargo_that_names_a_keyword_in_any_form_gets_the_clause(terminal):
    dangerous = [
        "lithium-ion batteries",
        "BATTERY packs",
        "Toys (battery-powered)",
        "Non-rechargeable batteries",
        "Non-hazardous chemicals",
        "Petrochemicals",
        "Brushes/paints",
        "Paint free of lead",
        "No toys, batteries",
        "Bat\u00adteries",
        "Toys with or without batteries",
        "Toys, with and without batteries",
        "Toys with/without batteries",
        "Toys, some without batteries",
        "Toys, not without batteries",
        "Toys without battery covers",
        "Batteries free on board",
        "Batteries-free on board",
        "Batteries excluded from UN38.3 testing",
        "Batteries not included in the weight",
        "Laptops, spare batteries not included",
        "Waste, whether or not hazardous",
        "Mostly non-hazardous waste",
        "Non-hazardous and hazardous waste",
    ]
    assert [cargo for cargo in dangerous if not has_the_clause(terminal, cargo)] == []


@pytest.mark.parametrize(
    ("keywords", "named", "not_named"),
    [
        ("[batter]", "lithium-ion batteries", "Battered fish"),
        ("[batteries]", "One battery", "Pancake batter"),
        ("oil, gas", "Medical gases", "Toilet gaskets"),
        ("[lithium ion]", "Lithium-ion cells", "Lithium ionisers"),
        ("[class 3]", "IMO Class3", "Class 30 parts"),
        ("[explos*]", "Explosives", "Nonexplosive props"),
        ("[电池]", "锂电池组", "电视"),
    ],
)
def test_a_desks_own_keywords_are_whole_words(terminal, keywords, named, not_named):
    text = (terminal.folder / "desk.yaml").read_text()
    terminal.edit_desk(text.partition("commodities: ")[2].splitlines()[0], keywords)
    assert (has_the_clause(terminal, named), has_the_clause(terminal, not_named)) == (True, False)


@pytest.mark.parametrize(
    ("cargo", "keyword", "why"),
    [
        ("Spraypaint", "paint", "inside a longer word"),
        ("Carbatteries", "battery", "inside a longer word"),
        ("Toys without batteries", "battery", "denying"),
        ("Toys (batteries not included)", "battery", "denying"),
        ("Non-hazardous shirts and shoes", "hazardous", "denying"),
        ("Chemical-free cotton", "*chemical", "denying"),
    ],
)
def test_the_approver_is_told_of_a_keyword_that_was_passed_over(terminal, cargo, keyword, why):
    [note] = terminal.quote(commodity=cargo)["notes"]
    assert f"The clause for {keyword!r} is left out" in note
    assert why in note


@pytest.mark.parametrize("typed", ["12%", "12,0 %", "12 per cent", "12% off", "0.12", "0,12"])
def test_a_file_and_a_flag_read_a_discount_alike(terminal, typed):
    assert terminal.quote(discount=typed)["discount"] == "0.1200"
    quote = terminal.rule(terminal.quote(discount="5%"), "reprice", "--discount", typed)
    assert quote["discount"] == "0.1200"


@pytest.mark.parametrize(
    ("typed", "message"), [("0.5", "could mean 50% or 0.5%"), ("12", "Write it as in 12%")]
)
def test_a_doubtful_discount_is_refused_with_what_to_write(terminal, typed, message):
    assert message in terminal.quote(discount=typed)["error"]
    sent = terminal.rule(terminal.quote(discount="0"), "approve")
    assert message in terminal.counter(sent, typed)["error"]


def test_the_letter_states_the_very_discount_that_was_priced(terminal):
    assert "after 12.125% off" in terminal.quote(discount="12.125%")["letter"]


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("guardrails: {", "guardrails: {reprice_step: 0.25, ", "could mean 25% or 0.25%"),
        ("discount: 6%", "discount: 0.5", "could mean 50% or 0.5%"),
        ("[net 30, net 15, prepaid]", "net 30, prepaid", "one term or several"),
        ("# specialists: {pricer: {kind: llm", "specialists: {pricer: {kind: coded", "write coded"),
    ],
)
def test_a_desk_that_can_be_read_in_two_ways_is_refused(terminal, clean, typed, message):
    terminal.edit_desk(clean, typed)
    assert message in terminal.quote()["error"]


def test_payment_terms_that_differ_by_a_decimal_point_are_not_the_same(terminal):
    terminal.edit_desk("net 15", "1.5% 10 net 30")
    assert terminal.quote(payment_terms="15% 10 net 30")["status"] == "contracting_escalation"
    assert terminal.quote(payment_terms="1,5%/10, Net30")["status"] == "pending_sales_approval"


def test_payment_terms_that_no_clause_states_go_to_a_person(terminal):
    terminal.edit_desk("name: Demurrage", "name: Payment")
    assert "No clause states the payment" in terminal.quote(payment_terms="prepaid")["findings"][0]
