"""The schema. Every change to it needs a migration; a test holds the two together."""

from datetime import UTC, datetime
from typing import Literal

import sqlalchemy as sa

type Kind = Literal["direct", "incite", "offensive", "sample"]
type State = Literal["open", "escalated", "confirmed", "dismissed"]
type Action = Literal["confirm", "dismiss", "escalate"]

WAITING: tuple[State, ...] = ("open", "escalated")
CLOSED: tuple[State, ...] = ("confirmed", "dismissed")


class Moment(sa.TypeDecorator[datetime]):
    """Stored as UTC without a zone, which both databases compare and cut into days alike."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Identifier(sa.TypeDecorator[str]):
    """A platform's id must go back to it unchanged, and PostgreSQL has no NUL: so escape it."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace("%", "%25").replace("\0", "%00")

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace("%00", "\0").replace("%25", "%")


metadata = sa.MetaData()
_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _numbered(name: str, *items: sa.schema.SchemaItem) -> sa.Table:
    # Numbers are never reused, or a stale page could decide somebody else's case.
    number = sa.Column("id", _ID, primary_key=True)
    return sa.Table(name, metadata, number, *items, sqlite_autoincrement=True)


def _owned_by(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(column, ondelete="CASCADE")


# The unit of work: near-copies that are claimed and decided together. Most hold one case.
groups = _numbered(
    "groups",
    sa.Column("group_key", sa.Text),  # None once a moderator has split the case off
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("priority", sa.Integer, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("opened_at", Moment, nullable=False),
    sa.Column("decided_at", Moment),
    sa.Column("decision_id", _ID),
    sa.Index("groups_by_key", "group_key", "state"),
    sa.Index("groups_by_decision_time", "state", "decided_at", "id"),
)
sa.Index("groups_by_urgency", groups.c.state, groups.c.priority.desc(), groups.c.id)
sa.Index("groups_by_kind", groups.c.state, groups.c.kind, groups.c.priority.desc(), groups.c.id)

cases = _numbered(
    "cases",
    sa.Column("comment_id", Identifier, nullable=False, unique=True),
    sa.Column("group_id", _ID, sa.ForeignKey("groups.id"), nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),  # the text under review
    sa.Column("author_id", sa.Text),
    sa.Column("thread_id", sa.Text),
    sa.Column("community", sa.Text),
    sa.Column("url", sa.Text),
    sa.Column("created_at", Moment),
    sa.Column("received_at", Moment, nullable=False),
    sa.Column("deleted_at", Moment),
    sa.Index("cases_by_group", "group_id", "id"),
    sa.Index("cases_by_author", "author_id", "id"),
    sa.Index("cases_by_community", "community", "group_id"),
    sa.Index("cases_by_arrival", "received_at"),
)

# Each text that a comment has had. Only this table and `unreadable` hold text.
revisions = sa.Table(
    "revisions",
    metadata,
    sa.Column("case_id", _ID, _owned_by("cases.id"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("flag_id", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("truncated", sa.Boolean, nullable=False),
    sa.Column("sentences", sa.JSON, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("target", sa.Text),
    sa.Column("score", sa.Double, nullable=False),
    sa.Column("priority", sa.Integer, nullable=False),
    sa.Column("group_key", sa.Text, nullable=False),
    sa.Column("model_version", sa.Text, nullable=False),
    sa.Column("source_partition", sa.Text),
    sa.Column("source_offset", sa.BigInteger),
    sa.Column("received_at", Moment, nullable=False),
)

# Nothing here names a comment or an author, so the record outlives an erasure.
decisions = _numbered(
    "decisions",
    sa.Column("group_id", _ID, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("moderator", sa.Text, nullable=False),
    sa.Column("decided_at", Moment, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("score", sa.Double, nullable=False),
    sa.Column("model_version", sa.Text, nullable=False),
    sa.Column("previous_state", sa.Text, nullable=False),
    sa.Column("previous_id", _ID),  # the escalation that this decision settled
    sa.Column("undone_by", sa.Text),
    sa.Column("undone_at", Moment),
    sa.Index("decisions_by_moderator", "moderator", "id"),
    sa.Index("decisions_by_time", "decided_at"),
)

decided_texts = sa.Table(
    "decided_texts",
    metadata,
    sa.Column("decision_id", _ID, _owned_by("decisions.id"), primary_key=True),
    sa.Column("case_id", _ID, _owned_by("cases.id"), primary_key=True),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Index("decided_texts_by_case", "case_id"),
)

outbox = _numbered("outbox", sa.Column("message", sa.JSON, nullable=False))

erasures = sa.Table(
    "erasures",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("erased_at", Moment, nullable=False),
)

unreadable = sa.Table(
    "unreadable",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("position", sa.Text, nullable=False),
    sa.Column("cause", sa.Text, nullable=False),
    sa.Column("value", sa.LargeBinary, nullable=False),
    sa.Column("comment_digest", sa.Text, index=True),
    sa.Column("author_digest", sa.Text),
    sa.Column("sent_at", Moment, nullable=False),
    sa.Column("received_at", Moment, nullable=False),
)

accounts = sa.Table(
    "accounts",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("password_hash", sa.Text),
    sa.Column("created_at", Moment, nullable=False),
)

credentials = sa.Table(
    "credentials",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("account", sa.Text, _owned_by("accounts.name"), nullable=False),
    sa.Column("purpose", sa.Text, nullable=False),
    sa.Column("expires_at", Moment, nullable=False),
)

attempts = _numbered(
    "attempts",
    sa.Column("name_digest", sa.Text, nullable=False, index=True),
    sa.Column("address_digest", sa.Text, nullable=False, index=True),
    sa.Column("expires_at", Moment, nullable=False),
)

claims = sa.Table(
    "claims",
    metadata,
    sa.Column("moderator", sa.Text, primary_key=True),
    sa.Column("group_id", _ID, _owned_by("groups.id"), nullable=False, unique=True),
    sa.Column("expires_at", Moment, nullable=False),
)

skips = sa.Table(
    "skips",
    metadata,
    sa.Column("group_id", _ID, _owned_by("groups.id"), primary_key=True),
    sa.Column("moderator", sa.Text, primary_key=True),
    sa.Column("expires_at", Moment, nullable=False),
)

under_review = sa.and_(revisions.c.case_id == cases.c.id, revisions.c.number == cases.c.revision)
