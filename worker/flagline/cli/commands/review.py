import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TextIO

import typer

from flagline.cli.accounts import tokens, users
from flagline.cli.options import Config
from flagline.cli.review_database import review_database
from flagline.model.errors import FlaglineError

app = typer.Typer()
review = typer.Typer(name="review")
app.add_typer(review)
review.add_typer(users)
review.add_typer(tokens)


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


@review.callback(invoke_without_command=True)
def console(
    context: typer.Context,
    config: Config = None,
    host: Annotated[str | None, typer.Option(help="By default, loopback only.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="By default, 8000.")] = None,
) -> None:
    """Serve the moderators' console, or look after its accounts and data."""
    context.obj = config
    if context.invoked_subcommand:
        return
    import structlog

    from flagline.cli.logs import configure_logs
    from flagline.cli.settings import load_settings
    from flagline.review.server import address_of, listen, serve
    from flagline.review.store.accounts import list_accounts
    from flagline.review.store.database import open_database

    settings = load_settings(config, review_host=host, review_port=port)
    configure_logs(settings)
    log = structlog.get_logger(__name__)
    with (
        open_database(settings.database_url.get_secret_value()) as database,
        listen(settings.review_host, settings.review_port) as listener,
    ):
        log.info("review_listening", address=address_of(listener))
        if not list_accounts(database):
            log.warning("review_has_no_accounts", fix="run `flagline review users add NAME`")
        serve(database, listener, settings, kafka=settings)


@review.command()
def export(
    context: typer.Context,
    config: Config = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, standard output.")
    ] = None,
    export_format: Annotated[
        ExportFormat | None, typer.Option("--format", help="By default jsonl, or csv for FILE.csv.")
    ] = None,
) -> None:
    """Write the decided comments with their labels, for training or a spreadsheet."""
    from flagline.review.export import write_csv, write_jsonl
    from flagline.review.store.labels import labelled_decisions

    named_csv = out is not None and out.suffix.lower() == ".csv"
    as_csv = export_format is ExportFormat.CSV if export_format else named_csv
    with review_database(context, config) as database, _private_output(out) as stream:
        count = (write_csv if as_csv else write_jsonl)(labelled_decisions(database), stream)
    print(f"Decisions exported: {count:,}", file=sys.stderr)


@review.command()
def erase(
    context: typer.Context,
    config: Config = None,
    comment: Annotated[str | None, typer.Option(metavar="ID", help="One comment.")] = None,
    author: Annotated[
        str | None, typer.Option(metavar="ID", help="All that an author has written so far.")
    ] = None,
) -> None:
    """Remove text from the database for good. A replay does not bring it back."""
    from flagline.review.store.erasure import erase_author, erase_comment

    target = comment or author
    if not target or (comment and author):
        raise FlaglineError("give either --comment ID or --author ID")
    if target.encode(errors="replace").decode() != target:
        raise FlaglineError("the id is not valid UTF-8")
    with review_database(context, config) as database:
        print(f"Cases erased: {(erase_comment if comment else erase_author)(database, target):,}")


@review.command()
def unreadable(
    context: typer.Context,
    config: Config = None,
    discard: Annotated[bool, typer.Option("--discard", help="Remove them.")] = False,
) -> None:
    """List the review topic's records that could not be read. Each start tries them again."""
    from flagline.review.store.unreadable import discard_unreadable, list_unreadable

    with review_database(context, config) as database:
        for record in list_unreadable(database):
            print(f"{record.position}\t{record.cause}")
        if discard:
            print(f"Records discarded: {discard_unreadable(database):,}")


@contextmanager
def _private_output(path: Path | None) -> Iterator[TextIO]:
    if path is None and sys.stdout.isatty():
        from flagline.cli.display import printable

        with io.StringIO() as shown:
            yield shown
            print(printable(shown.getvalue()), end="")
        return
    try:
        with open(
            path or sys.stdout.fileno(),
            "w",
            encoding="utf-8",
            newline="",
            closefd=path is not None,
            opener=lambda name, flags: os.open(name, flags, 0o600),
        ) as stream:
            yield stream
    except BrokenPipeError:
        raise typer.Exit(1) from None
    except OSError as error:
        raise FlaglineError(f"cannot write {path or 'the export'}: {error.strerror}") from None
