import json
import os
import pty
import socket
import stat
import subprocess
import sys

from flagline.review.store.accounts import check_password
from flagline.review.store.credentials import identify
from flagline.review.store.decisions import decide
from tests.review.records import PASSWORD, entries, file, flag


def test_accounts_and_tokens(flagline, sqlite, sqlite_url):
    def run(*arguments, stdin=None):
        return flagline.run("review", *arguments, stdin=stdin, database_url=sqlite_url).stdout

    run("users", "add", "ana", stdin=f"{PASSWORD}\n")
    check_password(sqlite, "ana", PASSWORD, "home")
    assert run("users", "list") == "ana\n"
    token = run("tokens", "add", "ana").strip()
    assert identify(sqlite, token, "token") == "ana"
    run("users", "remove", "ana")
    assert identify(sqlite, token, "token") is None


def test_export_then_erase_then_export(flagline, sqlite, sqlite_url, tmp_path):
    def run(*arguments):
        return flagline.run("review", *arguments, database_url=sqlite_url).stdout

    first = flag("c1", "first 😀", author_id="u1")
    file(sqlite, first, flag("c2", "second", author_id="u2"))
    for entry in entries(sqlite):
        decide(sqlite, "ana", entry.group_id, "confirm")
    assert json.loads(run("export").splitlines()[0]) == {
        "schema_version": 1,
        "id": "c1",
        "flag_id": first.flag_id,
        "text": "first 😀",
        "threat": 1,
        "offensive": None,
        "author_id": "u1",
        "group_key": first.group_key,
        "reason": "threat",
        "score": 0.9,
        "model_version": "v1",
        "decided_at": "2027-03-10T12:00:00Z",
    }
    assert run("erase", "--author", "u1") == "Cases erased: 1\n"
    out = tmp_path / "labels.csv"
    exported = flagline.run("review", "export", "--out", out, database_url=sqlite_url)
    assert exported.stderr == "Decisions exported: 1\n"
    _header, row = out.read_text(encoding="utf-8-sig").splitlines()
    assert '"second"' in row
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


def test_an_export_to_a_terminal_has_no_control_characters(sqlite, sqlite_url):
    file(sqlite, flag("c1", "clear\x1b[2J this"))
    decide(sqlite, "ana", entries(sqlite)[0].group_id, "confirm")
    command = [sys.executable, "-m", "flagline.cli", "review", "export", "--format=csv"]
    environment = os.environ | {"FLAGLINE_DATABASE_URL": sqlite_url}
    ours, theirs = pty.openpty()
    with os.fdopen(ours, encoding="utf-8") as terminal, os.fdopen(theirs, "wb") as screen:
        subprocess.run(command, stdout=screen, env=environment, check=True)
        _header, row = terminal.readline(), terminal.readline()
    assert "clear\ufffd[2J this" in row


def test_an_erasure_on_a_database_that_is_not_there_fails(flagline, sqlite_url):
    run = flagline.run("review", "erase", "--comment", "c1", database_url=sqlite_url)
    assert run.returncode == 2
    assert "there is no database at" in run.stderr


def test_a_port_in_use_is_named(flagline, sqlite_url):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        run = flagline.run("review", "--port", port, database_url=sqlite_url)
    assert run.returncode == 2
    assert f"cannot listen on 127.0.0.1 port {port}" in run.stderr
