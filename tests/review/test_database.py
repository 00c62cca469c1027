import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from deploy.local.ports import free_port
from flagline.model.errors import FlaglineError
from flagline.review.store.database import open_database
from flagline.review.store.tables import metadata, revisions
from tests.review.records import file, flag, texts


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_build_the_schema_that_the_code_uses(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_replicas_can_start_together_on_an_empty_database(url, flagline):
    def add(name):
        return flagline.run("review", "users", "add", name, "--no-password", database_url=url)

    with ThreadPoolExecutor(2) as pool:
        assert [run.stdout for run in pool.map(add, "ab")] == ["Added a.\n", "Added b.\n"]


def test_a_database_from_a_newer_release_is_refused_untouched(database, url):
    file(database, flag("c1", "kept"))
    with database.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '99'"))
    with pytest.raises(FlaglineError, match="newer flagline"), open_database(url):
        pass
    assert texts(database) == ["kept"]


def test_sqlites_files_are_private(sqlite, tmp_path):
    file(sqlite, flag("c1"))
    assert [stat.S_IMODE(it.stat().st_mode) for it in tmp_path.glob("queue.db*")] == [0o600] * 3


def test_an_sql_error_quotes_no_text(url):
    with pytest.raises(FlaglineError) as caught, open_database(url) as database:  # noqa: SIM117
        with database.write() as connection:
            connection.execute(revisions.insert().values(case_id=1, number=1, text="xyzzy"))
    assert "null" in str(caught.value).lower()
    assert "xyzzy" not in str(caught.value)


@pytest.mark.parametrize(
    ("bad_url", "cause"),
    [
        ("hunter2", "must be sqlite:///FILE"),
        ("mysql://u:hunter2@127.0.0.1/db", "must be sqlite:///FILE"),
        ("sqlite://", "must be sqlite:///FILE"),
        ("sqlite:///{folder}/missing/queue.db", "No such file"),
        ("sqlite:///{folder}/notes.txt", "not a database"),
        ("postgresql://u:hunter2@127.0.0.1:{port}/db", "connection failed"),
    ],
)
def test_a_bad_url_names_the_cause_and_not_the_password(bad_url, cause, tmp_path):
    (tmp_path / "notes.txt").write_text("some notes\n" * 100)
    bad_url = bad_url.format(folder=tmp_path, port=free_port())
    with pytest.raises(FlaglineError, match=cause) as caught, open_database(bad_url):
        pass
    assert "hunter2" not in str(caught.value)
