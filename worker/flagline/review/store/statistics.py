"""How long cases wait, how many come, and how often moderators agree with the model."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from flagline.review.store.database import Database
from flagline.review.store.tables import WAITING, cases, decisions, groups

DAYS = 14
_AGES = {
    "< 15 min": timedelta(minutes=15),
    "< 1 h": timedelta(hours=1),
    "< 6 h": timedelta(hours=6),
    "< 1 day": timedelta(days=1),
    "< 1 week": timedelta(weeks=1),
}
_SCORES = {"< 0.5": 0.5, "0.5–0.7": 0.7, "0.7–0.8": 0.8, "0.8–0.9": 0.9, "0.9–0.95": 0.95}
_OLDEST, _HIGHEST = "older", "≥ 0.95"
_TOTAL = sa.func.count().label("total")
type _Rows = Sequence[sa.Row[*tuple[Any, ...]]]


class Day(BaseModel):
    day: date
    received: int
    decided: int


class Share(BaseModel):
    """Counts decisions, not comments: a raid is one judgement."""

    decided: int = 0
    confirmed: int = 0


class Statistics(BaseModel):
    waiting_by_age: dict[str, int] = Field(description="Open and escalated groups")
    oldest_waiting: datetime | None
    volume: list[Day] = Field(description=f"Cases on each of the last {DAYS} days, in UTC")
    by_model: dict[str, Share] = Field(description="Threat flags only")
    by_score: dict[str, Share] = Field(description="Threat flags only")
    samples: Share = Field(description="A confirmed sample is a threat that the model missed")


def read_statistics(database: Database) -> Statistics:
    """Reads each table once: at a million cases, a pass takes seconds."""
    now = database.now()
    since = now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=DAYS - 1)
    with database.read() as connection:
        waiting = _waiting(connection, now)
        arrivals = _arrivals(connection, since)
        settled = _settled(connection, since)
    threats = [row for row in settled if row.kind in ("direct", "incite")]
    return Statistics(
        waiting_by_age=dict.fromkeys([*_AGES, _OLDEST], 0) | {it.age: it.total for it in waiting},
        oldest_waiting=min((row.oldest for row in waiting), default=None),
        volume=[
            _day(since.date() + timedelta(days=number), arrivals, settled) for number in range(DAYS)
        ],
        by_model={
            version: _share([row for row in threats if row.model_version == version])
            for version in sorted({row.model_version for row in threats})
        },
        by_score={
            band: _share([row for row in threats if row.band == band])
            for band in (*_SCORES, _HIGHEST)
        },
        samples=_share([row for row in settled if row.kind == "sample"]),
    )


def _waiting(connection: sa.Connection, now: datetime) -> _Rows:
    younger = [(groups.c.opened_at > now - limit, name) for name, limit in _AGES.items()]
    age = sa.case(*younger, else_=_OLDEST).label("age")
    query = sa.select(age, _TOTAL, sa.func.min(groups.c.opened_at).label("oldest"))
    return connection.execute(query.where(groups.c.state.in_(WAITING)).group_by("age")).all()


def _arrivals(connection: sa.Connection, since: datetime) -> _Rows:
    query = sa.select(sa.func.date(cases.c.received_at).label("day"), _TOTAL)
    return connection.execute(query.where(cases.c.received_at >= since).group_by("day")).all()


def _settled(connection: sa.Connection, since: datetime) -> _Rows:
    lower = [(decisions.c.score < limit, name) for name, limit in _SCORES.items()]
    keys = [
        sa.func.date(decisions.c.decided_at).label("day"),
        sa.case(*lower, else_=_HIGHEST).label("band"),
        *decisions.c["kind", "model_version", "action"],
    ]
    query = sa.select(*keys, _TOTAL, sa.func.sum(decisions.c.size).label("comments")).where(
        decisions.c.decided_at >= since,
        decisions.c.action != "escalate",
        decisions.c.undone_at.is_(None),
    )
    return connection.execute(query.group_by(*keys)).all()


def _day(day: date, arrivals: _Rows, settled: _Rows) -> Day:
    # SQLite's date() gives text.
    return Day(
        day=day,
        received=sum(row.total for row in arrivals if str(row.day) == str(day)),
        decided=sum(row.comments for row in settled if str(row.day) == str(day)),
    )


def _share(settled: _Rows) -> Share:
    return Share(
        decided=sum(row.total for row in settled),
        confirmed=sum(row.total for row in settled if row.action == "confirm"),
    )
