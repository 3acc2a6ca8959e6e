import json

import pytest
from msgspec.structs import replace

from protocol.acts import Reference
from protocol.record import verify_record
from protocol.rulebook import ACCEPT, COUNTER, OFFER, WALK_AWAY
from protocol.transports.messages import ERRORS, MAX_MESSAGE_BYTES
from protocol.transports.rest.errors import read_error, write_error
from tests.protocol.transports.rest.rig import INIT, URL, fault

pytestmark = pytest.mark.anyio


async def agree(buyer):
    """Up to the supplier's firm offer."""
    await buyer.play(OFFER, 70_00)
    await buyer.play(ACCEPT, buyer.session.acts[-1].terms.unit_price_minor)


def init_with(field, **changes):
    return INIT | {field: INIT[field] | changes}


async def test_discovery_needs_no_token_and_declares_the_extension(stranger):
    response = await stranger.http.get("/.well-known/a2cn-agent")
    document, did = response.json(), stranger.tap.supplier.party.did
    assert response.headers["content-type"] == "application/a2cn+json"
    assert (document["a2cn_version"], document["endpoint"]) == ("0.3", URL)
    assert document["organization"] == {"name": "Mill A", "did": did}
    assert document["verification_method"].startswith(f"{did}#")
    assert document["extensions"] == ["urn:higgle:a2cn:firm-offers:1"]


async def test_a_session_goes_from_active_to_completed_and_then_has_a_record(buyer):
    async def standing():
        session = (await buyer.call(buyer.id)).json()
        return session["state"], session["current_turn"], session["round_number"]

    assert await standing() == ("ACTIVE", "initiator", 0)
    await agree(buyer)
    assert await standing() == ("NEGOTIATING", "initiator", 4)
    for path in ("/record", "/audit"):
        assert fault(await buyer.call(buyer.id, path))[:2] == (409, "SESSION_WRONG_STATE")
    assert (await buyer.play(ACCEPT)).json()["state"] == "COMPLETED"
    assert await standing() == ("COMPLETED", "none", 4)
    record = (await buyer.call(buyer.id, "/record")).json()
    verify_record(record)
    assert record["final_acceptance"]["message_id"] == buyer.session.acts[-1].reference.id
    audit = (await buyer.call(buyer.id, "/audit")).json()
    assert (audit["record_id"], audit["session_outcome"]) == (record["record_id"], "COMPLETED")
    assert [entry["total_value_offered"] for entry in audit["negotiation_log"]][::4] == [
        7000_00,
        None,
    ]


async def test_a_withdrawn_session_has_an_audit_log_but_no_record_and_takes_no_more(buyer):
    late = buyer.compose(OFFER, 70_00)
    assert (await buyer.play(WALK_AWAY)).json()["state"] == "WITHDRAWN"
    assert fault(await buyer.post(late)) == (409, "SESSION_WRONG_STATE", "session_over")
    assert fault(await buyer.call(buyer.id, "/record"))[:2] == (409, "SESSION_WRONG_STATE")
    audit = (await buyer.call(buyer.id, "/audit")).json()
    assert (audit["session_outcome"], audit["record_id"]) == ("WITHDRAWN", None)


async def test_every_repeated_message_gets_its_first_answer_and_moves_nothing(stranger):
    ack = await stranger.open()
    answers = [await stranger.play(OFFER, 70_00), await stranger.play(COUNTER, 104_00)]
    answers.append(await stranger.play(ACCEPT))
    journal = list(stranger.world.journal.read(stranger.id))
    stranger.world.now += 5
    again = await stranger.call(None, body=INIT)
    assert (again.status_code, again.content) == (201, ack.content)
    repeats = [await stranger.post(act) for act in stranger.session.acts[::2]]
    assert [one.json() for one in repeats] == [one.json() for one in answers]
    assert [one.json()["sequence_number"] for one in repeats] == [2, 4, 5]
    assert stranger.world.journal.read(stranger.id) == journal


