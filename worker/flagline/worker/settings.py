"""The worker's settings, in groups. The command line composes them into one flat list."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, FilePath, SecretStr, model_validator

type EventType = Literal["created", "edited", "deleted", "erased"]


def _shaped(pattern: str, advice: str) -> AfterValidator:
    def check(value: str | SecretStr) -> str | SecretStr:
        text = value.get_secret_value() if isinstance(value, SecretStr) else value
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return value

    return AfterValidator(check)


_SERVER = r"\s*(\[[\w:.]+\]|[\w.-]+):\d{1,5}\s*"
Servers = Annotated[
    str, _shaped(f"{_SERVER}(,{_SERVER})*", "write host:port, or several with commas")
]
Topic = Annotated[str, _shaped(r"[A-Za-z0-9._-]{1,249}", "use letters, digits, '.', '_' and '-'")]
FieldPath = Annotated[str, _shaped(r"[^.]+(\.[^.]+)*", "write a name, or a path like comment.body")]
RedisUrl = Annotated[SecretStr, _shaped(r"(rediss?|unix)://.+", "write redis://host:6379/0")]
Threshold = Annotated[float, Field(gt=0, le=1)]
Share = Annotated[float, Field(ge=0, le=1)]


class KafkaSettings(BaseModel):
    kafka_bootstrap_servers: Servers = "127.0.0.1:19092"
    kafka_security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    kafka_key_password: SecretStr | None = None
    group_id: str = Field("flagline", min_length=1)
    comments_topic: Topic = "comments"
    review_topic: Topic = "flagline.review"
    dead_letter_topic: Topic = "flagline.dead-letters"
    session_timeout_ms: int = Field(30_000, ge=1000, le=300_000)
    kafka_timeout_ms: int = Field(10_000, ge=1000, le=60_000)
    max_message_bytes: int = Field(1_000_000, ge=1000)

    @model_validator(mode="after")
    def _credentials_match_the_protocol(self) -> Self:
        protocol = self.kafka_security_protocol
        if protocol.startswith("SASL") and not (self.kafka_username and self.kafka_password):
            raise ValueError(
                f"{protocol} needs FLAGLINE_KAFKA_USERNAME and FLAGLINE_KAFKA_PASSWORD"
            )
        if self.kafka_password and not protocol.startswith("SASL"):
            raise ValueError("a Kafka password needs FLAGLINE_KAFKA_SECURITY_PROTOCOL=SASL_SSL")
        if (self.kafka_ca_file or self.kafka_cert_file) and not protocol.endswith("SSL"):
            raise ValueError("certificates need FLAGLINE_KAFKA_SECURITY_PROTOCOL=SSL or SASL_SSL")
        return self

    @model_validator(mode="after")
    def _topics_differ(self) -> Self:
        if len({self.comments_topic, self.review_topic, self.dead_letter_topic}) < 3:
            raise ValueError(
                "FLAGLINE_COMMENTS_TOPIC, FLAGLINE_REVIEW_TOPIC and FLAGLINE_DEAD_LETTER_TOPIC "
                "must be three different topics"
            )
        return self


class EventSettings(BaseModel):
    id_field: FieldPath = "id"
    text_field: FieldPath = "text"
    type_field: FieldPath = "type"
    author_id_field: FieldPath = "author_id"
    thread_id_field: FieldPath = "thread_id"
    community_field: FieldPath = "community"
    url_field: FieldPath = "url"
    created_at_field: FieldPath = "created_at"
    event_types: dict[str, EventType] = {}
    max_record_bytes: int = Field(2_000_000, ge=1)
    max_text_chars: int = Field(100_000, ge=1)


class ScreenSettings(BaseModel):
    threshold: Threshold | None = None
    community_thresholds: dict[str, Threshold] = {}
    flag_offensive: bool = False
    offensive_threshold: Threshold | None = None
    sample_share: Share = 0
    send_clean_edit_text: bool = False


class ModelSettings(BaseModel):
    model: Path | None = None
    model_store: str | None = None
    fast: bool = False
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: int | None = Field(None, ge=1)
    model_poll_seconds: float = Field(10, gt=0)
    shadow_version: str | None = None
    shadow_share: Share = 0.1


class CacheSettings(BaseModel):
    redis_url: RedisUrl | None = None
    redis_ca_file: FilePath | None = None
    redis_timeout_ms: int = Field(100, ge=1)
    cache_seconds: int = Field(3600, ge=1)


class WorkerSettings(KafkaSettings, EventSettings, ScreenSettings, ModelSettings, CacheSettings):
    batch_records: int = Field(4000, ge=1)
    batch_bytes: int = Field(500_000, ge=1)
    processes: int = Field(1, ge=1)
    metrics_host: str = "127.0.0.1"
    metrics_port: int = Field(9464, ge=0, le=65535)
    stall_seconds: float = Field(300, gt=0)
