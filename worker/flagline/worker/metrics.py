"""Every metric of the worker. No label ever holds anything from a comment.

A gauge's `multiprocess_mode` says how the processes of one replica add up.
"""

from typing import get_args

from prometheus_client import Counter, Gauge, Histogram

from flagline.worker.events import Reason

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

RECORDS = Counter("flagline_records_total", "Records read from the comments topic")
COMMENTS = Counter("flagline_comments_total", "Comments screened", ["model_version"])
SENTENCES = Counter("flagline_sentences_total", "Sentences in the comments screened")
SECOND_LOOKS = Counter("flagline_second_looks_total", "Sentences given a second look")
FLAGS = Counter(
    "flagline_flags_total",
    "Flags made; the reason is threat, offensive, sample or edit",
    ["model_version", "reason"],
)
TRUNCATED_FLAGS = Counter("flagline_truncated_flags_total", "Flags cut to fit the review topic")
NOTICES = Counter("flagline_notices_total", "Deletions and erasures passed on", ["type"])
DEAD_LETTERS = Counter("flagline_dead_letters_total", "Unreadable records", ["reason"])
SKIPPED_OFFSETS = Counter(
    "flagline_skipped_offsets_total", "Offsets that retention removed before they were screened"
)
BATCH_RECORDS = Histogram(
    "flagline_batch_records", "Records in a batch", buckets=(1, 4, 16, 64, 256, 1024, 4096)
)
STAGE_SECONDS = Histogram(
    "flagline_stage_seconds",
    "Time in poll (waiting included), decode, screen, flag, send and commit",
    ["stage"],
    buckets=_SECONDS,
)
LAG_RECORDS = Gauge(
    "flagline_lag_records",
    "Records waiting in this replica's partitions",
    multiprocess_mode="livesum",
)
LAG_SECONDS = Gauge(
    "flagline_lag_seconds", "Age of the oldest record being screened", multiprocess_mode="livemax"
)
PARTITIONS = Gauge("flagline_partitions", "Partitions assigned", multiprocess_mode="livesum")
COMMIT_FAILURES = Counter("flagline_commit_failures_total", "Commits that were refused")
RECONNECTS = Counter("flagline_reconnects_total", "Times that Kafka failed and was tried again")
CONNECTED = Gauge(
    "flagline_connected_processes",
    "Processes that have a model and Kafka clients",
    multiprocess_mode="livesum",
)
LAST_PROGRESS = Gauge(
    "flagline_last_progress_timestamp_seconds",
    "When the slowest loop last came round",
    multiprocess_mode="livemin",
)
CACHE_LOOKUPS = Counter("flagline_cache_lookups_total", "Comments by hit or miss", ["result"])
CACHE_ERRORS = Counter("flagline_cache_errors_total", "Failed calls to Redis, and junk values")
MODEL = Gauge(
    "flagline_model_processes",
    "Processes serving each model",
    ["model_version", "device"],
    multiprocess_mode="livesum",
)
MODEL_FAILURES = Counter(
    "flagline_model_failures_total",
    "Failures to load a new model (role live), or to load or run the shadow (role shadow)",
    ["role"],
)
SHADOW_COMMENTS = Counter(
    "flagline_shadow_comments_total",
    "Comments by which model flagged them: both, neither, live or shadow",
    ["model_version", "flagged_by"],
)

# A series that starts at zero lets an alert see its first increase.
for _metric, _values in [
    (DEAD_LETTERS, get_args(Reason.__value__)),
    (CACHE_LOOKUPS, ("hit", "miss")),
    (MODEL_FAILURES, ("live", "shadow")),
]:
    for _value in _values:
        _metric.labels(_value)
LAST_PROGRESS.set_to_current_time()
