"""Writes labelled decisions as JSON Lines for training, or as CSV for a spreadsheet."""

import csv
from collections.abc import Iterable
from typing import TextIO

from flagline.review.spreadsheet import inert
from flagline.review.store.labels import LabelledDecision


def write_jsonl(rows: Iterable[LabelledDecision], out: TextIO) -> int:
    count = 0
    for row in rows:
        out.write(row.model_dump_json() + "\n")
        count += 1
    return count


def write_csv(rows: Iterable[LabelledDecision], out: TextIO) -> int:
    out.write("\ufeff")  # without it, Excel does not read UTF-8
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(LabelledDecision.model_fields)
    count = 0
    for row in rows:
        writer.writerow(map(inert, row.model_dump(mode="json").values()))
        count += 1
    return count
