"""Reads the review topic's bytes into records that either database can hold."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from flagline.review.store.tables import Kind
from flagline.worker.events import MAX_ID_CHARS
from flagline.worker.flags import SCHEMA_VERSION, Flag, Notice

_RECORD: TypeAdapter[Flag | Notice] = TypeAdapter(
    Annotated[Flag | Notice, Field(discriminator="type")]
)


class UnreadableError(Exception):
    """The message names the cause and quotes nothing of the record."""


@dataclass(frozen=True)
class Delivery:
    """A record as the topic gave it."""

    value: bytes
    sent_at: datetime
    position: str
    key: str = ""


class _Version(BaseModel):
    schema_version: int = SCHEMA_VERSION


def read_record(value: bytes) -> Flag | Notice:
    try:
        version = _Version.model_validate_json(value).schema_version
        if version > SCHEMA_VERSION:
            raise UnreadableError(
                f"schema version {version} is newer than {SCHEMA_VERSION}: upgrade the console"
            )
        record = _RECORD.validate_json(value)
    except ValidationError as error:
        problem = error.errors()[0]
        field = problem["loc"][1] if len(problem["loc"]) > 1 else "record"
        raise UnreadableError(f"{field}: {problem['type'].replace('_', ' ')}") from None
    _check_ids(record)
    if isinstance(record, Flag):
        _check_numbers(record)
    return record


def kind_of(flag: Flag) -> Kind:
    if flag.reason == "threat":
        return flag.kind or "direct"
    return "offensive" if flag.reason == "offensive" else "sample"


def storable[Text: (str, str | None)](text: Text) -> Text:
    """PostgreSQL has no NUL. Its symbol is one code point too, so sentence offsets hold."""
    return text and text.replace("\0", "␀")


def plausible(moment: datetime | None) -> datetime | None:
    """A time with no zone is UTC. The years 1 and 9999 are placeholders, and overflow."""
    if moment is None or not 1900 < moment.year < 3000:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _check_ids(record: Flag | Notice) -> None:
    """These are indexed, and PostgreSQL indexes nothing over 2,704 bytes."""
    for field in ("comment_id", "author_id", "community", "group_key"):
        if len(getattr(record, field, None) or "") > MAX_ID_CHARS:
            raise UnreadableError(f"{field}: over {MAX_ID_CHARS} characters")


def _check_numbers(flag: Flag) -> None:
    if not 0 <= flag.scores.get("threat", math.nan) <= 1:
        raise UnreadableError("scores: needs a threat score from 0 to 1")
    if abs(flag.priority) >= 2**31 or (flag.source and abs(flag.source.offset) >= 2**63):
        raise UnreadableError("priority or source: number out of range")
