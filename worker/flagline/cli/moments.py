"""Times on the command line: how long ago, or a date."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
_DURATION = re.compile(r"(\d{1,8}(?:\.\d+)?)([smhd])")


def parse_duration(text: str) -> timedelta:
    match = _DURATION.fullmatch(text)
    if not match or not float(match[1]):
        raise typer.BadParameter("write a length of time, such as 90m, 6h or 7d")
    return timedelta(**{_UNITS[match[2]]: float(match[1])})


def parse_moment(text: str) -> datetime:
    try:
        if _DURATION.fullmatch(text):
            return datetime.now(UTC) - parse_duration(text)
        moment = datetime.fromisoformat(text)
    except ValueError, OverflowError:
        raise typer.BadParameter(
            "write how long ago, such as 90m, 48h or 7d, or a time, such as 2027-01-02T10:00Z"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _option(summary: str) -> object:
    return typer.Option(parser=parse_moment, metavar="WHEN", help=summary)


Since = Annotated[datetime | None, _option("From then on: 48h, 7d or a time (UTC by default).")]
Until = Annotated[datetime | None, _option("Up to then.")]
