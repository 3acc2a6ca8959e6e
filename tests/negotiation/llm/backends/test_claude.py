from typing import get_args

import anthropic
import pytest

from negotiation.llm.call import ModelFailure, Tokens
from protocol.errors import InputError
from tests.model_server import DROPS, HANGS, KEY, Fails, Raw, Says

STOPS = {
    "end_turn": None,
    "stop_sequence": None,
    "max_tokens": ModelFailure.CUT_OFF,
    "pause_turn": ModelFailure.CUT_OFF,
    "refusal": ModelFailure.REFUSAL,
    "model_context_window_exceeded": ModelFailure.CONTEXT_EXCEEDED,
    "schema_enforcement_failed": ModelFailure.INVALID_MOVE,
    "tool_use": ModelFailure.INVALID_MOVE,
}


def test_the_reply_is_the_text_and_not_the_thinking(server, ask):
    server.will(Says("Hello."))
    reply = ask()
    assert (reply.text, reply.failure) == ("Hello.", None)


def test_half_a_surrogate_pair_is_made_storable(server, ask):
    server.will(Says("Hello \ud83d"))
    assert ask().text == "Hello ?"


@pytest.mark.parametrize("stop", get_args(anthropic.types.StopReason))
def test_each_stop_reason_has_its_outcome_and_is_still_paid_for(server, ask, stop):
    server.will(Says("", stop))
    reply = ask()
    assert (reply.failure, reply.tokens.output) == (STOPS[stop], 40)


def test_a_request_asks_for_a_schema_at_low_effort(server, ask):
    assert ask().failure is None
    config = server.seen[0].body["output_config"]
    assert config["effort"] == "low"
    assert config["format"]["schema"]["properties"] == {"text": {"type": "string"}}


@pytest.mark.parametrize(
    ("model", "efforts"),
    [
        ("claude-haiku-4-5", [None, None]),
        ("claude-sonnet-4-5-20250929", [None, None]),
        ("claude-sonnet-4-6", ["low", "low"]),
        ("claude-sonnet-9", ["low", "low"]),
        ("claude-tiny-9", ["low", None, None]),
    ],
)
def test_old_and_unknown_models_work_with_no_options(server, ask, model, efforts):
    assert [ask(model).failure, ask(model).failure] == [None, None]
    assert [one.body["output_config"].get("effort") for one in server.seen] == efforts


def test_a_model_that_takes_no_schema_is_shown_it(server, ask):
    assert ask("claude-3-haiku-20240307").failure is None
    assert "output_config" not in server.seen[1].body
    assert '"required":["text"]' in server.seen[1].body["messages"][0]["content"]


@pytest.mark.parametrize(
    ("model", "effort"), [("claude-opus-4-6", "xhigh"), ("claude-tiny-9", "low")]
)
def test_an_effort_that_the_user_set_is_never_dropped(server, ask, model, effort):
    assert ask(model).failure is None
    server.seen.clear()
    reply = ask(model, effort=effort)
    assert (reply.failure, len(server.seen)) == (ModelFailure.BAD_REQUEST, 1)
    assert reply.detail.startswith(f"{model} refuses `effort: {effort}`. Remove it")


@pytest.mark.parametrize(
    "refused",
    [{"temperature": 0}, {"top_p": 1}, {"top_k": 1}, {"tool_choice": {"type": "any"}}],
    ids=lambda refused: next(iter(refused)),
)
def test_the_server_would_refuse_what_current_models_refuse(server, ask, refused):
    assert ask().failure is None
    client = anthropic.Anthropic(api_key=KEY, base_url=server.url)
    with client, pytest.raises(anthropic.BadRequestError, match=next(iter(refused))):
        client.messages.create(**server.seen[0].body, extra_body=refused)


def test_a_temperature_is_refused_before_any_call(ask):
    with pytest.raises(InputError, match="take no temperature"):
        ask(temperature=0.2)


def test_the_system_prompt_is_written_to_the_cache_and_then_read(ask):
    assert [ask().tokens, ask().tokens] == [Tokens(100, 40, 0, 400), Tokens(100, 40, 400, 0)]


def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(server, ask):
    server.will(Fails(429, "0.7"), Says("Hello."))
    assert ask().text == "Hello."
    assert server.seen[1].at - server.seen[0].at >= 0.7


def test_a_wait_past_the_deadline_is_a_rate_limit_and_not_a_timeout(server, ask):
    ask()
    server.will(Fails(429, "3600"))
    assert ask(timeout=1).failure is ModelFailure.RATE_LIMIT


@pytest.mark.parametrize(
    ("step", "failure", "attempts"),
    [
        (Fails(429), ModelFailure.RATE_LIMIT, 3),
        (Fails(529), ModelFailure.OVERLOADED, 3),
        (Fails(500), ModelFailure.SERVER_ERROR, 3),
        (DROPS, ModelFailure.UNREACHABLE, 3),
        (Fails(404), ModelFailure.BAD_REQUEST, 1),
        (Fails(400, message="prompt is too long"), ModelFailure.CONTEXT_EXCEEDED, 1),
        (Raw(b"<p>Welcome", "text/html"), ModelFailure.SERVER_ERROR, 1),
        (Raw(b"{}"), ModelFailure.SERVER_ERROR, 1),
        (Raw(b"{"), ModelFailure.SERVER_ERROR, 1),
    ],
)
def test_a_fault_that_persists_has_its_own_name(
    server, ask, quick_retries, step, failure, attempts
):
    server.will(*[step] * 3)
    assert (ask().failure, len(server.seen)) == (failure, attempts)


def test_a_fault_that_passes_costs_only_a_retry(server, ask, quick_retries):
    server.will(Fails(529), DROPS, Says("Hello."))
    assert ask().text == "Hello."


def test_silence_ends_at_the_deadline(server, ask):
    server.will(HANGS)
    reply = ask(timeout=0.2)
    assert reply.failure is ModelFailure.TIMEOUT
    assert "`timeout: 2`, and `concurrency: 1`" in reply.detail


def test_a_refused_key_is_named_and_not_repeated(ask, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "wrong-dummy")
    reply = ask()
    assert reply.failure is ModelFailure.KEY_REFUSED
    assert reply.detail == "The model's server answered 401. Set ANTHROPIC_API_KEY."


def test_a_key_that_an_error_quotes_is_blanked(server, ask):
    server.will(Fails(400, message=f"Bad header {KEY}"))
    assert "Bad header [key]" in ask().detail


def test_a_missing_key_says_which_variable_to_set(ask, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(InputError, match="set ANTHROPIC_API_KEY"):
        ask()
