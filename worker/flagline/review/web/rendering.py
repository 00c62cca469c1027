"""Fills templates. Everything is escaped, and no template marks a value as safe."""

from typing import Any, get_args

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from flagline.review.store.statistics import DAYS
from flagline.review.store.tables import WAITING, State
from flagline.review.web import wording
from flagline.review.web.access import COOKIE, csrf_token

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("flagline.review.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(
    wording=wording, STATES=get_args(State.__value__), WAITING=WAITING, DAYS=DAYS
)
_TEMPLATES.filters["number"] = "{:,}".format


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    common = {
        "me": getattr(request.state, "account", None),
        "csrf": csrf_token(request.cookies.get(COOKIE, "")),
        "now": request.app.state.console.database.now(),
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(common | values), status)
