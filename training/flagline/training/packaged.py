"""The model-written sentences and model-made labels that ship with the package."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flagline.training.examples import Example, split
from flagline.training.reading.labelled import labels_in

DATA = Path(__file__).with_name("data")
_PAIRS_KEPT_TOGETHER = 6


def written() -> list[Example]:
    """Close pairs lie on adjacent lines, and share an id so that a split can keep them together."""
    return [
        _example(row, f"{path.stem}:{index // _PAIRS_KEPT_TOGETHER}")
        for path in sorted(DATA.glob("written/*.tsv"))
        for index, row in enumerate(_rows(path))
    ]


def behaviour_suite() -> list[Example]:
    """Written apart from the training sentences, and never trained on."""
    return [_example(row, "") for row in _rows(DATA / "behaviour.tsv")]


def ordinary() -> tuple[list[Example], list[Example]]:
    """Everyday harmless comments: a half to rehearse with, and a half for the gate alone."""
    lines = (DATA / "ordinary.txt").read_text("utf-8").splitlines()
    return split((Example(line, threat=0) for line in lines), 0.5)


def identity_sentences() -> dict[str, list[str]]:
    """For each identity term, the same harmless sentences with that term in them."""
    templates, terms = (
        (DATA / f"identity-{name}.txt").read_text("utf-8").splitlines()
        for name in ("templates", "terms")
    )
    return {term: [template.format(term) for template in templates] for term in terms}


def labels_by_id(name: str) -> dict[str, dict[str, Any]]:
    """Labels for public rows, whose text is not ours to ship."""
    return {row["id"]: labels_in(row, name) for row in _rows(DATA / "model-labelled" / name)}


def olid_ratings() -> dict[str, float]:
    """By tweet id: a model's rating from 0 to 9, as the chance that OLID's raters took offence."""
    rows = _rows(DATA / "model-labelled/olid-ratings.tsv")
    return {row["id"]: (int(row["rating"]) + 0.5) / 10 for row in rows}


def _example(row: dict[str, str], key: str) -> Example:
    return Example(row["text"], id=key, source=row["category"], **labels_in(row, key))


def _rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
