import pytest

from negotiation.llm.settings import read_settings
from protocol.errors import InputError


def test_options_are_read_as_people_type_them():
    settings = read_settings({"Max-Tokens": "300", "Freedom": "Menu", "backend": "OpenAI"})
    assert (settings.max_tokens, settings.freedom, settings.served_by) == (300, "menu", "openai")


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({"modle": "x"}, "Did you mean model?"),
        ({"api_key": "x"}, "Set ANTHROPIC_API_KEY"),
        ({"freedom": "total"}, "Use price, menu or words."),
        ({"model": ""}, "a name with no spaces"),
        ({"price": {"input": -1, "output": 1}}, "dollars per million tokens"),
        ({"base_url": "localhost:8080"}, "Write base_url as in"),
        ({"base_url": "http://me:secret@localhost"}, "no password"),
        ({"backend": "anthropic", "base_url": "http://localhost"}, "set ANTHROPIC_BASE_URL"),
        ({"model": "claude-haiku-4-5-20251001", "effort": "low"}, "takes no effort. Remove it"),
        ({"effort": "none"}, "least effort is low"),
        ({"strategy": "linear"}, "only with `freedom: words`"),
        ({"freedom": "words", "writer": "template"}, "nothing to do"),
    ],
)
def test_a_wrong_option_is_refused_with_the_fix(options, fix):
    with pytest.raises(InputError) as refusal:
        read_settings(options)
    assert fix in str(refusal.value)
