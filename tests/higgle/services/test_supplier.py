import pytest

from higgle.services.supplier import SupplierService, own_store
from protocol.errors import InputError
from protocol.http.client import http_client
from protocol.signing import Identity
from protocol.terms import Enquiry, Line, Party
from protocol.transports.a2a.client import A2AConnector
from protocol.transports.mqtt.broker import private_broker
from protocol.transports.mqtt.client import open_connector
from protocol.urls import HostPolicy
from scenarios.supplier_file import load_supplier
from tests.model_server import model_server
from tests.serving import ITEM, supplier_file


@pytest.mark.anyio
async def test_a_session_opened_over_mqtt_is_the_same_one_over_http(hosts, program, tmp_path):
    program("mosquitto", "sudo apt install mosquitto")
    enter, buyer = hosts.enter_async_context, Identity.generate()
    broker, store = await enter(private_broker()), hosts.enter_context(own_store(tmp_path, "Mill"))
    service = SupplierService(load_supplier(supplier_file(tmp_path, "Mill")), store, 0, broker)
    url, _ = await hosts.service(service)
    mqtt = await enter(open_connector(broker, "higgle", "suppliers", buyer))
    http = A2AConnector(await enter(http_client()), buyer, HostPolicy(("127.0.0.1",)))
    did, enquiry = (
        service.identity.did,
        Enquiry("1", Party("Shop", buyer.did), (Line(ITEM, 1),), "USD", 1),
    )
    assert await mqtt.connect(did).open(enquiry) == await http.connect(did, url).open(enquiry)


@pytest.mark.parametrize(
    ("negotiator", "problem"),
    [("bulware", "Did you mean boulware"), ({"kind": "llm"}, "ANTHROPIC_API_KEY")],
)
def test_a_negotiator_that_cannot_work_stops_the_supplier_from_starting(
    tmp_path, negotiator, problem
):
    file = load_supplier(supplier_file(tmp_path, "Mill", negotiator=negotiator))
    with own_store(tmp_path, "Mill") as store, pytest.raises(InputError, match=problem):
        SupplierService(file, store, 0)


@pytest.mark.anyio
async def test_strangers_cannot_run_up_a_served_models_bill(hosts, monkeypatch):
    """At this price, one call could cost more than the default ceiling."""
    negotiator = {"kind": "llm", "price": {"input": 10_000, "output": 10_000}}
    with model_server(monkeypatch.setenv) as server:
        url, _ = await hosts.supplier("Mill", negotiator=negotiator)
        result = await hosts.buy({"urls": [url]})
    assert (result.cause, server.seen) == ("supplier_left", [])


def test_each_name_has_a_folder_and_a_key_of_its_own_and_keeps_them(tmp_path):
    def place(name):
        with own_store(tmp_path, name) as store:
            return store.folder, store.identity("supplier", "Any").did

    places = [place(name) for name in ("Mill", "../Mill", "織物", "染物")]
    assert place(" MILL") == places[0]
    assert len({did for _, did in places}) == 4
    assert {folder.parent for folder, _ in places} == {tmp_path / "suppliers"}
