"""A purchase's papers, as downloads. The console's own policy would strip a page of its styles."""

from pathlib import PurePath
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.operations.papers.files import papers_of
from higgle.web.console.pages.deal import purchase_at
from higgle.web.console.visit import Visit, page

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_MEDIA_TYPES = {".html": "text/html", ".xlsx": XLSX}


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}


def purchase_order(visit: Visit) -> Response:
    return _download(visit, visit.id)


def comparison(visit: Visit) -> Response:
    return _download(visit, None)


def _download(visit: Visit, deal_id: str | None) -> Response:
    for paper in papers_of(visit.store, purchase_at(visit)):
        if paper.deal_id == deal_id:
            headers = attachment(paper.name)
            return Response(paper.render(), 200, headers, _MEDIA_TYPES[PurePath(paper.name).suffix])
    raise HTTPException(404, "A deal has no purchase order until both sides' records of it match.")


ROUTES = [
    page("/deals/{id}/purchase-order", purchase_order),
    page("/deals/{id}/comparison", comparison),
]
