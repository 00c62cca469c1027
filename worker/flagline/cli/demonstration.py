"""The demo: sample comments into a queue that is thrown away afterwards."""

import itertools
import json
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from importlib.resources import files
from threading import Event

from kafka.errors import KafkaError
from rich.console import Console

from flagline.cli.display import print_verdict
from flagline.cli.logs import configure_logs
from flagline.cli.settings import Settings, load_settings
from flagline.model.errors import FlaglineError
from flagline.review.jobs import console_jobs, running
from flagline.review.server import address_of, listen, serve
from flagline.review.store.accounts import add_account
from flagline.review.store.credentials import issue
from flagline.review.store.database import Database, open_database, utc_now
from flagline.review.store.intake import take_in
from flagline.review.store.records import Delivery
from flagline.review.store.statistics import read_statistics
from flagline.worker.events import EventDecoder
from flagline.worker.flagging import make_flags
from flagline.worker.flags import Flag, Source
from flagline.worker.kafka.clients import explained, open_admin, open_producer
from flagline.worker.kafka.sender import Message, close_producer, send_confirmed
from flagline.worker.kafka.topics import create_missing
from flagline.worker.loop import Worker
from flagline.worker.models import load_warm
from flagline.worker.screen import screen
from flagline.worker.settings import EventSettings

ACCOUNT = "demo"
_LOCAL_REDIS = "redis://127.0.0.1:16379/0"
_STREAM_SECONDS = 0.5
_PATIENCE_SECONDS = 90


def demonstrate(stack: bool, port: int) -> None:
    settings = _demo_settings(stack)
    configure_logs(settings)
    flags = _screen_samples(settings)
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="flagline-demo-"))
        database = cleanup.enter_context(open_database(f"sqlite:///{folder}/queue.db"))
        if stack:
            cleanup.enter_context(_streaming(settings))
        else:
            now = database.now()
            take_in(database, [Delivery(it.model_dump_json().encode(), now, "") for it in flags])
        if sys.stdout.isatty():
            _open_console(database, settings, port, stack)
            return
        if stack:
            _await_cases(database, settings, len(flags))
        print(f"{_count_cases(database)} cases reached the queue. Use a terminal to see it.")


def _demo_settings(stack: bool) -> Settings:
    """Topics and groups of its own, so that samples never mix with real comments."""
    prefix = f"flagline-demo-{secrets.token_hex(4)}"
    topics = ("comments_topic", "review_topic", "dead_letter_topic", "decisions_topic")
    names = {
        name: f"{prefix}.{name.split('_')[0]}" for name in (*topics, "group_id", "review_group_id")
    }
    redis_url = (load_settings().redis_url or _LOCAL_REDIS) if stack else None
    return load_settings(
        None, redis_url=redis_url, log_level="warning", **names, **EventSettings().model_dump()
    )


def _samples() -> list[bytes]:
    return files("flagline.cli").joinpath("sample-comments.jsonl").read_bytes().splitlines()


def _screen_samples(settings: Settings) -> list[Flag]:
    classifier, console = load_warm(settings), Console(highlight=False)
    decoded = EventDecoder(settings).decode(_samples())
    screened = screen(classifier, decoded.texts, settings)
    rows = screened.flagged_rows()
    verdicts = screened.verdicts(rows, [decoded.events[row]["id"] for row in rows])
    for row, verdict in zip(rows, verdicts, strict=True):
        print_verdict(console, verdict, decoded.texts[row])
    print(f"Flagged {len(rows)} of {len(decoded.texts)} comments.")

    def source_of(row: int) -> Source:
        return Source(topic="samples", partition=0, offset=row)

    return [flag for _, flag in make_flags(decoded, screened, classifier, settings, source_of)]


def _open_console(database: Database, settings: Settings, port: int, stack: bool) -> None:
    add_account(database, ACCOUNT, None)
    with listen("127.0.0.1", port) as listener:
        link = f"{address_of(listener)}/sign-in/{issue(database, ACCOUNT, 'link')}"
        print(f"\nReview them in the console. This link signs you in once:\n\n    {link}\n")
        if stack:
            print(f"Comments are streaming in. Decisions go to {settings.decisions_topic}.")
            print("Kafka and Redis outlast the demo; `make services-down` stops the local ones.")
        print("Ctrl-C stops the demo and removes its queue.", flush=True)
        serve(database, listener, settings, kafka=settings if stack else None)


@contextmanager
def _streaming(settings: Settings) -> Iterator[None]:
    with explained(settings):
        create_missing(settings, settings.topics, partitions=1, replicas=None)
    try:
        jobs = {"worker": partial(_work, Worker(settings)), "feed": partial(_feed, settings)}
        with running(jobs):
            yield
    finally:
        with suppress(KafkaError), closing(open_admin(settings)) as admin:
            admin.delete_topics(settings.topics)


def _work(worker: Worker, stop: Event, working: Callable[[], None]) -> None:
    working()
    worker.run(stop)


def _feed(settings: Settings, stop: Event, working: Callable[[], None]) -> None:
    """All of the samples at once, and then one after another again, as new comments."""
    samples, topic = _samples(), settings.comments_topic
    with explained(settings), ExitStack() as cleanup:
        producer = open_producer(settings)
        cleanup.callback(close_producer, producer)
        send_confirmed(producer, [Message(topic, None, sample) for sample in samples])
        working()
        for sample in itertools.cycle(samples):
            if stop.wait(_STREAM_SECONDS):
                return
            fresh = {"id": secrets.token_hex(4), "created_at": utc_now().isoformat()}
            value = json.dumps(json.loads(sample) | fresh).encode()
            send_confirmed(producer, [Message(topic, None, value)])


def _await_cases(database: Database, settings: Settings, expected: int) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with running(console_jobs(database, settings, kafka=settings)):
        while _count_cases(database) < expected:
            if time.monotonic() > deadline:
                raise FlaglineError("the flags did not come through Kafka: see the warnings above")
            time.sleep(0.2)


def _count_cases(database: Database) -> int:
    return sum(day.received for day in read_statistics(database).volume)
