"""A PostgreSQL server of our own, on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from deploy.local.ports import free_port


@contextmanager
def postgres_server(*options):
    """Yields a function that makes an empty schema and returns its URL."""
    # It refuses to run as root, and pytest's folders are closed to anyone else.
    user = "nobody" if os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="flagline-postgres-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [_programs() / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "flagline", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "-N")
        listening = f"-h 127.0.0.1 -p {port} -k {folder} {' '.join(options)}"
        run("pg_ctl", "-o", listening, "-l", "log", "-t", "120", "start")
        try:
            yield lambda: _new_schema(f"postgresql://flagline@127.0.0.1:{port}")
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def _programs():
    # Debian keeps the server off the PATH.
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(found).parent


def _new_schema(server):
    name = f"review_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {name}")
    return f"{server}/postgres?options=-csearch_path={name}"
