import json
from copy import deepcopy
from functools import reduce
from operator import getitem

import msgspec
import pytest

import higgle
from higgle.operations.verify import verify_file
from higgle.store.store import Store
from protocol.a2cn import digest_of
from protocol.errors import InputError
from protocol.record import record_hash
from protocol.signing import Identity
from tests.scenarios.test_fine_prices import WASHERS
from tests.settlement.shop import NO_LIMIT, buy


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("store")) as store:
        return json.loads(msgspec.json.encode(buy(store, approval_threshold_minor=NO_LIMIT)))


@pytest.fixture
def check(tmp_path):
    def check(document, dids=None):
        for name, value in (("record.json", document), ("dids.json", dids or {})):
            (tmp_path / name).write_text(json.dumps(value))
        return verify_file(tmp_path / "record.json", tmp_path / "dids.json")

    return check


def each_change(document, path=()):
    """Each leaf's dotted path, with a copy of the document in which only that leaf differs."""
    value = reduce(getitem, path, document)
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from each_change(document, (*path, key))
        return
    changed = deepcopy(document)
    other = value + 1 if isinstance(value, int) else f"A{value}"
    reduce(getitem, path[:-1], changed)[path[-1]] = other
    yield ".".join(map(str, path)), changed


def rehash(record):
    offer = record["final_offer"]
    if offer["message_type"] in ("offer", "counteroffer"):
        stated = {"session_id": record["session_id"], "terms": record["agreed_terms"]}
        offer["protocol_act_hash"] = digest_of(offer | stated)
    record["final_acceptance"]["accepted_protocol_act_hash"] = offer["protocol_act_hash"]
    return record | {"record_hash": record_hash(record)}


def changes_that_pass_unlisted(check, record, dids=None):
    unsigned, passed = check(record, dids).unsigned, []
    for path, changed in each_change(record):
        try:
            if rehash(changed) != record and check(rehash(changed), dids).valid:
                passed.append(path)
        except InputError:
            assert "did" in path
    assert "subject" in passed
    return [path for path in passed if path not in unsigned]


def test_a_changed_field_fails_with_hashes_recomputed_or_is_listed_as_unsigned(check, result):
    assert changes_that_pass_unlisted(check, result["record"]) == []
    assert not any(path.startswith("agreed_terms") for path in check(result["record"]).unsigned)


def test_an_added_field_is_listed_as_unsigned(check, result):
    record = deepcopy(result["record"]) | {"final_offer.timestamp": "soon"}
    record["final_offer"]["terms"] = {"total_value": 1}
    added = set(check(record | {"record_hash": record_hash(record)}).unsigned)
    assert added - set(check(result["record"]).unsigned) == {
        '"final_offer.timestamp"',
        "final_offer.terms",
    }


@pytest.mark.parametrize(
    "change", [{"total": "1.00"}, {"unit_price": "x"}, {"quantity": 1}, {"item": "Hats"}]
)
def test_a_runs_figures_must_be_those_of_its_record(check, result, change):
    assert check(result).valid
    assert not check(result | change).valid


def test_a_runs_deals_must_be_those_of_its_record(check, result):
    unsigned = {path for path in check(result).unsigned if path.startswith("deals.")}
    assert unsigned == {
        f"deals.{field}"
        for field in ("deal_id", "supplier", "conditions", "records_match", "payment", "signed")
    }
    for field in ("total", "shipping", "lines", "terms", "payee", "record_hash", "record"):
        changed = result | {"deals": [result["deals"][0] | {field: []}]}
        assert "Its deals are not the record's" in check(changed).problem, field
    assert not check(result | {"deals": result["deals"] * 2}).valid
    assert check({field: result[field] for field in result.keys() - {"deals"}}).valid


