"""The trainer's metrics. They have a registry of their own, apart from any worker's."""

from typing import get_args

from prometheus_client import CollectorRegistry, Counter

from flagline.training.retraining.gate import CHECKS
from flagline.training.retraining.round import Outcome, Result

REGISTRY = CollectorRegistry()
ROUNDS = Counter("flagline_retrain_rounds_total", "Rounds by result", ["result"], registry=REGISTRY)
GATE_FAILURES = Counter(
    "flagline_retrain_gate_failures_total", "Failed checks by name", ["check"], registry=REGISTRY
)

# A series that starts at zero lets an alert see its first increase.
for _result in get_args(Result.__value__):
    ROUNDS.labels(_result)
for _check in CHECKS:
    GATE_FAILURES.labels(_check)


def count(outcome: Outcome) -> None:
    ROUNDS.labels(outcome.result).inc()
    for check in outcome.failed:
        GATE_FAILURES.labels(check).inc()
