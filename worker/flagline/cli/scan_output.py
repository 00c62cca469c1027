"""Writes `scan`'s verdicts for a person, a program or a spreadsheet."""

import csv
import json
import sys
from collections.abc import Callable

from rich.console import Console

from flagline.cli.display import print_verdict, printable
from flagline.review.spreadsheet import inert
from flagline.worker.screen import HEAD_NAMES, Verdict

type Writer = Callable[[Verdict, str], object]


def text_writer() -> Writer:
    console = Console(highlight=False)
    return lambda verdict, text: print_verdict(console, verdict, text)


def jsonl_writer() -> Writer:
    encode = json.JSONEncoder(check_circular=False).encode
    return lambda verdict, _: sys.stdout.write(encode(verdict) + "\n")


def csv_writer() -> Writer:
    rows = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    sys.stdout.write(",".join(["comment_id", "flagged", *HEAD_NAMES, "sentences", "text"]) + "\n")

    def write(verdict: Verdict, text: str) -> None:
        sentences = " | ".join(text[span["start"] : span["end"]] for span in verdict["sentences"])
        key, sentences, text = (
            inert(printable(c)) for c in (verdict["comment_id"], sentences, text)
        )
        flagged = str(verdict["flagged"]).lower()
        rows.writerow([key, flagged, *verdict["scores"].values(), sentences, text])

    return write


WRITERS = {"text": text_writer, "jsonl": jsonl_writer, "csv": csv_writer}
