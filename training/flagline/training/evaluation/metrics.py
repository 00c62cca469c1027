"""Figures from labels and scores."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from flagline.model.scores import Head
from flagline.model.weights import Floats
from flagline.training.evaluation.scored import Truth

FALSE_FLAG_RATES = (0.001, 0.003, 0.01)
_RESAMPLES = 200


class Estimate(NamedTuple):
    """With its 95% bootstrap interval. All are NaN where a class is missing."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if np.isnan(self.value):
            return "n/a"
        return f"{self.value:.3f} ({self.low:.2f}-{self.high:.2f})"


class Quality(NamedTuple):
    rows: int
    threats: int
    precision: Estimate
    recall: Estimate
    f1: Estimate
    average_precision: Estimate


def quality(truth: Truth, scores: Floats, threshold: float) -> Quality:
    order = np.argsort(-scores, kind="stable")
    truth, scores = truth[order], scores[order]
    rng = np.random.default_rng(0)
    resampled = np.array(
        [
            _figures(truth, scores, threshold, rng.poisson(1.0, len(truth)).astype(float))
            for _ in range(_RESAMPLES)
        ]
    )
    values = _figures(truth, scores, threshold, np.ones(len(truth)))
    estimates = [
        Estimate(value, *np.nanquantile(column, [0.025, 0.975]).tolist())
        if not np.isnan(value)
        else Estimate(np.nan, np.nan, np.nan)
        for value, column in zip(values, resampled.T, strict=True)
    ]
    return Quality(len(truth), int(truth.sum()), *estimates)


def _figures(
    truth: Truth, scores: Floats, threshold: float, counts: NDArray[np.float64]
) -> list[float]:
    """Precision, recall, F1 and AP of rows sorted best first, each taken `counts` times."""
    threats, flagged = counts * truth, counts * (scores >= np.float64(threshold))
    caught = float(flagged @ truth)
    last_of_tie = np.append(scores[1:] != scores[:-1], True)
    found, taken = np.cumsum(threats)[last_of_tie], np.cumsum(counts)[last_of_tie]
    area = np.diff(found, prepend=0) @ (found / np.maximum(taken, 1))
    return [
        _ratio(caught, flagged.sum()),
        _ratio(caught, threats.sum()),
        _ratio(2 * caught, flagged.sum() + threats.sum()),
        _ratio(area, threats.sum()),
    ]


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def threshold_flagging(scores: Floats, share: float) -> float:
    """The lowest threshold that flags at most `share` of these."""
    allowed = min(int(share * len(scores)), len(scores) - 1)
    return float(np.nextafter(np.sort(scores)[::-1][allowed], np.float32(2)))


def recall_at(truth: Truth, scores: Floats, harmless: Floats, false_flag_rate: float) -> float:
    caught = scores[truth] >= np.float64(threshold_flagging(harmless, false_flag_rate))
    return _ratio(int(caught.sum()), len(caught))


def olid_macro_f1(labels: Floats, probabilities: Floats) -> dict[str, float]:
    """For each of OLID's three levels that has labels."""
    target = slice(Head.INDIVIDUAL, None)
    levels: dict[str, tuple[Head, Callable[[Floats], object]]] = {
        "A: offensive": (Head.OFFENSIVE, lambda rows: rows[:, Head.OFFENSIVE] >= 0.5),
        "B: targeted": (Head.TARGETED, lambda rows: rows[:, Head.TARGETED] >= 0.5),
        "C: target": (Head.INDIVIDUAL, lambda rows: rows[:, target].argmax(axis=1)),
    }
    figures = {}
    for level, (head, decide) in levels.items():
        known = ~np.isnan(labels[:, head])
        if known.any():
            truth, said = decide(labels[known]), decide(probabilities[known])
            figures[level] = float(f1_score(truth, said, average="macro"))
    return figures
