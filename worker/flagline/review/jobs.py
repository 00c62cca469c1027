"""Runs the console's background jobs, restarts those that fail, and keeps word of why."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from threading import Event, Thread

import sqlalchemy as sa
import structlog

from flagline.model.errors import FlaglineError
from flagline.review.relay import publish_decisions, read_flags
from flagline.review.settings import ReviewSettings
from flagline.review.store.database import Database, describe_failure
from flagline.review.store.erasure import expire
from flagline.worker.settings import KafkaSettings

# A job runs until the event is set, and calls back whenever it knows that it is working.
type Job = Callable[[Event, Callable[[], None]], None]
# For each job: what is wrong with it, or None.
type Problems = Mapping[str, str | None]

_RETRY_SECONDS = 2
_STOP_SECONDS = 5
_EXPIRY_SECONDS = 3600

log = structlog.get_logger(__name__)


def console_jobs(
    database: Database, settings: ReviewSettings, kafka: KafkaSettings | None
) -> dict[str, Job]:
    jobs: dict[str, Job] = {
        "expiry": partial(_expire_hourly, database, timedelta(settings.review_retention_days))
    }
    if kafka is None:
        return jobs
    if settings.decisions_topic in (kafka.comments_topic, kafka.review_topic):
        raise FlaglineError("FLAGLINE_DECISIONS_TOPIC must be a topic of its own")
    return jobs | {
        "intake": partial(read_flags, database, kafka, settings.review_group_id),
        "publishing": partial(publish_decisions, database, kafka, settings.decisions_topic),
    }


@contextmanager
def running(jobs: Mapping[str, Job]) -> Iterator[Problems]:
    stop = Event()
    problems: dict[str, str | None] = dict.fromkeys(jobs, "starting")
    # Daemons: a job that waits on a dead broker has nothing to lose and must not delay the exit.
    threads = [
        Thread(target=_keep_running, args=(name, job, stop, problems), name=name, daemon=True)
        for name, job in jobs.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield problems
    finally:
        stop.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in threads:
            thread.join(deadline - time.monotonic())


def _keep_running(name: str, job: Job, stop: Event, problems: dict[str, str | None]) -> None:
    def report(problem: str | None = None, *, unexpected: bool = False) -> None:
        if problem and problem != problems[name]:
            log.warning("review_job_failed", job=name, problem=problem, exc_info=unexpected)
        elif problem != problems[name]:
            log.info("review_job_working", job=name)
        problems[name] = problem

    while not stop.is_set():
        try:
            job(stop, report)
        except FlaglineError as error:
            report(str(error))
        except sa.exc.DBAPIError as error:
            report(f"the database failed: {describe_failure(error)}")
        except Exception as error:  # noqa: BLE001 - moderators can work on, and the page says so
            report(f"unexpected {type(error).__name__}: see the log", unexpected=True)
        stop.wait(_RETRY_SECONDS)


def _expire_hourly(
    database: Database, retention: timedelta, stop: Event, working: Callable[[], None]
) -> None:
    while not stop.is_set():
        if removed := expire(database, retention):
            log.info("review_cases_expired", cases=removed)
        working()
        stop.wait(_EXPIRY_SECONDS)
