"""All that a moderator sees of one case."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field

from flagline.review.errors import NotFoundError
from flagline.review.store.claims import holder_of
from flagline.review.store.database import Database
from flagline.review.store.decisions import Decision
from flagline.review.store.tables import (
    Kind,
    State,
    cases,
    decided_texts,
    decisions,
    groups,
    revisions,
    under_review,
)

RELATED_LIMIT = 10
_COPIES_READ = 500


class Revision(BaseModel):
    number: int
    flag_id: str
    text: str
    sentences: list[tuple[int, int]] = Field(description="Code points, end exclusive")
    truncated: bool = Field(description="The comment was too long for the topic; this is a part")
    reason: str
    target: str | None
    score: float
    model_version: str
    received_at: datetime


class RelatedCase(BaseModel):
    id: int
    state: State
    kind: Kind
    text: str
    sentences: list[tuple[int, int]]
    received_at: datetime


class Case(BaseModel):
    id: int
    comment_id: str
    author_id: str | None
    thread_id: str | None
    community: str | None
    url: str | None
    created_at: datetime | None
    received_at: datetime
    deleted_at: datetime | None
    group_id: int
    size: int = Field(description="Cases in the group, this one included")
    state: State
    kind: Kind
    claimed_by: str | None
    decision_id: int | None = Field(description="The decision that can be undone")
    revision: int = Field(description="The number of the revision under review")
    revisions: list[Revision]
    decisions: list[Decision]
    copies: list[RelatedCase] = Field(description="Other wordings in the group")
    author_cases: list[RelatedCase]

    @property
    def under_review(self) -> Revision:
        return self.revisions[self.revision - 1]


_RELATED = (
    sa.select(*cases.c["id", "received_at"], *groups.c["state", "kind"])
    .add_columns(*revisions.c["text", "sentences"])
    .select_from(cases.join(groups).join(revisions, under_review))
)


def read_case(database: Database, case_id: int) -> Case:
    head = sa.select(cases, *groups.c["size", "state", "kind", "decision_id"]).join(groups)
    texts = revisions.select().where(revisions.c.case_id == case_id).order_by(revisions.c.number)
    history = decisions.select().join(decided_texts).where(decided_texts.c.case_id == case_id)
    with database.read() as connection:
        row = connection.execute(head.where(cases.c.id == case_id)).first()
        found = _fetch(connection, Revision, texts)
        if row is None or not found:
            raise NotFoundError("There is no such case. It may have been erased or have expired.")
        others = _RELATED.where(cases.c.id != case_id)
        copies = others.where(cases.c.group_id == row.group_id).order_by(cases.c.id)
        by_author = others.where(
            cases.c.author_id == (row.author_id or ""), cases.c.group_id != row.group_id
        ).order_by(cases.c.id.desc())
        return Case(
            **row._asdict(),
            claimed_by=holder_of(connection, row.group_id, database.now()),
            revisions=found,
            decisions=_fetch(connection, Decision, history.order_by(decisions.c.id)),
            copies=_other_wordings(
                _fetch(connection, RelatedCase, copies.limit(_COPIES_READ)),
                found[row.revision - 1].text,
            ),
            author_cases=_fetch(connection, RelatedCase, by_author.limit(RELATED_LIMIT)),
        )


def _other_wordings(copies: list[RelatedCase], text: str) -> list[RelatedCase]:
    wordings = {copy.text: copy for copy in copies if copy.text != text}
    return list(wordings.values())[:RELATED_LIMIT]


def _fetch[Model: BaseModel](
    connection: sa.Connection, model: type[Model], query: sa.Executable
) -> list[Model]:
    return [model.model_validate(row) for row in connection.execute(query).mappings()]
