import json
import sys

import pytest

from negotiation.llm.call import ModelFailure, Reply, Tokens
from protocol.errors import InputError
from tests.model_server import KEY, Fails, Raw, Says


def test_a_request_carries_the_schema_the_seed_and_the_key(server, ask):
    server.will(Says("Hello."))
    assert ask("small", temperature=0.5) == Reply("Hello.", Tokens(100, 40, 400))
    body, headers = server.seen[0].body, server.seen[0].headers
    assert (body["seed"], body["temperature"], body["max_tokens"]) == (7, 0.5, 300)
    assert body["response_format"]["json_schema"]["schema"]["properties"]["text"]["maxLength"] == 9
    assert headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("step", "failure"),
    [
        (Says("{", "length"), ModelFailure.CUT_OFF),
        (Says("", "content_filter"), ModelFailure.REFUSAL),
        (Says("I will not.", "refusal"), ModelFailure.REFUSAL),
        (Fails(429), ModelFailure.RATE_LIMIT),
        (Fails(503), ModelFailure.OVERLOADED),
        (Fails(400, message="exceeds the available context size"), ModelFailure.CONTEXT_EXCEEDED),
        (Fails(400, message="Invalid schema: In context=(), no."), ModelFailure.BAD_REQUEST),
        (Fails(400, message="max_tokens or model output limit was reached"), ModelFailure.CUT_OFF),
        (Fails(400, message="code: content_filter"), ModelFailure.REFUSAL),
        (Says("{", "abort"), ModelFailure.SERVER_ERROR),
        (Raw(b'{"choices": []}'), ModelFailure.SERVER_ERROR),
    ],
)
def test_each_failure_has_its_own_name(server, ask, step, failure):
    server.will(*[step] * 3)
    assert ask("small").failure is failure


OLD, NEW = {"max_tokens": 300}, {"max_completion_tokens": 300}
THINKS = NEW | {"reasoning_effort": "low"}


def limits(server):
    return [
        {name: one.body[name] for name in one.body.keys() & (OLD | THINKS)} for one in server.seen
    ]


@pytest.mark.parametrize(
    ("model", "refused", "accepted"),
    [
        ("gpt-5", [], THINKS),
        ("openai/gpt-6.1-sol", [], THINKS),
        ("o4-mini", [], THINKS),
        ("gpt-5-chat-latest", [THINKS], NEW),
        ("our-deployment", [OLD, THINKS], THINKS),
        ("gpt-4o", [], OLD),
        ("gpt-4-turbo", [OLD], OLD),
        ("gpt-oss:20b", [], OLD),
        ("llama3.2", [], OLD),
    ],
)
def test_each_model_works_with_no_options_and_is_learnt_once(server, ask, model, refused, accepted):
    assert [ask(model).failure, ask(model).failure] == [None, None]
    assert limits(server) == [*refused, accepted, accepted]
    assert ("response_format" in server.seen[-1].body) == (model != "gpt-4-turbo")


@pytest.mark.parametrize(
    ("said", "sent"),
    [
        ("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", [OLD, THINKS]),
        ("'max_tokens' or 'max_completion_tokens' is too large: 300.", [OLD]),
    ],
)
def test_a_server_that_refuses_every_form_is_not_asked_for_ever(server, ask, said, sent):
    server.will(*[Fails(400, message=said)] * 9)
    assert (ask("small").failure, limits(server)) == (ModelFailure.BAD_REQUEST, sent)


def test_a_seed_that_is_refused_is_left_out(server, ask):
    server.will(Fails(422, message="body.seed: Extra inputs are not permitted"))
    assert ask("small").failure is None
    assert ["seed" in one.body for one in server.seen] == [True, False]


@pytest.mark.parametrize(
    ("model", "option", "value"),
    [("gpt-5", "temperature", 0.2), ("gpt-4o", "effort", "low"), ("llama3.2", "effort", "high")],
)
def test_an_option_that_the_model_refuses_is_named_and_not_dropped(
    server, ask, model, option, value
):
    reply = ask(model, **{option: value})
    assert (reply.failure, len(server.seen)) == (ModelFailure.BAD_REQUEST, 1)
    assert reply.detail.startswith(f"{model} refuses `{option}: {value}`. Remove it")


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ('<think>My limit is 90. {"a": 0}</think>\n{"a": 1}', '{"a": 1}'),
        ('The template opened this.</think>\n```json\n{"a": 1}\n```\n', '{"a": 1}'),
        ('{"a": "</think>{}"}', '{"a": "</think>{}"}'),
        ("<think>My limit is", ""),
    ],
)
def test_thinking_is_no_part_of_the_answer(server, ask, said, answer):
    server.will(Says(said))
    assert ask("small").text == answer


@pytest.mark.parametrize("completion_tokens", [300, 0], ids=["in the completion", "in the total"])
def test_a_reply_that_is_all_reasoning_is_counted_and_names_the_fix(server, ask, completion_tokens):
    usage = {"prompt_tokens": 90, "completion_tokens": completion_tokens, "total_tokens": 390}
    usage["prompt_tokens_details"] = {"cached_tokens": 50, "cache_write_tokens": 30}
    choice = {"message": {"content": None}, "finish_reason": "length"}
    server.will(Raw(json.dumps({"choices": [choice], "usage": usage}).encode()))
    reply = ask("gpt-5")
    assert (reply.failure, reply.tokens) == (ModelFailure.CUT_OFF, Tokens(10, 300, 50, 30))
    assert "raise it, or lower effort" in reply.detail


def test_an_address_from_a_scenario_is_told_nothing_of_the_environment(server, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/own")
    monkeypatch.setenv("OPENAI_ORG_ID", "dummy-organisation")
    assert ask("small", base_url=f"{server.url}/v1").failure is None
    assert "dummy" not in str(server.seen[0].headers)


def test_with_no_address_nothing_is_sent_anywhere(ask, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(InputError, match="set OPENAI_BASE_URL"):
        ask("small")


def test_without_the_extra_the_error_names_it(ask, monkeypatch):
    monkeypatch.delitem(sys.modules, "negotiation.llm.backends.compatible", raising=False)
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(InputError, match=r"higgle\[openai\]"):
        ask("small")
