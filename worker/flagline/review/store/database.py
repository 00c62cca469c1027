"""Opens the database, brings its schema up to date, and hands out transactions."""

import hashlib
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sa

from flagline.model.errors import FlaglineError, require_extra

_TAKE_TURN = sa.select(
    # A replica that freezes in its turn must not hold up the others for ever.
    sa.func.set_config("idle_in_transaction_session_timeout", "60s", True),
    sa.func.pg_advisory_xact_lock(int.from_bytes(b"flag")),
)
_BUSY_SECONDS = 30
_URL_FORMS = "FLAGLINE_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME"


def utc_now() -> datetime:
    return datetime.now(UTC)


def digest(value: str) -> str:
    return hashlib.sha256(value.encode(errors="surrogatepass")).hexdigest()


@dataclass(frozen=True)
class Database:
    engine: sa.Engine
    now: Callable[[], datetime] = utc_now
    # SQLite's own waiting is a poll with backoff, in which a busy intake starves a moderator.
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def read(self) -> sa.Connection:
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One writer at a time across all replicas, so a check and its change cannot be parted."""
        with self._turn, self.engine.begin() as connection:
            if self.engine.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(_TAKE_TURN)
            yield connection

    def scrub(self) -> None:
        """Empties SQLite's write-ahead log, which still holds the pages of deleted rows."""
        if self.engine.name == "sqlite":
            with self.read() as connection:
                # Writers wait meanwhile, so give way to a long export: expiry scrubs every hour.
                connection.exec_driver_sql("PRAGMA busy_timeout=2000")
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
                connection.exec_driver_sql(f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}")


@contextmanager
def open_database(
    url: str, now: Callable[[], datetime] = utc_now, *, create: bool = True
) -> Iterator[Database]:
    database = Database(_create_engine(url, create), now)
    try:
        _migrate(database)
        yield database
    except sa.exc.DBAPIError as error:
        raise FlaglineError(f"cannot use {_place(database)}: {describe_failure(error)}") from None
    finally:
        database.engine.dispose()


def insert_numbered(
    connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, object]]
) -> Sequence[int]:
    """The new rows' ids: with one writer, they are the last. RETURNING takes twice the time."""
    if not rows:
        return []
    connection.execute(table.insert(), rows)
    last = sa.select(table.c.id).order_by(table.c.id.desc()).limit(len(rows))
    return connection.scalars(last).all()[::-1]


def describe_failure(error: sa.exc.DBAPIError) -> str:
    """The first line only: PostgreSQL quotes the failing row in the lines after it."""
    return str(error.orig).partition("\n")[0]


def _create_engine(text: str, create: bool) -> sa.Engine:
    try:
        url = sa.make_url(text)
    except sa.exc.ArgumentError, ValueError:
        raise FlaglineError(_URL_FORMS) from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        require_extra("postgres", "psycopg")
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            hide_parameters=True,
            pool_pre_ping=True,
            connect_args={"connect_timeout": 10},
        )
    if url.drivername != "sqlite" or not url.database or url.database == ":memory:":
        raise FlaglineError(_URL_FORMS)
    _ensure_file(Path(url.database).absolute(), create)
    engine = sa.create_engine(url, hide_parameters=True, connect_args={"timeout": _BUSY_SECONDS})
    sa.event.listen(engine, "connect", _configure_sqlite)
    return engine


def _ensure_file(path: Path, create: bool) -> None:
    try:
        if path.exists():
            return
        if not create:
            raise FlaglineError(f"there is no database at {path}: set FLAGLINE_DATABASE_URL")
        path.touch(mode=0o600)  # SQLite gives its log and shared-memory files the same mode
    except OSError as error:
        raise FlaglineError(f"cannot open {path}: {error.strerror}") from None


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
    # The built-in lower() knows only ASCII, and search relies on it.
    connection.create_function("lower", 1, str.lower, deterministic=True)


def _migrate(database: Database) -> None:
    config = alembic.config.Config()
    config.set_main_option("script_location", f"{__package__}:migrations")
    try:
        with database.write() as connection:
            config.attributes["connection"] = connection
            alembic.command.upgrade(config, "head")
    except alembic.util.CommandError as error:
        raise FlaglineError(
            f"{_place(database)} was written by a newer flagline ({error}): upgrade flagline"
        ) from None


def _place(database: Database) -> str:
    return database.engine.url.set(query={}).render_as_string(hide_password=True)
