"""A buyer in plain A2CN 0.3. It haggles, derives its own record, and compares the seller's.

python examples/peers/a2cn_buyer.py URL "Selvedge denim jeans" 100 --first 70 --most 98 > deal.json
"""

import argparse
import asyncio
import base64
import hashlib
import json
import sys
import time
import uuid

import base58
import httpx
import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils

HEADER = ["round_number", "sequence_number", "message_type", "sender_did", "timestamp"]
OFFER = (["expires_at", "terms"], "protocol_act_signature")
SIGNED = {
    "offer": OFFER,
    "counteroffer": OFFER,
    "acceptance": (["accepted_offer_id", "accepted_protocol_act_hash"], "acceptance_signature"),
    "rejection": (["rejected_offer_id", "reason_code"], "rejection_signature"),
    "withdrawal": (["reason_code"], "withdrawal_signature"),
}
RECORDS = uuid.UUID("f4a2c1e0-8b3d-4f7a-9c2e-1d5b6a8f3e7c")


def b64(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def digest(value):
    return b64(hashlib.sha256(rfc8785.dumps(value)).digest())


def pick(source, names):
    return {name: source[name] for name in names}


def act_hash(act):
    names = ["session_id", *HEADER, *SIGNED[act["message_type"]][0]]
    return digest(pick(act, names) | {"protocol_version": "0.3"})


def is_signed(act, did_key):
    """Whether a P-256 did:key signed the act."""
    point = base58.b58decode(did_key.removeprefix("did:key:z"))[2:]
    key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
    head, payload, mark = act[SIGNED[act["message_type"]][1]].split(".")
    raw = base64.urlsafe_b64decode(mark + "==")
    der = utils.encode_dss_signature(int.from_bytes(raw[:32]), int.from_bytes(raw[32:]))
    try:
        key.verify(der, f"{head}.{payload}".encode(), ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        return False
    return payload == b64(act_hash(act).encode())


class Buyer:
    """One session, under a new Ed25519 did:key."""

    def __init__(self, http, url, clock=time.time):
        self.http, self.url, self.clock = http, url, clock
        self.key = ed25519.Ed25519PrivateKey.generate()
        name = base58.b58encode(b"\xed\x01" + self.key.public_key().public_bytes_raw()).decode()
        self.me = {
            "organization_name": "Corner Shop",
            "did": f"did:key:z{name}",
            "verification_method": f"did:key:z{name}#z{name}",
            "agent_id": "shop-buyer",
        }
        self.ack, self.log = None, []

    def sign(self, payload):
        head = {"alg": "EdDSA", "kid": self.me["verification_method"]}
        text = f"{b64(json.dumps(head).encode())}.{b64(payload.encode())}"
        return f"{text}.{b64(self.key.sign(text.encode()))}"

    def stamp(self, ahead=0):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.clock() + ahead))

    def token(self):
        now = int(self.clock())
        claims = {"iss": self.me["did"], "aud": self.seller, "iat": now, "jti": str(uuid.uuid4())}
        if self.ack is None:
            return claims | {"exp": now + 300, "purpose": "a2cn_session_init"}
        return claims | {"exp": now + 60, "session_id": self.ack["session_id"]}

    async def call(self, path="", body=None):
        headers = {"Authorization": f"Bearer {self.sign(json.dumps(self.token()))}"}
        if body:
            headers["Content-Type"] = "application/a2cn+json"
            headers["Idempotency-Key"] = body["message_id"]
        url = f"{self.url}/sessions" + (f"/{self.ack['session_id']}{path}" if self.ack else "")
        reply = await self.http.request("POST" if body else "GET", url, json=body, headers=headers)
        return reply.raise_for_status().json()

    async def open(self, subject, mandate=None, **parameters):
        card = (await self.http.get(f"{self.url}/.well-known/a2cn-agent")).json()
        self.seller = card["organization"]["did"]
        usual = {"deal_type": "goods_procurement", "currency": "USD", "max_rounds": 10}
        usual |= {"session_timeout_seconds": 3600, "round_timeout_seconds": 900}
        self.init = {
            "message_type": "session_init",
            "message_id": str(uuid.uuid4()),
            "protocol_version": "0.3",
            "session_params": usual | {"subject": subject} | parameters,
            "initiator": self.me,
            "initiator_mandate": {
                "mandate_type": "declared",
                "agent_id": self.me["agent_id"],
                "principal_organization": self.me["organization_name"],
                "principal_did": self.me["did"],
                "authorized_deal_types": ["goods_procurement"],
                "max_commitment_value": 10**9,
                "max_commitment_currency": (usual | parameters)["currency"],
                "valid_from": self.stamp(),
                "valid_until": self.stamp(86400),
                **(mandate or {}),
            },
        }
        self.ack = await self.call(body=self.init)

    @property
    def offers(self):
        return [act for act in self.log if "terms" in act]

    def compose(self, kind, **fields):
        act = {
            "message_type": kind,
            "message_id": str(uuid.uuid4()),
            "session_id": self.ack["session_id"],
            "round_number": max(len(self.offers) + ("terms" in fields), 1),
            "sequence_number": len(self.log) + 1,
            "sender_did": self.me["did"],
            "sender_agent_id": self.me["agent_id"],
            "sender_verification_method": self.me["verification_method"],
            "timestamp": self.stamp(),
            **({"in_reply_to": self.offers[-1]["message_id"]} if self.offers else {}),
            **fields,
        }
        stated = {"protocol_act_hash": act_hash(act)} if "terms" in fields else {}
        return act | stated | {SIGNED[kind][1]: self.sign(act_hash(act))}

    async def send(self, act):
        state = await self.call("/messages", act)
        self.log.append(act)
        return state

    async def offer(self, terms):
        expiry = self.stamp(self.ack["session_params_accepted"]["round_timeout_seconds"])
        kind = "counteroffer" if self.log else "offer"
        return await self.send(self.compose(kind, expires_at=expiry, terms=terms))

    async def accept(self):
        id, hash = self.offers[-1]["message_id"], self.offers[-1]["protocol_act_hash"]
        named = {"accepted_offer_id": id, "accepted_protocol_act_hash": hash}
        return await self.send(self.compose("acceptance", **named))

    async def reply(self):
        """The seller's answer to our offer, or None if the session ran out of time first."""
        while True:
            is_over = (await self.call())["current_turn"] == "none"
            for act in (await self.call(f"/messages?after_sequence={len(self.log)}"))["messages"]:
                if not is_signed(act, self.seller):
                    raise ValueError("The seller did not sign its reply.")
                self.log.append(act)
                return act
            if is_over:
                return None
            await asyncio.sleep(0.1)

    def record(self):
        asked, agreed = self.init["session_params"], self.ack["session_params_accepted"]
        id, offer, acceptance = self.ack["session_id"], self.offers[-1], self.log[-1]
        who, act = ["organization_name", "did", "agent_id", "verification_method"], ["message_id"]
        parties = {"initiator": self.me, "responder": self.ack["responder"]}
        offered = [*act, *HEADER, "expires_at", "protocol_act_hash", "protocol_act_signature"]
        accepted = [*act, *HEADER, *SIGNED["acceptance"][0], "acceptance_signature"]
        record = {
            "record_type": "a2cn_transaction_record",
            "record_version": "0.4",
            "record_id": str(uuid.uuid5(RECORDS, id)),
            "session_id": id,
            "generated_at": acceptance["timestamp"],
            "parties": {k: pick(v, who) | {"mandate_type": "declared"} for k, v in parties.items()},
            **pick(agreed, agreed.keys() & {"deal_type", "currency", "basis"}),
            "subject": asked["subject"],
            "subject_reference": asked.get("subject_reference"),
            "agreed_terms": offer["terms"],
            "negotiation_summary": {
                "total_rounds": len(self.offers),
                "total_messages": len(self.log),
                "session_created_at": self.ack["session_created_at"],
                "first_offer_at": self.log[0]["timestamp"],
                "accepted_at": acceptance["timestamp"],
                "initiating_party_did": self.me["did"],
                "accepting_party_did": acceptance["sender_did"],
            },
            "final_offer": pick(offer, offered) | {"protocol_version": "0.3"},
            "final_acceptance": pick(acceptance, accepted) | {"protocol_version": "0.3"},
            "offer_chain_hash": digest([one["protocol_act_hash"] for one in self.offers]),
            "record_hash": "",
        }
        return record | {"record_hash": digest(record)}


