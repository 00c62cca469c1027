"""The threshold that fills a team's day, and what it would miss."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from flagline.model.classifier import Classifier
from flagline.training.evaluation.metrics import threshold_flagging
from flagline.training.evaluation.scored import Scored
from flagline.training.evaluation.tables import Table
from flagline.training.packaged import behaviour_suite

# With fewer flags in the file than this, the queue's size is uncertain by a third or more.
STEADY_FLAGS = 10


def fitting_threshold(scored: Scored, comments_per_day: int, reviews_per_day: int) -> float:
    exact = threshold_flagging(scored.scores, reviews_per_day / comments_per_day)
    return min(1.0, float(np.ceil(exact * 1e6) / 1e6))


def options_table(
    classifier: Classifier, scored: Scored, comments_per_day: int, thresholds: dict[str, float]
) -> Table:
    """With no labels in the sample, the behaviour suite shows what a threshold would miss."""
    columns = ["", "Threshold", "Reviews a day"]
    if scored.is_threat.any():
        columns += ["Threats caught", "Missed a day"]
    else:
        columns += ["Example threats caught"]
        examples = classifier.score_batch([e.text for e in behaviour_suite() if e.threat == 1])
    rows = []
    for name, threshold in thresholds.items():
        flagged = scored.scores >= np.float64(threshold)
        rows.append([name, f"{threshold:.6f}", f"{flagged.mean() * comments_per_day:,.0f}"])
        if scored.is_threat.any():
            missed = (scored.is_threat & ~flagged).mean() * comments_per_day
            rows[-1] += [f"{flagged[scored.is_threat].mean():.1%}", f"{missed:,.0f}"]
        else:
            rows[-1] += [f"{np.mean(examples.threat >= np.float64(threshold)):.0%}"]
    return Table(f"From {len(scored.scores):,} comments", columns, rows)


def plot(scored: Scored, comments_per_day: int, threshold: float, path: Path) -> None:
    order = np.argsort(-scored.scores)
    scores = scored.scores[order]
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    load = figure.subplots()
    load.plot(scores, np.arange(1, len(order) + 1) / len(order) * comments_per_day)
    load.axvline(threshold, color="black", linestyle=":")
    load.set(xlabel="Threshold", yscale="log", xlim=(0, 1), title=f"Threshold {threshold:.4f}")
    load.set_ylabel("Reviews a day", color="C0")
    if scored.is_threat.any():
        caught = load.twinx()
        caught.plot(scores, np.cumsum(scored.is_threat[order]) / scored.is_threat.sum(), "C1")
        caught.set_ylabel("Share of threats caught", color="C1")
        caught.set_ylim(0, 1.02)
    figure.savefig(path, dpi=120)
