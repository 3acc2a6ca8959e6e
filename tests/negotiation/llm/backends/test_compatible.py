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
        (Raw(b'{"choices": []}'), ModelFailure.SERVER_ERROR),
    ],
)
def test_each_failure_has_its_own_name(server, ask, step, failure):
    server.will(*[step] * 3)
    assert ask("small").failure is failure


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