async def test_a_message_id_cannot_be_used_for_another_message(buyer):
    await buyer.play(OFFER, 70_00)
    used = buyer.session.acts[0].reference.id
    responses = [
        await buyer.post(buyer.compose(COUNTER, 71_00), message_id=used),
        await buyer.call(None, body=init_with("metadata", quantity=99)),
    ]
    assert set(map(fault, responses)) == {(422, "SEQUENCE_ERROR", "reused_id")}


async def test_paging_gives_each_message_once_with_its_words(buyer):
    await agree(buyer)
    await buyer.play(ACCEPT)
    pages, cursor = [], 0
    while cursor is not None:
        page = (await buyer.call(buyer.id, f"/messages?after_sequence={cursor}&limit=2")).json()
        pages.append(page["messages"])
        cursor = page["next_cursor"]
    assert [[one["sequence_number"] for one in page] for page in pages] == [[1, 2], [3, 4], [5]]
    assert "$" in pages[0][1]["rationale"]
    assert (await buyer.call(buyer.id, "/messages?limit=5")).json()["next_cursor"] is None
    for query in ("limit=0", "limit=many", "after_sequence=-1"):
        assert fault(await buyer.call(buyer.id, f"/messages?{query}"))[0] == 400


@pytest.mark.parametrize(
    ("init", "expected"),
    [
        (INIT | {"protocol_version": "0.2"}, (400, "PROTOCOL_VERSION_MISMATCH")),
        (INIT | {"message_type": "record_request"}, (422, "WRONG_MESSAGE_TYPE")),
        (INIT | {"session_params": []}, (400, "INVALID_REQUEST")),
        (init_with("session_params", deal_type="freight_rate"), (403, "DEAL_TYPE_NOT_SUPPORTED")),
        (init_with("session_params", subject="Gravel"), (403, "DEAL_TYPE_NOT_SUPPORTED")),
        (init_with("session_params", round_timeout_seconds=30), (400, "SESSION_PARAM_CHANGED")),
        (INIT | {"initiator_mandate": None}, (403, "MANDATE_INVALID")),
        (init_with("initiator_mandate", authorized_deal_types=[]), (403, "MANDATE_INVALID")),
        (
            init_with("initiator_mandate", valid_until="2020-01-01T00:00:00Z"),
            (403, "MANDATE_INVALID"),
        ),
    ],
)
async def test_a_bad_init_gets_a2cn_s_code_and_status(stranger, init, expected):
    assert fault(await stranger.call(None, body=init))[:2] == expected


async def test_a_plain_initiator_is_told_of_the_extension_and_gets_no_session(stranger):
    plain = {name: value for name, value in INIT.items() if name != "metadata"}
    response = await stranger.call(None, body=plain)
    assert fault(response) == (400, "INVALID_REQUEST", "no_extension")
    assert "urn:higgle:a2cn:firm-offers:1" in response.json()["error"]["message"]


async def test_a_bad_act_gets_a2cn_s_code_and_status_and_changes_nothing(buyer):
    await buyer.play(OFFER, 70_00)
    act, before = buyer.compose(COUNTER, 71_00), (await buyer.call(buyer.id)).json()
    plain_terms = {"total_value": 7100_00, "currency": "USD"}
    cases = [
        (act, {"timestamp": "2027-01-15T08:00:01Z"}, 400, "INVALID_SIGNATURE"),
        (act, {"terms": plain_terms}, 400, "INVALID_REQUEST"),
        (act, {"session_id": "another"}, 400, "SESSION_ID_MISMATCH"),
        (act, {"sender_did": "did:key:zOther"}, 401, "SENDER_DID_MISMATCH"),
        (act, {"protocol_version": "0.2"}, 400, "PROTOCOL_VERSION_MISMATCH"),
        (act, {"message_type": "offer"}, 422, "WRONG_MESSAGE_TYPE"),
        (act, {"message_type": "rejection"}, 422, "WRONG_MESSAGE_TYPE"),
        (buyer.sign(replace(act, sequence=5)), {}, 422, "SEQUENCE_ERROR"),
        (buyer.sign(replace(act, firm=True)), {}, 400, "SESSION_PARAM_CHANGED"),
        # The supplier's counter is not firm, so it cannot be bound.
        (buyer.compose(ACCEPT), {}, 400, "SESSION_PARAM_CHANGED"),
        (buyer.compose(OFFER, 71_00), {}, 409, "NOT_YOUR_TURN"),
    ]
    faults = [fault(await buyer.post(one, **changes))[:2] for one, changes, *_ in cases]
    assert faults == [case[2:] for case in cases]
    assert (await buyer.call(buyer.id)).json() == before


