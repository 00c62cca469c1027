"""Files flags and notices as cases. Filing a record twice changes nothing."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from flagline.review.store.database import Database, insert_numbered
from flagline.review.store.erasure import erase_comments, without_erased
from flagline.review.store.groups import Member, join_groups, recount_groups
from flagline.review.store.records import (
    Delivery,
    UnreadableError,
    kind_of,
    plausible,
    read_record,
    storable,
)
from flagline.review.store.tables import CLOSED, cases, groups, revisions, unreadable
from flagline.review.store.unreadable import keep_unreadable
from flagline.worker.flags import Flag, Notice

type _History = Sequence[sa.Row[*tuple[Any, ...]]]


def take_in(database: Database, deliveries: Sequence[Delivery]) -> None:
    """One transaction: when it returns, the deliveries' offsets may be committed."""
    with database.write() as connection:
        removed = _take_in(connection, deliveries, database.now())
    if removed:
        database.scrub()


def retry_unreadable(database: Database) -> None:
    """Files the kept records that this release can read."""
    with database.read() as connection:
        order = sa.select(unreadable.c.digest).order_by(unreadable.c.sent_at, unreadable.c.position)
        digests = connection.scalars(order).all()
    for digest in digests:
        with database.write() as connection:
            kept = unreadable.c.digest == digest
            row = connection.execute(unreadable.select().where(kept)).first()
            if row and _is_readable(row.value):
                connection.execute(unreadable.delete().where(kept))
                _take_in(
                    connection, [Delivery(row.value, row.sent_at, row.position)], database.now()
                )


def _is_readable(value: bytes) -> bool:
    try:
        read_record(value)
    except UnreadableError:
        return False
    return True


def _take_in(connection: sa.Connection, deliveries: Sequence[Delivery], now: datetime) -> int:
    """Returns how many cases were erased."""
    arrivals = []
    for delivery in deliveries:
        try:
            arrivals.append((read_record(delivery.value), delivery.sent_at))
        except UnreadableError as error:
            keep_unreadable(connection, delivery, str(error), now)
    # Erasure is final, so its place in the batch does not matter.
    erased = {record.comment_id for record, _ in arrivals if record.type == "erased"}
    removed = erase_comments(connection, erased, now) if erased else 0
    _file(connection, without_erased(connection, arrivals), now)
    return removed


def _file(connection: sa.Connection, records: list[Flag | Notice], now: datetime) -> None:
    """Nearly every record opens a case, and those go in together; the rest go in order."""
    named = {record.comment_id for record in records}
    with_case = sa.select(cases.c.comment_id).where(cases.c.comment_id.in_(named))
    known = set(connection.scalars(with_case))
    opening, following = [], []
    for record in records:
        if record.comment_id in known:
            following.append(record)
        elif isinstance(record, Flag) and record.reason != "edit":
            opening.append(record)
            known.add(record.comment_id)
    if opening:
        _open_cases(connection, opening, now)
    for record in following:
        if isinstance(record, Flag):
            _revise(connection, record, now)
        else:
            undeleted = (cases.c.comment_id == record.comment_id) & cases.c.deleted_at.is_(None)
            connection.execute(cases.update().where(undeleted).values(deleted_at=now))


def _open_cases(connection: sa.Connection, flags: list[Flag], now: datetime) -> None:
    group_ids = join_groups(connection, [_member(flag) for flag in flags], "open", now)
    rows = [
        {
            "comment_id": flag.comment_id,
            "group_id": group_id,
            "revision": 1,
            "author_id": storable(flag.author_id) or None,
            "thread_id": storable(flag.thread_id),
            "community": storable(flag.community),
            "url": storable(flag.url),
            "created_at": plausible(flag.created_at),
            "received_at": now,
        }
        for flag, group_id in zip(flags, group_ids, strict=True)
    ]
    numbered = zip(flags, insert_numbered(connection, cases, rows), strict=True)
    connection.execute(
        revisions.insert(), [_revision(flag, case_id, 1, now) for flag, case_id in numbered]
    )


def _revise(connection: sa.Connection, flag: Flag, now: datetime) -> None:
    history = connection.execute(_HISTORY, {"comment": flag.comment_id}).all()
    if _is_replay(flag, history) and not _is_newly_a_threat(flag, history):
        return
    case, number = history[-1], len(history) + 1
    connection.execute(revisions.insert(), _revision(flag, case.id, number, now))
    closed = case.state in CLOSED
    # Softening a threat before a moderator gets to it must not take it out of view.
    if not flag.flagged or not (closed or flag.priority >= history[case.revision - 1].priority):
        return
    [group_id] = join_groups(connection, [_member(flag)], "open" if closed else case.state, now)
    connection.execute(
        cases.update().where(cases.c.id == case.id).values(group_id=group_id, revision=number)
    )
    recount_groups(connection, [case.group_id])


_HISTORY = (
    sa.select(*cases.c["id", "group_id", "revision"], groups.c.state)
    .add_columns(*revisions.c["flag_id", "reason", "priority", "source_partition", "source_offset"])
    .select_from(cases.join(groups).join(revisions))
    .where(cases.c.comment_id == sa.bindparam("comment"))
    .order_by(revisions.c.number)
)


def _is_replay(flag: Flag, history: _History) -> bool:
    """An edit back to an earlier text has that text's flag_id; only its offset tells it apart."""
    latest = history[-1]
    seen = any(revision.flag_id == flag.flag_id for revision in history)
    if flag.source is None or _partition(flag) != latest.source_partition:
        return seen
    if flag.source.offset <= latest.source_offset:
        return seen or not flag.flagged
    return bool(flag.flag_id == latest.flag_id) or (seen and flag.type == "created")


def _is_newly_a_threat(flag: Flag, history: _History) -> bool:
    """A newer model sees a threat in a text that was filed as less, and that nobody has judged."""
    case = history[-1]
    judged = case.state in CLOSED and history[case.revision - 1].flag_id == flag.flag_id
    reasons = {revision.reason for revision in history if revision.flag_id == flag.flag_id}
    return flag.reason == "threat" and "threat" not in reasons and not judged


def _partition(flag: Flag) -> str | None:
    return storable(f"{flag.source.topic}/{flag.source.partition}") if flag.source else None


def _member(flag: Flag) -> Member:
    return Member(storable(flag.group_key), kind_of(flag), flag.priority)


def _revision(flag: Flag, case_id: int, number: int, now: datetime) -> dict[str, object]:
    return {
        "case_id": case_id,
        "number": number,
        "flag_id": storable(flag.flag_id),
        "text": storable(flag.text),
        "truncated": flag.truncated,
        "sentences": [(sentence.start, sentence.end) for sentence in flag.sentences],
        "reason": flag.reason,
        "kind": kind_of(flag),
        "target": flag.target,
        "score": flag.scores["threat"],
        "priority": flag.priority,
        "group_key": storable(flag.group_key),
        "model_version": storable(flag.model_version),
        "source_partition": _partition(flag),
        "source_offset": flag.source and flag.source.offset,
        "received_at": now,
    }
