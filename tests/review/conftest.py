import json
import shutil
from contextlib import ExitStack
from dataclasses import dataclass

import httpx
import pytest
from playwright.sync_api import sync_playwright

from deploy.local.ports import free_port
from flagline.review.store.accounts import add_account
from flagline.review.store.credentials import issue
from flagline.review.store.database import open_database
from tests.review.postgres import postgres_server
from tests.review.records import Clock, encode
from tests.support.kafka import unique
from tests.support.waiting import PATIENCE_SECONDS


@pytest.fixture(scope="session")
def new_postgres_url():
    with postgres_server("-c fsync=off") as new_url:
        yield new_url


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/queue.db"


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, sqlite_url):
    return (
        sqlite_url if request.param == "sqlite" else request.getfixturevalue("new_postgres_url")()
    )


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def database(url, clock):
    """Each kind of database in turn."""
    with open_database(url, clock) as opened:
        yield opened


@pytest.fixture
def sqlite(sqlite_url, clock):
    with open_database(sqlite_url, clock) as opened:
        yield opened


@dataclass
class Deployment:
    """Topics, a database with the account `ana`, and `flagline review` processes on them."""

    kafka: object
    flagline: object
    database: object
    settings: dict

    def start(self):
        port = free_port()
        self.address = f"http://127.0.0.1:{port}"
        self.process = self.flagline.start("review", "--port", port, **self.settings)
        self.process.wait_for_output("review_listening")
        self.token = issue(self.database, "ana", "token")
        return self.process

    def call(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        url = f"{self.address}/api/v1{path}"
        options |= {"headers": headers, "timeout": PATIENCE_SECONDS, "trust_env": False}
        return httpx.request(method, url, **options).raise_for_status().json()

    def send(self, *records):
        self.kafka.produce(self.settings["review_topic"], map(encode, records))

    def lag(self):
        return self.kafka.lag(self.settings["review_group_id"], self.settings["review_topic"])

    def decisions(self, at_least):
        self.kafka.read(self.settings["decisions_topic"], at_least)
        records = self.kafka.records(self.settings["decisions_topic"])
        return [json.loads(record.value()) | {"key": record.key().decode()} for record in records]


@pytest.fixture
def deploy(flagline):
    def prepare(kafka, url):
        database = cleanup.enter_context(open_database(url))
        add_account(database, "ana", None)
        settings = {
            "database_url": url,
            "kafka_bootstrap_servers": kafka.bootstrap_servers,
            "review_topic": kafka.new_topic("review"),
            "decisions_topic": kafka.new_topic("decisions"),
            "review_group_id": unique("console"),
            "session_timeout_ms": 3000,
            "kafka_timeout_ms": 3000,
        }
        return Deployment(kafka, flagline, database, settings)

    with ExitStack() as cleanup:
        yield prepare


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "install chromium"
    quiet = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)
