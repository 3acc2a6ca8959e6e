import pytest
import rfc8785
from hypothesis import example, given
from hypothesis import strategies as st
from joserfc import jws
from joserfc.jwk import OctKey, OKPKey

from protocol.errors import PeerError
from protocol.signing import Identity, canonical, check_signature, hash_json, public_key

IDENTITY, DIGEST = Identity.generate(), hash_json("a message")
KEY = public_key(IDENTITY.did)

any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


@given(any_json)
@example({"\U0001f600": 1, "\uffff": 2})
@example([1.0, 1e21, -0.0])
@example([float("nan")])
@example([2**53 - 1])
@example([2**53])
@example("".join(map(chr, range(160))) + "\u2028")
@example("\ud800")
@example({1: 2})
@example({"item": "\U0001f9e4 \uff08 4006381333931000", "lines": [{"b": True, "a": None}]})
def test_canonical_json_is_rfc_8785_or_refused_as_that_is(value):
    try:
        expected = rfc8785.dumps(value)
    except ValueError as error:
        with pytest.raises(type(error)):
            canonical(value)
    else:
        assert canonical(value) == expected


def test_our_signature_is_a_jws_that_the_library_reads():
    read = jws.deserialize_compact(IDENTITY.sign(DIGEST), KEY)
    assert (read.payload.decode(), read.headers()["kid"]) == (DIGEST, IDENTITY.key_id)


@pytest.mark.filterwarnings("ignore:EdDSA is deprecated")
def test_the_librarys_signatures_verify_with_their_own_key_alone():
    edwards = OKPKey.generate_key("Ed25519")
    for algorithm, key, other in (("ES256", IDENTITY.key, edwards), ("EdDSA", edwards, KEY)):
        signature = jws.serialize_compact({"alg": algorithm}, DIGEST, key, [algorithm])
        check_signature(signature, DIGEST, key)
        with pytest.raises(PeerError):
            check_signature(signature, DIGEST, other)


@pytest.mark.parametrize(
    "signature",
    [
        "",
        "..",
        "é.é.é",
        "W10.e30.e30",
        "WyJhbGciXQ.e30.e30",
        "eyJhbGciOltdfQ.e30.e30",
        IDENTITY.sign(DIGEST) + ".",
        IDENTITY.sign(DIGEST)[:-4],
        IDENTITY.sign(hash_json("another")),
        Identity.generate().sign(DIGEST),
        "eyJhbGciOiJub25lIn0." + IDENTITY.sign(DIGEST).split(".")[1] + ".",
        jws.serialize_compact({"alg": "HS256"}, DIGEST, OctKey.generate_key(256)),
    ],
    ids=range(12),
)
def test_anything_else_is_a_bad_signature(signature):
    with pytest.raises(PeerError) as raised:
        check_signature(signature, DIGEST, KEY)
    assert raised.value.code == "bad_signature"
