"""What the engine adds to a signature: python benchmarks/wire_signing.py

One message is composed, signed, applied by its sender, typed from its JSON form, verified and
applied by its receiver. That is set against signing and checking a hash and nothing else.
"""

import statistics
import time
from collections.abc import Callable

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from joserfc import jws

from protocol import a2cn
from protocol.notary import SigningNotary
from protocol.rulebook import BUYER, COUNTER, OFFER, SUPPLIER
from protocol.session import Session
from protocol.signing import Identity, hash_json, public_key
from protocol.terms import Line, Opening, Party, Terms

MESSAGES = 40
REPEATS = 100

IDENTITIES = {BUYER: Identity.generate(), SUPPLIER: Identity.generate()}
DIGEST = hash_json("a message")


def engine() -> None:
    buyer, supplier = (Party(side, one.did) for side, one in IDENTITIES.items())
    now, terms = int(time.time()), Terms((Line("Jeans", 100, 10400),))
    opening = Opening("session", now, buyer, supplier, supplier.did, "USD", 24, terms)
    ends = [(Session(opening, side), SigningNotary(one)) for side, one in IDENTITIES.items()]
    for number in range(MESSAGES):
        (mine, signer), (theirs, checker) = ends[number % 2], ends[1 - number % 2]
        act = mine.compose(COUNTER if number else OFFER, terms.at_price(7000 + number), now)
        act = signer.sign(mine, act)
        mine.apply(act)
        heard = a2cn.read_act(act.proof.message, mine.side)
        checker.verify(theirs, heard)
        theirs.apply(heard)


def bare_jws() -> None:
    identity = IDENTITIES[BUYER]
    header, key = {"alg": "ES256", "kid": identity.key_id}, public_key(identity.did)
    for _ in range(MESSAGES):
        jws.deserialize_compact(jws.serialize_compact(header, DIGEST, identity.key), key)


def bare_ecdsa() -> None:
    identity, scheme, data = IDENTITIES[BUYER], ec.ECDSA(hashes.SHA256()), DIGEST.encode()
    private, public = identity.key.private_key, public_key(identity.did).public_key
    for _ in range(MESSAGES):
        public.verify(private.sign(data, scheme), data, scheme)


def microseconds(work: Callable[[], None]) -> float:
    began = time.process_time()
    work()
    return (time.process_time() - began) / MESSAGES * 1e6


def main() -> None:
    works = (engine, bare_jws, bare_ecdsa)
    samples = [[microseconds(work) for work in works] for _ in range(REPEATS)]
    for column, work in enumerate(works):
        cost = statistics.median(row[column] for row in samples)
        ratio = statistics.median(row[0] / row[column] for row in samples)
        print(f"{work.__name__:<11}{cost:6.0f} us of CPU a message; the engine takes {ratio:.2f}x")


if __name__ == "__main__":
    main()
