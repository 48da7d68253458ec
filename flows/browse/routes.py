"""The site's URLs. Each asks the API, and hands the answer to a template."""

from typing import Annotated
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from rlprep.api import browsing
from rlprep.flows.browse.pages import render
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.report.environment import stylesheet

router = APIRouter()
_RELEASE = "/{owner}/{name}/{pin}"
_ROW = _RELEASE + "/rows/{split}/{position}"
_MOST_BYTES = 4_000_000


def _open(request: Request, owner: str, name: str, pin: str) -> browsing.Release:
    return browsing.release(request.app.state.store, f"{owner}/{name}", pin)


async def _posted_response(request: Request) -> str:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MOST_BYTES:
            raise UsageError(f"The response is over {_MOST_BYTES:,} bytes. Try a shorter one.")
    return parse_qs(body.decode(errors="replace")).get("response", [""])[0]


Opened = Annotated[browsing.Release, Depends(_open)]


class Mark(BaseModel):
    row_id: str
    action: str
    answer: str | None = None
    note: str = ""


@router.get("/~/report.css")
def report_style() -> Response:
    return Response(stylesheet(), media_type="text/css")


@router.post("/~/edits.csv")
def edits(marks: list[Mark]) -> Response:
    table = browsing.edits_csv(map(dict, marks))
    return Response(table.encode(errors="replace"), media_type="text/csv")


@router.get("/")
def store(request: Request) -> Response:
    return render(request, "store", datasets=browsing.datasets(request.app.state.store))


@router.get("/{owner}/{name}")
def dataset(
    request: Request,
    owner: str,
    name: str,
    before: str = "",
    after: str = "",
    split: str = "",
    kind: str = "",
    page: int = 1,
) -> Response:
    location, full_name = request.app.state.store, f"{owner}/{name}"
    listed = browsing.versions(location, full_name)
    if not before:
        return render(request, "dataset", listed=listed, moves=browsing.moves(location, full_name))
    old, new = (_open(request, owner, name, pin) for pin in (before, after or "latest"))
    changed = browsing.changed_page(old, new, split or None, kind or None, page)
    diff = browsing.difference(old, new)
    return render(request, "changes", listed=listed, old=old, new=new, diff=diff, page=changed)


@router.get(_RELEASE)
def overview(request: Request, release: Opened) -> Response:
    context = {
        "release": release,
        "summary": browsing.summary(release),
        "launch": browsing.verl_lines(release),
        "reasons": browsing.reasons(release),
        "audit": browsing.audit(release),
    }
    return render(request, "release", **{**browsing.report(release), **context})


@router.get(_RELEASE + "/rows")
@router.get(_RELEASE + "/rejected")
def rows(
    request: Request,
    release: Opened,
    split: str = "",
    q: str = "",
    source: str = "",
    reason: str = "",
    where: str = "",
    page: int = 1,
) -> Response:
    is_rejected = bool(reason) or request.url.path.endswith("/rejected")
    query = browsing.Query(*(part or None for part in (split, q, source, reason, where)))
    found, fault = None, None
    try:
        found = (browsing.rejected_page if is_rejected else browsing.page)(release, query, page)
    except UsageError as error:
        fault = error  # It is shown under the form, where the query can be corrected.
    choices = {"sources": browsing.sources(release), "reasons": browsing.reasons(release)}
    shown = {"page": found, "fault": fault and str(fault), "is_rejected": is_rejected}
    response = render(request, "rows", release=release, **shown, **choices)
    if fault:
        response.status_code = 404 if isinstance(fault, browsing.NotFoundError) else 400
    return response


@router.get(_ROW)
def row(request: Request, release: Opened, split: str, position: int) -> Response:
    return tried_row(request, release, split, position, None)


@router.post(_ROW)
def tried_row(
    request: Request,
    release: Opened,
    split: str,
    position: int,
    response: Annotated[str | None, Depends(_posted_response)],
) -> Response:
    found = browsing.row(release, split, position)
    trial = None if response is None else browsing.try_response(found, response)
    tried = {"response": response, "trial": trial, "why_not": browsing.why_not_tried(found)}
    return render(request, "row", release=release, row=found, **tried)


@router.get(_ROW + "/images/{number}")
def image(release: Opened, split: str, position: int, number: int) -> Response:
    found = browsing.image(release, split, position, number)
    return Response(found.data, media_type=found.media_type)


@router.get(_RELEASE + "/rejected/{split}/{position}")
def rejected_row(request: Request, release: Opened, split: str, position: int) -> Response:
    found = browsing.rejected_row(release, split, position)
    return render(request, "rejected", release=release, row=found)


@router.get(_RELEASE + "/review")
def review(request: Request, release: Opened) -> Response:
    return render(request, "review", release=release)