def test_prices_finer_than_a_cent_are_checked_exactly(check, tmp_path):
    (path := tmp_path / "washers.yaml").write_text(WASHERS)
    nuts = {"item": "Nuts", "quantity": 7, "reservation_price": 1.3, "hard_cap": 1.3}
    bought = higgle.run(higgle.load_scenario(path, {"buyer.lines": [nuts]}), transport="local")
    result = json.loads(msgspec.json.encode(bought))
    assert check(result).valid
    rounded = result | {"unit_price": f"{bought.unit_price:.2f}"}
    assert check(rounded).problem.endswith(f"which is {bought.unit_price}.")


def test_a_document_cannot_give_a_did_key_another_key(check, result):
    record, forger = deepcopy(result["record"]), Identity.generate()
    record["agreed_terms"]["total_value"] = 1
    record, dids = rehash(record), {}
    for party in record["parties"].values():
        method = {"id": party["verification_method"], "publicKeyJwk": forger.key.as_dict(False)}
        dids[party["did"]] = {"verificationMethod": [method]}
    offer = record["final_offer"]
    offer["protocol_act_signature"] = forger.sign(offer["protocol_act_hash"])
    assert "final_offer is not valid" in check(rehash(record), dids).problem


def sample(public_data, folder, name):
    folder = public_data / "a2cn" / folder
    return [json.loads((folder / f"{one}.json").read_text()) for one in (name, "dids")]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("names", ["deal record", "deal messages", "offer-0.3 offer"])
def test_another_implementations_documents_verify(check, public_data, names):
    assert check(*sample(public_data, *names.split())).valid


def test_another_implementations_record_fails_when_changed(check, public_data):
    assert changes_that_pass_unlisted(check, *sample(public_data, "deal", "record")) == []


def test_a_changed_eddsa_offer_fails_with_its_hash_recomputed(check, public_data):
    offer, dids = sample(public_data, "offer-0.3", "offer")
    offer["terms"]["total_value"] += 1
    assert not check(offer | {"protocol_act_hash": digest_of(offer)}, dids).valid


@pytest.mark.parametrize(
    ("document", "valid"),
    [
        ({}, True),
        ({"assertionMethod": ["#key"]}, True),
        ({"assertionMethod": ["#other"]}, False),
    ],
)
def test_only_a_key_that_its_document_lets_sign_is_taken(check, result, document, valid):
    signer, did = Identity.generate(), "did:web:shop.example"
    record = result["record"]
    offer = record["final_offer"] | {"session_id": "s", "terms": {}, "sender_did": did}
    offer |= {"protocol_act_hash": digest_of(offer), "sender_verification_method": f"{did}#key"}
    offer["protocol_act_signature"] = signer.sign(digest_of(offer))
    method = {"id": "#key", "publicKeyMultibase": signer.did.removeprefix("did:key:")}
    assert check(offer, {did: document | {"verificationMethod": [method]}}).valid is valid
    with pytest.raises(InputError, match="--dids"):
        check(offer)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "not valid JSON"),
        ("[]", "not a transaction record"),
        ('{"currency": "USD", "currency": "EUR"}', "'currency' is repeated"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        ('{"outcome": "no_deal", "record": null}', "no deal was closed"),
    ],
)
def test_a_file_that_holds_no_record_is_bad_input(cli, tmp_path, text, problem):
    (tmp_path / "record.json").write_text(text)
    done = cli("verify", "record.json")
    assert done.exit_code == 2
    assert problem in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_reads_a_file_as_any_shell_saves_it(cli, tmp_path, result, encoding):
    (tmp_path / "run.json").write_text(json.dumps(result), encoding=encoding)
    done = cli("verify", "run.json")
    assert (done.exit_code, done.stdout[:6]) == (0, "Valid.")
    assert "record.subject" in done.stdout


def test_the_command_fails_on_a_record_that_is_not_valid(cli, tmp_path, result):
    (tmp_path / "record.json").write_text(json.dumps(result["record"] | {"subject": "Hats"}))
    done = cli("verify", "record.json", "--json")
    assert (done.exit_code, json.loads(done.stdout)["valid"]) == (1, False)
