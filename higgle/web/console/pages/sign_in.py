"""Signing in and out."""

import logging
import re
import secrets

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from higgle.services.json_logging import log_event
from higgle.web.console.context import context_of
from higgle.web.console.visit import SESSION_COOKIE, read_form, redirect, render, session_of
from protocol.http.limits import address_of

# Before there is a session, the form's CSRF token is kept in a cookie of its own.
_CSRF_COOKIE = "sign-in"
# No `//` or `\` can begin it, which a browser would take for another site. A deal's id has a dot.
_OWN_ADDRESS = re.compile(r"(/|(/[\w-][\w.-]*)+)(\?[ -~]*)?", re.ASCII)


async def show(request: Request) -> Response:
    if session_of(request) is not None:
        return redirect(_destination(request))
    return _form(request)


async def sign_in(request: Request) -> Response:
    context = context_of(request)
    form = await read_form(request, context.cookie(request, _CSRF_COOKIE))
    name, address = form.get("name", ""), address_of(request)
    if seconds := context.sign_in_limit.admit(name, address):
        log_event("sign-in throttled", logging.WARNING, address=address)
        problem = f"Too many failed tries. Try again in {-(-seconds // 60)} min."
        response = _form(request, 429, name, problem)
        response.headers["Retry-After"] = str(seconds)
        return response
    operator = await context.authenticate(name, form.get("password", ""))
    if operator is None:
        # Not the name: people type their password there by mistake.
        log_event("sign-in failed", logging.WARNING, address=address)
        return _form(request, 401, name, "That name and password do not match.")
    entry = (operator.name, operator.name, f"Signed in to the console from {address}.")
    await context.with_store(lambda store: store.audit.append("operator", *entry))
    context.sign_in_limit.forgive(name, address)
    context.sessions.end(context.cookie(request, SESSION_COOKIE))
    response = redirect(_destination(request))
    context.set_cookie(response, SESSION_COOKIE, context.sessions.start(operator).token)
    return response


async def sign_out(request: Request) -> Response:
    context, response = context_of(request), redirect("/sign-in")
    if (session := session_of(request)) is not None:
        await read_form(request, session.csrf)
        context.sessions.end(session.token)
        context.set_cookie(response, SESSION_COOKIE, "")
    return response


def _form(request: Request, status: int = 200, name: str = "", problem: str = "") -> Response:
    context = context_of(request)
    csrf = context.cookie(request, _CSRF_COOKIE) or secrets.token_urlsafe(32)
    nobody = not context.operators.all()
    response = render(
        request, "sign_in.html", status, csrf=csrf, name=name, problem=problem, nobody=nobody
    )
    context.set_cookie(response, _CSRF_COOKIE, csrf)
    return response


def _destination(request: Request) -> str:
    wanted = request.query_params.get("next", "")
    return wanted if _OWN_ADDRESS.fullmatch(wanted) else "/"


ROUTES = [
    Route("/sign-in", show),
    Route("/sign-in", sign_in, methods=["POST"]),
    Route("/sign-out", sign_out, methods=["POST"]),
]
