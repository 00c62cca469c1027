"""Checks of everything that the worker depends on. Each failure says how to fix it."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from kafka.errors import (
    CoordinatorNotAvailableError,
    GroupAuthorizationFailedError,
    TopicAuthorizationFailedError,
)
from redis import AuthenticationError, RedisError, ResponseError

from flagline.model.errors import FlaglineError
from flagline.model.store import ModelStore
from flagline.worker.cache import SET_ALL, open_redis
from flagline.worker.kafka.clients import explained, open_admin
from flagline.worker.kafka.topics import require_topics
from flagline.worker.mapping_check import mapping_problem, mapping_summary, sample_topic
from flagline.worker.models import load_warm
from flagline.worker.settings import WorkerSettings


class Finding(NamedTuple):
    subject: str
    ok: bool
    detail: str


def examine(settings: WorkerSettings) -> Iterator[Finding]:
    def check(subject: str, test: Callable[[WorkerSettings], str]) -> Finding:
        try:
            with explained(settings):
                return Finding(subject, True, test(settings))
        except FlaglineError as error:
            return Finding(subject, False, str(error))

    yield (broker := check("Kafka", _broker))
    if broker.ok:
        yield (
            comments := check("comments topic", partial(_topic, settings.comments_topic, "READ"))
        )
        yield check("review topic", partial(_topic, settings.review_topic, "WRITE"))
        yield check("dead-letter topic", partial(_topic, settings.dead_letter_topic, "WRITE"))
        yield check("consumer group", _group)
        if comments.ok:
            yield check("events", _events)
    yield check("Redis", _redis)
    yield check("model and device", _model)


def _broker(settings: WorkerSettings) -> str:
    with open_admin(settings) as admin:
        brokers = admin.describe_cluster()["brokers"]
    protocol = settings.kafka_security_protocol
    return f"{len(brokers)} broker(s) at {settings.kafka_bootstrap_servers}, over {protocol}"


def _topic(topic: str, operation: str, settings: WorkerSettings) -> str:
    denied = FlaglineError(f"grant this Kafka user {operation} on the topic {topic}")
    with open_admin(settings) as admin:
        try:
            require_topics(admin, [topic])
        except TopicAuthorizationFailedError:
            raise denied from None
        [described] = admin.describe_topics([topic])
    if not _allows(described["authorized_operations"], operation):
        raise denied
    return f"{topic}, {len(described['partitions'])} partition(s), may {operation}"


def _group(settings: WorkerSettings) -> str:
    group = settings.group_id
    denied = FlaglineError(f"grant this Kafka user READ on the group {group}")
    with open_admin(settings) as admin:
        try:
            described = admin.describe_groups([group])[group]
        except GroupAuthorizationFailedError:
            raise denied from None
        except CoordinatorNotAvailableError:  # a new cluster makes one when it is first asked
            return f"{group}, which no broker coordinates yet"
    if not _allows(described["authorized_operations"], "READ"):
        raise denied
    return f"{group}, {len(described['members'])} member(s)"


def _allows(operations: list[str] | None, operation: str) -> bool:
    """A broker does not always say, as for a group that has never run."""
    return operations is None or operation in operations


def _events(settings: WorkerSettings) -> str:
    values = sample_topic(settings)
    if problem := mapping_problem(settings, values):
        raise FlaglineError(problem)
    return mapping_summary(settings, values)


def _redis(settings: WorkerSettings) -> str:
    if not settings.redis_url:
        return "no cache, since FLAGLINE_REDIS_URL is not set"
    try:
        with open_redis(settings) as redis:
            redis.eval(SET_ALL, 1, "flagline:doctor", "1", "ok")
            started = time.perf_counter()
            redis.mget("flagline:doctor")
            return f"answers in {1000 * (time.perf_counter() - started):.1f} ms"
    except AuthenticationError:
        advice = "check the user and password in FLAGLINE_REDIS_URL"
    except ResponseError as error:
        advice = f"allow EVAL, SET and MGET on flagline:*, and let Redis evict keys ({error})"
    except RedisError as error:
        advice = f"check FLAGLINE_REDIS_URL and FLAGLINE_REDIS_TIMEOUT_MS ({error})"
    raise FlaglineError(advice)


def _model(settings: WorkerSettings) -> str:
    classifier = load_warm(settings)
    mode = "the CNN alone" if classifier.fast else "with the second look"
    emptiness = None if settings.model else ModelStore(settings.model_store).emptiness()
    found = f"{classifier.version} on {classifier.device}, {mode}"
    return f"{found}; {emptiness}" if emptiness else found
