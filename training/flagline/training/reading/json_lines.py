"""JSON Lines: an object on each line."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from flagline.training.reading.columns import Columns
from flagline.training.reading.lines import BadRow, Line, Row, fault_in


def read_json_lines(lines: Iterable[Line], columns: Columns) -> Iterator[Row | BadRow]:
    @lru_cache(maxsize=256)
    def new_names(names: tuple[str, ...]) -> list[str] | None:
        renamed = columns.rename(names)
        return None if tuple(renamed) == names else renamed

    nested = [path for path in (columns.text, columns.id) if path and "." in path]
    for number, line in lines:
        if line.isspace():
            continue
        record = fault_in(line) or _parse(line)
        if isinstance(record, str):
            yield BadRow(number, record)
            continue
        for path in nested:
            record.setdefault(path, _follow(record, path))
        if names := new_names(tuple(record)):
            record = dict(zip(names, record.values(), strict=True))
        yield Row(number, record)


def _parse(line: str) -> dict[str, Any] | str:
    """The object, or what is wrong with it."""
    try:
        record = _loads(line)
    except RecursionError:
        return "the JSON nests too deeply"
    except ValueError as error:
        return f"not JSON: {getattr(error, 'msg', error)}"
    return record if isinstance(record, dict) else "the line is JSON, but not an object"


def _loads(line: str) -> Any:
    try:
        return from_json(line, cache_strings="keys")
    except ValueError:
        return json.loads(line)  # a third of the speed, but it takes an emoji that was cut in half


def _follow(value: Any, path: str) -> Any:
    try:
        for step in path.split("."):
            value = value[int(step) if isinstance(value, list) else step]
    except LookupError, TypeError, ValueError:
        return None
    return value
