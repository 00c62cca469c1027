"""Keeps near-copies together, and each group's size and priority true."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from flagline.review.store.database import insert_numbered
from flagline.review.store.tables import Kind, State, cases, groups, revisions, under_review


class Member(NamedTuple):
    group_key: str
    kind: Kind
    priority: int


type _Identity = tuple[str, str]  # a group key and a kind
_GROW = (
    groups.update()
    .where(groups.c.id == sa.bindparam("group"))
    .values(size=groups.c.size + sa.bindparam("added"), priority=sa.bindparam("highest"))
)


def join_groups(
    connection: sa.Connection, members: Sequence[Member], state: State, now: datetime
) -> list[int]:
    """The group for each member. Kinds never mix, so a threat cannot vanish among insults."""
    arrivals: dict[_Identity, list[int]] = {}
    for member in members:
        arrivals.setdefault((member.group_key, member.kind), []).append(member.priority)
    ids = _grow_groups(connection, arrivals, state)
    new = {identity: priorities for identity, priorities in arrivals.items() if identity not in ids}
    shared = {"state": state, "opened_at": now}
    rows = [
        {"group_key": key, "kind": kind, "size": len(ranks), "priority": max(ranks), **shared}
        for (key, kind), ranks in new.items()
    ]
    ids |= dict(zip(new, insert_numbered(connection, groups, rows), strict=True))
    return [ids[member.group_key, member.kind] for member in members]


def _grow_groups(
    connection: sa.Connection, arrivals: Mapping[_Identity, list[int]], state: State
) -> dict[_Identity, int]:
    known = sa.select(*groups.c["id", "group_key", "kind", "priority"]).where(
        groups.c.group_key.in_({key for key, _ in arrivals}),
        # Hidden in an expression, or SQLite walks every open group by an index on state.
        groups.c.state.concat("") == state,
    )
    found = {(row.group_key, row.kind): row for row in connection.execute(known)}
    changes = [
        {"group": row.id, "added": len(priorities), "highest": max(row.priority, *priorities)}
        for identity, row in found.items()
        if (priorities := arrivals.get(identity))
    ]
    if changes:
        connection.execute(_GROW, changes)
    return {identity: row.id for identity, row in found.items()}


def recount_groups(connection: sa.Connection, group_ids: Collection[int]) -> None:
    """After cases have left. A group with none left goes, and its claim with it."""
    chosen = groups.c.id.in_(group_ids)
    inside = cases.c.group_id == groups.c.id
    connection.execute(groups.delete().where(chosen, ~sa.exists().where(inside)))
    size = sa.select(sa.func.count()).select_from(cases).where(inside)
    priority = sa.select(sa.func.max(revisions.c.priority)).where(inside, under_review)
    connection.execute(
        groups.update()
        .where(chosen)
        .values(size=size.scalar_subquery(), priority=priority.scalar_subquery())
    )


def first_case_of(group_id: sa.ColumnElement[int] | int) -> sa.ScalarSelect[int]:
    """The case that stands for its group."""
    member = cases.alias("member")
    first = sa.select(member.c.id).where(member.c.group_id == group_id).order_by(member.c.id)
    return first.limit(1).scalar_subquery()
