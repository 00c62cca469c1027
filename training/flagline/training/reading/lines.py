"""Opens a file of comments and yields its lines, of bounded length."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from flagline.model.errors import FlaglineError

MAX_LINE_CHARS = 8_000_000

type Line = tuple[int, str]  # its number, from 1, and its text with the line end

_UNDECODED = re.compile("[\udc80-\udcff]")


class ReadError(FlaglineError):
    """The file as a whole cannot be read."""


class Row(NamedTuple):
    line: int
    fields: dict[str, Any]


class BadRow(NamedTuple):
    line: int
    reason: str  # never any of the row's text


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """`-` is standard input."""
    try:
        source = sys.stdin.buffer if str(path) == "-" else path.open("rb")
    except OSError as error:
        raise ReadError(f"cannot read {path}: {error.strerror}") from None
    with source:
        yield source


def read_lines(source: BinaryIO, path: Path) -> Iterator[Line]:
    """A line over the limit is cut just past it, for `fault_in` to refuse."""
    unzipped: Any = gzip.GzipFile(fileobj=source) if path.suffix.lower() == ".gz" else source
    text = io.TextIOWrapper(unzipped, "utf-8-sig", errors="surrogateescape", newline="")
    number = 0
    try:
        while line := text.readline(MAX_LINE_CHARS + 1):
            rest, number = line, number + 1
            while len(rest) > MAX_LINE_CHARS and not rest.endswith("\n"):
                rest = text.readline(MAX_LINE_CHARS + 1)
            yield number, line
    except (OSError, EOFError, zlib.error) as error:
        raise ReadError(f"cannot read {path} past line {number}: {error}") from None
    finally:
        if not source.closed:
            text.detach()  # the caller owns `source`


def fault_in(line: str) -> str | None:
    if len(line) > MAX_LINE_CHARS:
        return f"the line is longer than {MAX_LINE_CHARS:,} characters"
    if not line.isascii() and _UNDECODED.search(line):
        return "the line is not UTF-8; save the file as UTF-8"
    return None
