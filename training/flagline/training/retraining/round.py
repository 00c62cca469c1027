"""One round: decisions in; a promoted model, or the reason why not, out."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from flagline.model.artifact import CARD_FILE, OWN_ARCHITECTURE, Artifact
from flagline.model.classifier import Classifier
from flagline.model.store import REPORT_FILE, ModelStore, StoreError, bundled_version
from flagline.training import card
from flagline.training.evaluation.tables import Table, as_markdown
from flagline.training.fit import Report
from flagline.training.retraining.decisions import MOST_COPIES, Decision, Parts, partition, usable
from flagline.training.retraining.fine_tune import fine_tune
from flagline.training.retraining.gate import Check, labels_look_flipped, run_gate

type Result = Literal["promoted", "published", "rejected", "skipped", "failed"]

FEWEST_NEW = 20
FEWEST_OF_A_CLASS = 10
FEWEST_HELD_OUT_OF_A_CLASS = 2
_SEEN_FILE, _SEEN_FORMAT_VERSION = "decisions-seen.json", 1


@dataclass(frozen=True)
class Outcome:
    result: Result
    message: str
    failed: Sequence[str] = ()  # the names of the checks
    table: Table | None = None


def run_round(
    store: ModelStore,
    decisions: Sequence[Decision],
    *,
    promote: bool,
    seed: int,
    device: str,
    report: Report,
) -> Outcome:
    """The store changes only after the gate, so a round may be killed at any moment."""
    current = store.artifact(store.current())
    if current.architecture != OWN_ARCHITECTURE:
        raise StoreError(
            f"the current model is a {current.architecture}, and only a {OWN_ARCHITECTURE} can be "
            "retrained; promote one first, for example with `flagline models promote bundled`"
        )
    classifier = Classifier.from_artifact(current, fast=True, device=device)
    decisions, seen = usable(decisions), _seen(store)
    new = {decision.fingerprint for decision in decisions} - seen
    stays = f"Model {current.version} stays."
    if len(new) < FEWEST_NEW:
        needs = f"a round needs {FEWEST_NEW}. Nothing is published"
        return Outcome("skipped", f"Too little new data: {len(new)} decisions; {needs}. {stays}")
    parts = partition(decisions, classifier.plain_words)
    if shortage := _shortage(parts):
        return Outcome("skipped", f"Too little data: {shortage}. Nothing is published. {stays}")
    if labels_look_flipped(classifier, parts.training):
        reason = (
            "the labels look flipped: most flagged comments are labelled harmless and most others "
            "threats. 1 means a threat; include the decisions where the model was right, too"
        )
        return Outcome("rejected", f"Rejected: {reason}. {stays}", ["labels"])

    candidate = fine_tune(current, parts, seed=seed, device=device, report=report)
    checks = run_gate(candidate, current, store.artifact(bundled_version()), parts.gate)
    outcome = _conclude(store, candidate, current, parts, checks, promote)
    record = {"format_version": _SEEN_FORMAT_VERSION, "seen": sorted(seen | new)}
    store.write(_SEEN_FILE, json.dumps(record).encode())
    return outcome


def _conclude(
    store: ModelStore,
    candidate: Artifact,
    current: Artifact,
    parts: Parts,
    checks: Sequence[Check],
    promote: bool,
) -> Outcome:
    table = _as_table(checks)
    origin = (
        f"Fine-tuned from model {current.version} on {len(parts.training):,} decisions, "
        f"recalibrated on {len(parts.tuning):,} and gated on {len(parts.gate):,} others."
    )
    text = card.of_fine_tuned(current, origin, as_markdown(table))
    candidate = replace(candidate, files={**candidate.files, CARD_FILE: text})
    report = (
        f"# Round of {datetime.now(UTC):%Y-%m-%d %H:%M} UTC\n\n{origin}\n\n{as_markdown(table)}"
    )

    if failed := [check for check in checks if not check.passed]:
        where = f"rejected/{candidate.version}/{REPORT_FILE}"
        store.write(where, report.encode())
        reasons = "; ".join(
            f"{c.name} ({c.mode}) is {c.candidate:.3f}, needs {c.needs}" for c in failed
        )
        message = f"Rejected: {reasons}. Model {current.version} stays. Report: {store.url}/{where}"
        return Outcome("rejected", message, sorted({check.name for check in failed}), table)

    store.write(f"versions/{candidate.version}/{REPORT_FILE}", report.encode())
    version = store.publish(candidate)
    overtaken = store.current() != current.version  # by a rollback, or another trainer
    if promote and not overtaken:
        store.promote(version)
        return Outcome("promoted", f"Promoted model {version}.", table=table)
    why = "the current model changed during the round" if overtaken else "as asked"
    message = f"Published model {version} without promoting it ({why}). To serve it: "
    return Outcome("published", f"{message}flagline models promote {version}", table=table)


def _shortage(parts: Parts) -> str | None:
    for name, rows, fewest in (
        ("training", parts.training, FEWEST_OF_A_CLASS),
        ("the gate", parts.gate, FEWEST_HELD_OUT_OF_A_CLASS),
    ):
        threats = sum(example.threat == 1 for example in rows)
        if min(threats, len(rows) - threats) < fewest:
            return (
                f"{name} needs {fewest} decisions of each class, and has {threats} threats and "
                f"{len(rows) - threats} harmless (an author's comments stay together, and at most "
                f"{MOST_COPIES} copies of one comment count)"
            )
    return None


def _seen(store: ModelStore) -> set[str]:
    try:
        return set(json.loads(store.read(_SEEN_FILE) or '{"seen": []}')["seen"])
    except (ValueError, KeyError, TypeError) as error:
        raise StoreError(f"{store.url}/{_SEEN_FILE} is damaged; delete it") from error


def _as_table(checks: Sequence[Check]) -> Table:
    rows = [
        [
            c.name,
            c.mode,
            f"{c.current:.3f}",
            f"{c.candidate:.3f}",
            c.needs,
            "yes" if c.passed else "NO",
        ]
        for c in checks
    ]
    return Table("The gate", ["Check", "Mode", "Current", "Candidate", "Needs", "Passed"], rows)
