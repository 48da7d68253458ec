"""Fills the site's templates, which share the report's filters, macros and style."""

import json
import shlex
from datetime import UTC, datetime
from functools import cache, partial
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from rlprep.api.browsing import Change, Release, Row
from rlprep.pipelines.errors import counted
from rlprep.pipelines.report.environment import environment

_COMPARED = ("data_source", "ability", "agent_name", "scorer", "answer", "meta", "tools_kwargs")
_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60}


def render(request: Request, page: str, /, **context: object) -> HTMLResponse:
    asked = {key: value for key, value in request.query_params.items() if value}

    def link(**changes: object) -> str:
        """This page's query with some parts changed. None removes a part."""
        return "?" + urlencode({k: v for k, v in (asked | changes).items() if v is not None})

    template = _templates().get_template(f"site/{page}.html")
    return HTMLResponse(template.render({"asked": asked, "link": link} | context))


@cache
def _templates() -> Environment:
    made = environment(PackageLoader(__package__))
    made.filters |= {"url": _url, "ago": _ago, "quoted": shlex.quote, "texts": _texts}
    made.filters["json"] = partial(json.dumps, ensure_ascii=False)
    return made


def _url(release: Release) -> str:
    """Links name the version, so that a shared one shows the same rows after a tag has moved."""
    return f"/{release.history.name}/{release.manifest.version}"


def _ago(time: datetime) -> str:
    seconds = (datetime.now(UTC) - time).total_seconds()
    for unit, length in _UNITS.items():
        if (count := int(seconds // length)) > 0:
            return f"{counted(count, unit)} ago"
    return "just now"


def _texts(change: Change) -> list[dict[str, str]]:
    """The texts to set side by side: those that differ, then the question and its answer."""
    old, new = (_labelled(row) for row in (change.before, change.after) if row)
    differs = [label for label in old | new if old.get(label) != new.get(label)]
    shown = [*differs, *(label for label in old if label.startswith(("user", "ground truth")))]
    return [{label: texts.get(label, "") for label in shown} for texts in (old, new)]


def _labelled(row: Row) -> dict[str, str]:
    values, texts = row.values, dict[str, str]()
    for number, message in enumerate(values["prompt"], 1):
        role = message["role"]
        texts[f"{role}, message {number}" if role in texts else role] = message["content"]
    texts["ground truth"] = values["reward_model"]["ground_truth"]
    others = values | values["extra_info"]
    return texts | {key: str(others[key]) for key in _COMPARED if others.get(key)}
