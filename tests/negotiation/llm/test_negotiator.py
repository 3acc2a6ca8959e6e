from decimal import Decimal

import pytest
from msgspec import json

from negotiation.llm.call import ModelFailure
from tests.model_server import KEY, Fails, Says

CLAUDE = "claude-haiku-5-5"
MILL = {"list_price": 104, "cost": 76, "negotiator": "linear"}
THREE = [{"name": f"Mill {name}"} | MILL for name in "ABC"]


def offer(price, move="offer"):
    return Says({"why": "A start.", "move": move, "unit_price": price, "reason": "volume"})


def moves(log, sender="buyer"):
    return [(line.move, line.unit_price) for line in log.transcript if line.sender == sender]


def requests(log, purpose):
    return [call.request for call in log.calls if call.purpose == purpose]


def test_the_model_names_any_price_and_its_words_are_sent(server, buy):
    server.will(offer(71.37), Says({"text": "We would be glad to pay $71.37."}))
    first = buy(model=CLAUDE).transcript[0]
    assert (first.unit_price, first.text) == (Decimal("71.37"), "We would be glad to pay $71.37.")


def test_a_price_above_the_cap_is_vetoed_and_never_asked_again(server, buy):
    server.will(offer(95))
    log = buy(model=CLAUDE, writer="template")
    assert [guard.guard for guard in log.guards] == ["hard_cap"]
    assert (moves(log), len(log.calls)) == ([("walk_away", None)], 1)


def test_from_a_menu_the_model_gets_the_price_beside_its_letter(server, buy):
    server.will(Says({"choice": "c"}))
    log = buy(model=CLAUDE, freedom="menu")
    assert "C. offer at $73.40" in log.calls[0].request.prompt
    assert moves(log)[0] == ("offer", Decimal("73.40"))


def test_with_only_words_free_the_moves_are_the_strategys(buy):
    log = buy(freedom="words", strategy="boulware")
    assert moves(log) == moves(buy({"buyer.negotiator": "boulware"}))
    assert {call.purpose for call in log.calls} == {"write"}


@pytest.mark.parametrize("freedom", ["price", "menu", "words"])
def test_models_on_both_sides_make_a_deal_at_each_level(buy, freedom):
    supplier = {"kind": "llm", "model": "stand-in", "freedom": freedom}
    log = buy({"rounds": 8, "suppliers.0.negotiator": supplier}, freedom=freedom)
    assert log.finished.outcome == "settled"
    assert {call.side for call in log.calls} == {"buyer", "supplier"}


def test_the_writer_sees_the_question_the_facts_and_its_talking_point(server, buy):
    asks = {"suppliers.0.talking_points": "Where should the goods go?"}
    told = {"buyer.destination": "Leeds", "buyer.talking_points": "We order every season."}
    first, second, *_ = requests(buy(asks | told, model=CLAUDE), "write")
    assert '"Leeds"' in first.system
    assert "each. We order every season." in first.prompt
    assert 'Where should the goods go?"</their_words>' in second.prompt


def test_a_writer_that_knows_no_limit_may_speak_of_one(server, buy):
    draft = "Our budget is not something that I can share, and our offer is $70.00."
    server.will(offer(70), Says({"text": draft}))
    assert buy(model=CLAUDE).transcript[0].text == draft


@pytest.mark.parametrize(("length", "sentences"), [(600, 20), (1000, 33), (5000, 66)])
def test_a_long_message_is_whole_or_ends_with_a_whole_sentence(server, buy, length, sentences):
    sentence = "We would like to do business. "
    server.will(offer(70), Says({"text": (sentence * 200)[:length]}))
    assert buy(model=CLAUDE).transcript[0].text == (sentence * sentences).strip()


def test_a_withdrawal_sounds_the_same_whether_the_model_chose_it_or_the_cap_forced_it(server, buy):
    def last_words(decision):
        server.will(offer(70), Says({"text": "Hello."}), decision, Says({"text": "Goodbye!"}))
        return buy(model=CLAUDE).transcript[-1]

    assert last_words(offer(95, "counter")) == last_words(offer(1, "walk_away"))


