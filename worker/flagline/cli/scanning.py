"""Screens a file's rows in batches, as the worker screens a topic's records."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from flagline.cli.settings import Settings
from flagline.model import Classifier
from flagline.training.reading.columns import Columns, normalise
from flagline.training.reading.lines import BadRow, ReadError, Row
from flagline.worker.details import label
from flagline.worker.screen import Screened, Verdict, screen

_BATCH_ROWS, _BATCH_CHARS = 2000, 400_000


class Batch(NamedTuple):
    ids: list[str]
    texts: list[str]
    screened: Screened

    def verdicts(self, *, every_row: bool) -> Iterator[tuple[Verdict, str]]:
        rows = range(len(self.ids)) if every_row else self.screened.flagged_rows()
        verdicts = self.screened.verdicts(rows, [self.ids[row] for row in rows])
        return zip(verdicts, (self.texts[row] for row in rows), strict=True)


def mapped_columns(settings: Settings) -> Columns:
    """The worker's field mapping, where one was given, reads a dump of its topic too."""
    text, key = settings.text_field, settings.id_field
    given = settings.model_fields_set
    return Columns(text if "text_field" in given else None, key if "id_field" in given else None)


def scan_rows(
    rows: Iterable[Row | BadRow],
    classifier: Classifier,
    settings: Settings,
    on_bad_row: Callable[[BadRow], None],
) -> Iterator[Batch]:
    community_column = normalise(settings.community_field)
    for batch in _batches(_comments(rows, settings, on_bad_row)):
        ids, texts, fields = map(list, zip(*batch, strict=True))
        communities = None
        if settings.community_thresholds:
            communities = [label(each.get(community_column)) for each in fields]
        yield Batch(ids, texts, screen(classifier, texts, settings, communities))


type _Comment = tuple[str, str, dict[str, Any]]


def _comments(
    rows: Iterable[Row | BadRow], settings: Settings, on_bad_row: Callable[[BadRow], None]
) -> Iterator[_Comment]:
    type_column, limit = normalise(settings.type_field), settings.max_text_chars
    for number, row in enumerate(rows, 1):
        if isinstance(row, BadRow):
            on_bad_row(row)
            continue
        fields = row.fields
        text = fields.get("text")
        if type_column in fields and _is_removal(fields[type_column], settings):
            text = ""
        if type(text) is not str:
            on_bad_row(BadRow(row.line, "the text is missing, or is not a string"))
        elif len(text) > limit:
            reason = f"the text is longer than {limit:,} characters (FLAGLINE_MAX_TEXT_CHARS)"
            on_bad_row(BadRow(row.line, reason))
        else:
            yield label(fields.get("id")) or str(number), text, fields


def _is_removal(event_type: object, settings: Settings) -> bool:
    meanings = {name.lower(): meaning for name, meaning in settings.event_types.items()}
    word = str(event_type).lower()
    return meanings.get(word, word) in ("deleted", "erased")


def _batches(comments: Iterable[_Comment]) -> Iterator[list[_Comment]]:
    """A file that breaks off still has the rows before the break screened."""
    batch: list[_Comment] = []
    chars = 0
    try:
        for comment in comments:
            batch.append(comment)
            chars += len(comment[1])
            if len(batch) >= _BATCH_ROWS or chars >= _BATCH_CHARS:
                yield batch
                batch, chars = [], 0
    except ReadError:
        yield from filter(None, [batch])
        raise
    yield from filter(None, [batch])
