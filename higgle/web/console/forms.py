"""Read a form, once it is known to come from one of the console's own pages."""

from secrets import compare_digest
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request

from higgle.web.console.context import context_of

_MAX_FIELDS = 100


async def read_form(request: Request, csrf: str) -> dict[str, str]:
    """`csrf` is the token that this browser was given."""
    if _is_from_elsewhere(request):
        raise HTTPException(403, "This form came from another site, so nothing was done.")
    async with request.form(max_files=0, max_fields=_MAX_FIELDS) as sent:
        form = {name: value for name, value in sent.items() if isinstance(value, str)}
    if not csrf or not compare_digest(form.get("csrf", "").encode(), csrf.encode()):
        raise HTTPException(
            403, "This form is out of date, so nothing was done. Reload its page, and try again."
        )
    return form


def _is_from_elsewhere(request: Request) -> bool:
    """Another port of this host counts as elsewhere: it can set our cookies."""
    if (site := request.headers.get("sec-fetch-site")) is not None:
        return site != "same-origin"
    context = context_of(request)
    own = (context.url, f"{urlsplit(context.url).scheme}://{request.headers['host']}")
    return request.headers.get("origin", context.url) not in own