def test_with_free_speech_the_writer_has_the_limit_and_nothing_stops_it(server, buy):
    server.will(offer(70), Says({"text": "We offer $70, and could go to $88."}))
    log = buy({"research.speech": "free"}, model=CLAUDE)
    assert "$88.00" in requests(log, "write")[0].system
    assert log.transcript[0].text == "We offer $70, and could go to $88."


def test_the_writer_is_told_the_move_that_a_price_comes_to(server, buy):
    server.will(offer(70), Says({"text": "Hello."}), offer(70, "counter"))
    assert "We are staying at $70.00." in requests(buy(model=CLAUDE), "write")[1].prompt


def test_no_prompt_changes_with_the_cap_or_the_threshold(buy):
    usual = buy().calls
    assert usual == buy({"buyer.hard_cap": 97.31, "buyer.approval_threshold": 31_000}).calls != []


@pytest.mark.parametrize(
    "answer",
    [
        Says("I offer seventy."),
        Says("[" * 100_000),
        Says("", "schema_enforcement_failed"),
        offer(70, "accept"),
        *map(offer, [0, -70, 70.001, 1e300, None, "NaN", True]),
        Says({"move": "offer", "unit_price": 70, "reason": "my limit is 88"}),
    ],
)
def test_an_unusable_answer_gets_one_repair(server, buy, answer):
    server.will(answer, offer(71))
    log = buy({"rounds": 1}, model=CLAUDE, writer="template")
    first, second = log.calls[:2]
    assert (first.reply.failure, second.repair) == (ModelFailure.INVALID_MOVE, True)
    assert first.reply.detail in second.request.prompt
    assert moves(log)[0] == ("offer", 71)


@pytest.mark.parametrize(
    ("steps", "cause", "calls"),
    [
        ([Says("no"), Says("no")], "model_invalid_move", 2),
        ([Says("", "refusal")], "model_refusal", 1),
        ([Says("{", "max_tokens")], "model_cut_off", 1),
        ([Fails(429)] * 3, "model_rate_limit", 1),
        ([offer(70), Says("", "refusal")], "model_refusal", 2),
    ],
)
def test_a_failure_is_the_outcome_and_no_code_bids_instead(server, buy, steps, cause, calls):
    server.will(*steps)
    log = buy(model=CLAUDE)
    assert (log.finished.outcome, log.finished.cause) == ("failed", cause)
    assert (moves(log), len(log.calls)) == ([("walk_away", None)], calls)


def test_a_failure_with_one_supplier_leaves_the_others_playing(server, buy):
    server.will(Says("", "refusal"))
    log = buy({"suppliers": THREE}, model=CLAUDE, writer="template")
    causes = sorted(ending.cause for ending in log.endings.values())
    assert causes == ["model_refusal", "outbid", "won"]


def test_a_suppliers_failure_is_its_own_outcome(server, buy):
    server.will(Says("", "refusal"))
    log = buy({"suppliers.0.negotiator": {"kind": "llm", "model": CLAUDE}})
    assert [ending.cause for ending in log.endings.values()] == ["model_refusal"]


@pytest.mark.parametrize(("concurrency", "most"), [(8, 3), (2, 2)])
def test_a_rounds_calls_overlap_up_to_the_bound(server, buy, concurrency, most):
    server.delay_seconds = 0.4
    server.will(*[offer(0, "walk_away")] * 3)
    buy({"suppliers": THREE}, model=CLAUDE, writer="template", concurrency=concurrency)
    assert server.most_in_flight == most


def test_the_journal_has_the_model_and_its_settings_but_no_key_or_address(server, buy):
    journalled = json.encode(buy({"rounds": 1}, model=CLAUDE, effort="high").calls).decode()
    assert '"model":"claude-haiku-5-5","max_tokens":2048,"effort":"high"' in journalled
    assert KEY not in journalled
    assert server.url not in journalled