def terms(item, quantity, cents):
    line = {"description": item, "quantity": quantity, "unit": "each"}
    line |= {"unit_price_minor": cents, "total_minor": cents * quantity}
    total = {"total_value": cents * quantity, "currency": "USD"}
    return total | {"line_items": [line], "delivery_days": 30}


async def haggle(url, item, quantity, first, most):
    async with httpx.AsyncClient() as http:
        buyer = Buyer(http, url.rstrip("/"))
        await buyer.open(item)
        bids = [round(100 * (first + (most - first) * step / 4)) for step in range(5)]
        for bid, next_bid in zip(bids, [*bids[1:], bids[-1]], strict=True):
            await buyer.offer(terms(item, quantity, bid))
            reply = await buyer.reply() or {"message_type": "timeout"}
            ask = reply.get("terms", {}).get("total_value")
            said = reply["message_type"] + (f" of {ask / 100:,.2f}" if ask else "")
            print(f"offer of {bid * quantity / 100:,.2f}: {said}", file=sys.stderr)
            if ask is None or ask <= next_bid * quantity:
                break
        if ask and ask <= bids[-1] * quantity:
            await buyer.accept()
        elif ask:
            await buyer.send(buyer.compose("withdrawal", reason_code="STRATEGY_DECISION"))
        if buyer.log[-1]["message_type"] != "acceptance":
            sys.exit("No deal.")
        if (record := buyer.record()) != await buyer.call("/record"):
            sys.exit("The seller's record differs from ours.")
        print(f"Both records have the hash {record['record_hash']}", file=sys.stderr)
        print(json.dumps(record, indent=2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("item")
    parser.add_argument("quantity", type=int)
    parser.add_argument("--first", type=float, required=True, help="the first bid for a unit")
    parser.add_argument("--most", type=float, required=True, help="the most to pay for a unit")
    asyncio.run(haggle(**vars(parser.parse_args())))
