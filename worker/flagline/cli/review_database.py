"""Opens the console's database for the commands that look after it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from flagline.review.store.database import Database


@contextmanager
def review_database(
    context: typer.Context, config: Path | None, *, create: bool = False
) -> Iterator[Database]:
    """Run in the wrong folder, an erasure must fail rather than succeed on a new, empty file."""
    from flagline.cli.settings import load_settings
    from flagline.review.store.database import open_database

    url = load_settings(config or context.obj).database_url.get_secret_value()
    with open_database(url, create=create) as database:
        yield database
