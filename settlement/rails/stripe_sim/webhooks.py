"""Deliver the simulator's events, signed as Stripe signs them."""

import hmac

import httpx

from protocol.http.client import http_client
from settlement.rails.stripe_sim.app import Simulator


def sign(payload: str, secret: str, now: float) -> str:
    """The value of the Stripe-Signature header."""
    digest = hmac.digest(secret.encode(), f"{int(now)}.{payload}".encode(), "sha256")
    return f"t={int(now)},v1={digest.hex()}"


async def deliver_events(
    simulator: Simulator, url: str, secret: str, *, twice: bool = False, backwards: bool = False
) -> int:
    """Post every unsent event, and return how many were acknowledged. The rest stay unsent."""
    state = simulator.state
    with state.transaction():
        events = state.unsent_events()
    if backwards:
        events.reverse()
    acknowledged = set()
    async with http_client() as http:
        for number, payload in events * (2 if twice else 1):
            signature = sign(payload, secret, simulator.clock())
            headers = {"Content-Type": "application/json", "Stripe-Signature": signature}
            try:
                reply = await http.post(url, content=payload, headers=headers)
            except httpx.TransportError:
                break
            if reply.is_success:
                acknowledged.add(number)
    with state.transaction():
        for number in acknowledged:
            state.mark_sent(number)
    return len(acknowledged)
