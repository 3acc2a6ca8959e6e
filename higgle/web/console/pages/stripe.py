"""Stripe's webhooks. They carry a signature in place of a session, and can approve nothing."""

import asyncio
import logging
import os

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from higgle.operations import stripe_events
from higgle.operations.resume import resume_all
from higgle.services.json_logging import log_event
from higgle.web.console.context import ConsoleSite, context_of
from protocol.errors import HiggleError, InputError


async def receive(request: Request) -> Response:
    secret = os.environ.get("STRIPE_WEBHOOK_SECRET", "").strip()
    if not secret:
        return PlainTextResponse("STRIPE_WEBHOOK_SECRET is not set.", 404)
    context = context_of(request)
    payload, signature = await request.body(), request.headers.get("stripe-signature")
    try:
        deal_id = await context.with_store(
            lambda store: asyncio.run(stripe_events.receive(store, payload, signature, secret))
        )
    except HiggleError as error:
        log_event("stripe event refused", logging.WARNING, problem=str(error))
        return Response(status_code=400 if isinstance(error, InputError) else 503)
    return Response(background=BackgroundTask(_resume, context, deal_id) if deal_id else None)


async def _resume(context: ConsoleSite, deal_id: str) -> None:
    """The purchase, and each of its orders: one on credit outlasts its purchase."""
    try:
        results, _ = await context.with_store(
            lambda store: asyncio.run(resume_all(store, [deal_id]))
        )
        problems = [one.detail for one in results if one.outcome == "failed"]
    except HiggleError as error:
        problems = [str(error)]
    for problem in problems:
        log_event("resume failed", logging.ERROR, deal_id=deal_id, problem=problem)


ROUTES = [Route("/webhooks/stripe", receive, methods=["POST"])]
