"""kafka-python's clients, with safe options in place of its defaults."""

import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.errors import AuthorizationError, KafkaError, KafkaTimeoutError, MessageSizeTooLargeError
from kafka.net.compat import KafkaNetClient

from flagline.model.errors import FlaglineError
from flagline.worker.settings import KafkaSettings


def open_consumer(settings: KafkaSettings, group_id: str | None, **overrides: Any) -> KafkaConsumer:
    """It yields raw bytes, starts a new group at the oldest record, and never commits by itself."""
    options = {
        "group_id": group_id,
        "enable_auto_commit": False,
        "auto_offset_reset": "earliest",
        "isolation_level": "read_committed",
        "allow_auto_create_topics": False,
        "partition_assignment_strategy": (CooperativeStickyAssignor,),
        "session_timeout_ms": settings.session_timeout_ms,
        "heartbeat_interval_ms": min(1000, settings.session_timeout_ms // 3),
        "fetch_max_bytes": 8 << 20,
        # A fetch that waits on quiet partitions holds up the same broker's busy ones.
        "fetch_max_wait_ms": 100,
        "metrics_enabled": False,
    }
    return _open(KafkaConsumer, _connection(settings) | options | overrides)


def open_producer(settings: KafkaSettings, **overrides: Any) -> KafkaProducer:
    """Idempotent, and acknowledged by all replicas. Send with `send_confirmed`."""
    options = {
        "allow_auto_create_topics": False,
        "max_block_ms": settings.kafka_timeout_ms,
        "delivery_timeout_ms": 2 * settings.kafka_timeout_ms,
        "max_request_size": settings.max_message_bytes,
        "linger_ms": 50,  # a flush cuts it short
        "metrics_enabled": False,
    }
    return _open(KafkaProducer, _connection(settings) | options | overrides)


def open_admin(settings: KafkaSettings, **overrides: Any) -> KafkaAdminClient:
    return _open(KafkaAdminClient, _connection(settings) | overrides)


@contextmanager
def explained(settings: KafkaSettings) -> Iterator[None]:
    """Turn a client's error into one line that says what to check."""
    try:
        yield
    except KafkaTimeoutError as error:
        raise FlaglineError(
            f"no answer from Kafka at {settings.kafka_bootstrap_servers} over "
            f"{settings.kafka_security_protocol}: check FLAGLINE_KAFKA_BOOTSTRAP_SERVERS, "
            "the certificates and the credentials; FLAGLINE_LOG_LEVEL=debug shows each attempt"
        ) from error
    except AuthorizationError as error:
        raise FlaglineError(f"Kafka denied access ({error}): run `flagline doctor`") from error
    except MessageSizeTooLargeError as error:
        raise FlaglineError(
            "a topic refused a message as too large: set FLAGLINE_MAX_MESSAGE_BYTES to its "
            "max.message.bytes, or grant this Kafka user DESCRIBE_CONFIGS on it"
        ) from error
    except KafkaError as error:
        raise FlaglineError(f"Kafka failed: {error}") from error


def _open(client_type: type, options: dict[str, Any]) -> Any:
    """A constructor that cannot connect leaves its thread and sockets behind: close them."""
    with ExitStack() as on_failure:

        def network(**config: Any) -> KafkaNetClient:
            client = KafkaNetClient(**config)
            on_failure.callback(client.close)
            return client

        opened = client_type(kafka_client=network, **options)
        on_failure.pop_all()
    return opened


def _connection(settings: KafkaSettings) -> dict[str, Any]:
    options: dict[str, Any] = {
        "bootstrap_servers": [host.strip() for host in settings.kafka_bootstrap_servers.split(",")],
        "client_id": "flagline",
        "security_protocol": settings.kafka_security_protocol,
        "bootstrap_timeout_ms": settings.kafka_timeout_ms,
        "request_timeout_ms": settings.kafka_timeout_ms,
        "reconnect_backoff_max_ms": 1000,
        "metadata_max_age_ms": 3 * settings.kafka_timeout_ms,  # how soon new partitions are read
    }
    if settings.kafka_security_protocol.endswith("SSL"):
        options["ssl_context"] = _tls(settings)
    if settings.kafka_password:
        options["sasl_mechanism"] = settings.kafka_sasl_mechanism
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password.get_secret_value()
    return options


def _tls(settings: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
    except OSError as error:
        raise FlaglineError(
            f"cannot load FLAGLINE_KAFKA_CA_FILE ({settings.kafka_ca_file}) as PEM: {error}"
        ) from None
    if settings.kafka_cert_file:
        secret = settings.kafka_key_password
        password = secret.get_secret_value() if secret else ""
        try:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file, password)
        except OSError as error:
            raise FlaglineError(
                f"cannot load FLAGLINE_KAFKA_CERT_FILE ({settings.kafka_cert_file}) and its key "
                f"as PEM (does the key need FLAGLINE_KAFKA_KEY_PASSWORD?): {error}"
            ) from None
    return context
