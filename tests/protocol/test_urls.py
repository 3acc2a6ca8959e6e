import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from protocol.errors import PeerError
from protocol.urls import HostPolicy, read_host, read_url

POLICY = HostPolicy(("mill.invalid", "*.looms.invalid", "127.0.0.1:8701", "[::1]"))


def allows(url):
    try:
        POLICY.check(url)
    except PeerError:
        return False
    return True


@pytest.mark.parametrize(
    "url",
    [
        "https://mill.invalid",
        "HTTP://Mill.Invalid:8080/agents/7/",
        "https://a.b.looms.invalid",
        "http://127.0.0.1:8701/",
        "http://[::1]:9",
    ],
)
def test_a_listed_host_is_allowed(url):
    assert allows(url)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "https://looms.invalid",
        "https://xlooms.invalid",
        "https://mill.invalid.other.invalid",
        "https://mill.invalid@other.invalid",
        "https://other.invalid/mill.invalid",
        "https://other.invalid\\.looms.invalid",
        "https://other.invalid#.looms.invalid",
        "https://mill.invalid\n",
        "https://mill.invalid:99999",
        "http://127.0.0.1:8702",
        "http://127.0.0.1",
        "ftp://mill.invalid",
    ],
)
def test_any_other_url_is_refused(url):
    assert not allows(url)


@given(st.lists(st.sampled_from([*"@/\\:#?.%[] 8", "mill.invalid", "other.invalid"]), max_size=4))
def test_httpx_finds_the_same_host_as_the_policy(pieces):
    url = "https://mill.invalid" + "".join(pieces)
    assert not allows(url) or httpx.URL(url).host == "mill.invalid"


def test_what_users_type_is_tidied_or_explained():
    assert read_url(" http://localhost:8700/ ") == "http://localhost:8700"
    assert read_host(" *.Looms.invalid ") == "*.looms.invalid"
    with pytest.raises(ValueError, match="Write one such as http://"):
        read_url("localhost:8700")
    with pytest.raises(ValueError, match="with no http://"):
        read_host("https://mill.invalid")
