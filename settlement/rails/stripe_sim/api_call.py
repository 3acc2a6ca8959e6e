"""Turn an HTTP request into an authenticated API call."""

import base64
import json
import re

from msgspec import Struct
from starlette.requests import Request

from protocol.http.limits import read_body
from settlement.rails.stripe_sim.api_replies import TurnedDown
from settlement.rails.stripe_sim.params import Parameters

MAX_BODY_BYTES = 512 * 1024

# A call that names no version gets its account's default, which is never a preview.
_DEFAULT_VERSION = "2025-09-30.clover"


class ApiCall(Struct, frozen=True):
    path: str
    intent_id: str
    account: str
    version: str
    idempotency_key: str | None
    form: Parameters

    @property
    def fingerprint(self) -> str:
        """What must stay the same when an idempotency key is used again."""
        return json.dumps([self.path, self.form.values, self.form.metadata], sort_keys=True)


async def read_call(request: Request) -> ApiCall:
    headers = request.headers
    if not re.fullmatch(r"[sr]k_test_\w+", _api_key(headers.get("Authorization", ""))):
        raise TurnedDown("Invalid API key. Send 'Authorization: Bearer sk_test_...'.", 401)
    account = headers.get("Stripe-Account", "")
    if account and not re.fullmatch(r"acct_\w+", account):
        raise TurnedDown(f"This key has no access to {account!r}.", 403, code="account_invalid")
    version = headers.get("Stripe-Version", _DEFAULT_VERSION)
    if not re.fullmatch(r"\d{4}-\d\d-\d\d(\.[a-z]+)?", version):
        raise TurnedDown(f"Invalid Stripe API version: {version}")
    posted = request.method == "POST"
    key = headers.get("Idempotency-Key") if posted else None
    if key and len(key) > 255:
        raise TurnedDown("An idempotency key has at most 255 characters.")
    form = Parameters(await _read_form(request) if posted else request.url.query)
    intent_id = request.path_params.get("intent", "")
    return ApiCall(request.url.path, intent_id, account, version, key, form)


def _api_key(authorization: str) -> str:
    """The SDKs send a bearer token; Stripe's curl examples send the key as a user name."""
    scheme, _, credentials = authorization.partition(" ")
    if scheme == "Basic":
        try:
            return base64.b64decode(credentials).decode().partition(":")[0]
        except ValueError:
            return ""
    return credentials if scheme == "Bearer" else ""


async def _read_form(request: Request) -> str:
    if not request.headers.get("Content-Type", "").startswith("application/x-www-form-urlencoded"):
        raise TurnedDown("Send the body as application/x-www-form-urlencoded.")
    return (await read_body(request, MAX_BODY_BYTES)).decode(errors="replace")
