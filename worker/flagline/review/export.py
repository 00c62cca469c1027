"""Writes labelled decisions as JSON Lines for training, or as CSV for a spreadsheet."""

import csv
from collections.abc import Iterable
from typing import TextIO

from flagline.review.spreadsheet import inert
from flagline.review.store.labels import LabelledDecision


def write_jsonl(rows: Iterable[LabelledDecision], out: TextIO) -> int:
    return _count(out.write(row.model_dump_json() + "\n") for row in rows)


def write_csv(rows: Iterable[LabelledDecision], out: TextIO) -> int:
    out.write("\ufeff")  # without it, Excel does not read UTF-8
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(LabelledDecision.model_fields)
    return _count(writer.writerow(map(inert, row.model_dump(mode="json").values())) for row in rows)


def _count(writes: Iterable[object]) -> int:
    return sum(1 for _ in writes)