async def test_an_acceptance_must_name_the_firm_offer_in_time(buyer):
    await agree(buyer)
    wrong = buyer.sign(replace(buyer.compose(ACCEPT), accepts=Reference("a", "b")))
    assert fault(await buyer.post(wrong))[:2] == (400, "OFFER_HASH_MISMATCH")
    buyer.world.now += 3601
    assert fault(await buyer.post(buyer.compose(ACCEPT)))[:2] == (422, "OFFER_EXPIRED")


async def test_a_whole_number_may_be_written_with_a_fraction(buyer):
    message = buyer.compose(OFFER, 70_00).proof.message
    body = json.dumps(message).replace('"total_value": 700000', '"total_value": 7.0e5')
    assert "7.0e5" in body
    response = await buyer.call(buyer.id, "/messages", body, idempotency_key=message["message_id"])
    assert response.json()["state"] == "NEGOTIATING"


@pytest.mark.parametrize(
    ("body", "headers", "status", "detail"),
    [
        (INIT, {"idempotency_key": "another"}, 400, "wrong_key"),
        (INIT, {"accept": "text/html"}, 406, "not_acceptable"),
        (INIT, {"content_type": "text/plain"}, 415, "wrong_media"),
        (INIT | {"padding": "x" * MAX_MESSAGE_BYTES}, {}, 413, "oversized"),
        (init_with("initiator", organization_name="\ud800"), {}, 400, "malformed"),
        (INIT | {"estimate": float("nan")}, {}, 400, "malformed"),
        (b"[]", {}, 400, "malformed"),
        (b"\xff", {}, 400, "malformed"),
        pytest.param(b"[" * 50_000, {}, 400, "malformed", id="deep"),
    ],
)
async def test_a_bad_request_is_refused_in_a2cn_s_format(stranger, body, headers, status, detail):
    response = await stranger.call(None, body=body, **headers)
    assert fault(response) == (status, "INVALID_REQUEST", detail)
    assert response.headers["content-type"] == "application/a2cn+json"


async def test_an_error_names_the_session_and_the_message(stranger):
    response = await stranger.call("nowhere", "/messages", INIT)
    assert response.status_code == 404
    assert response.json()["error"] == {
        "code": "SESSION_NOT_FOUND",
        "message": "There is no such session.",
        "detail": "unknown_session",
        "timestamp": "2027-01-15T08:00:00Z",
        "session_id": "nowhere",
        "message_id": "e1",
    }


async def test_an_exception_s_own_words_never_travel(buyer, monkeypatch):
    def fail(stream):
        raise RuntimeError("the floor is 80.00")

    monkeypatch.setattr(buyer.world.journal, "read", fail)
    response = await buyer.call("no-longer-in-memory")
    assert fault(response) == (500, "INTERNAL_ERROR", "internal_error")
    assert "floor" not in response.text


@pytest.mark.parametrize("code", ERRORS)
def test_each_of_our_codes_survives_the_trip(code):
    assert read_error(write_error(code, 0, None, None)[1]).code == code
