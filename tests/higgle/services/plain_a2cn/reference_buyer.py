"""Buys with the client of A2CN's reference implementation, and prints both sides' records.

Its arguments are the supplier's URL, the item, a PEM file of its key, and a unit price in cents.
"""

import asyncio
import json
import sys
from pathlib import Path

import httpx
from a2cn.client import A2CNClient
from a2cn.crypto import create_jwt, verify_jws
from a2cn.did import get_public_key, get_verification_method
from a2cn.messages import signed_act_hash
from cryptography.hazmat.primitives.serialization import load_pem_private_key

DID = "did:web:shop.invalid"
ME = {"organization_name": "Shop", "did": DID, "verification_method": f"{DID}#one", "agent_id": "a"}
MANDATE = {"mandate_type": "declared", "authorized_deal_types": ["goods_procurement"]}
PARAMETERS = {"deal_type": "goods_procurement", "currency": "USD", "basis": "net", "max_rounds": 6}
PARAMETERS |= {"session_timeout_seconds": 600, "round_timeout_seconds": 60, "impasse_threshold": 3}


async def buy(url, item, key, cents):
    http = httpx.AsyncClient(trust_env=False)
    client = A2CNClient(ME, key, MANDATE, http)
    card = await client.fetch_discovery(url)
    seller, endpoint = card["agent_did"], card["endpoint"]
    document = (await http.get(f"{url}/.well-known/did.json")).json()

    def authorise(request):
        token = create_jwt(DID, seller, key, kid=ME["verification_method"], exp_seconds=300)
        request.headers["Authorization"] = f"Bearer {token}"
        return request

    http.auth = authorise
    ack = await client.initiate_session(endpoint, seller, PARAMETERS | {"subject": f"10 x {item}"})
    id, method = ack["session_id"], ack["responder"]["verification_method"]
    sellers_key = get_public_key(get_verification_method(document, method))
    for seen in (1, 3):
        terms = {"total_value": 10 * cents + seen, "currency": "USD", "basis": "net"}
        await client.send_offer(endpoint, seller, id, terms | {"delivery_days": 30})
        page = f"{endpoint}/sessions/{id}/messages?after_sequence={seen}"
        while not (replies := (await http.get(page)).json()["messages"]):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        reply = replies[0]
        signature = reply.get("acceptance_signature") or reply["protocol_act_signature"]
        signed = signed_act_hash(reply, version_when_absent=ack["protocol_version"])
        assert verify_jws(signature, sellers_key) == signed
        client.process_incoming(id, reply)
        if reply["message_type"] == "acceptance":
            break
    else:
        await client.send_acceptance(endpoint, seller, id, reply)
    return client.build_client_side_record(id), await client.get_transaction_record(endpoint, id)


if __name__ == "__main__":
    url, item, pem, cents = sys.argv[1:]
    key = load_pem_private_key(Path(pem).read_bytes(), None)
    print(json.dumps(asyncio.run(buy(url, item, key, int(cents)))))
