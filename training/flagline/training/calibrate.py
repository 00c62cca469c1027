"""Fits each mode's calibration and threshold to comments that training never saw."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit
from sklearn.metrics import precision_recall_curve

from flagline.model.artifact import Artifact
from flagline.model.calibration import Calibration, log_length
from flagline.model.classifier import Classifier
from flagline.model.scores import Head
from flagline.model.second_look import rescore
from flagline.training.examples import Example, texts_of

type Floats = NDArray[np.float64]

_FEATURES = ("bias", "per_log_sentence", "cnn", "second_look")
# Neither network may count against a threat, nor length in its favour. Length counts only a
# little, or padding a threat with small talk would hide it.
_BOUNDS = ((None, None), (-0.1, 0.0), (0.05, None), (0.0, None))


def calibrate(artifact: Artifact, examples: Sequence[Example], inertia: float = 1.0) -> Artifact:
    """Fit both modes, pulled toward the present fit as if by `inertia` rows. Thresholds stay."""
    classifier = Classifier.from_artifact(artifact)
    tokens = classifier.tokenizer.tokenize(texts_of(examples))
    first = classifier.first_look(tokens)[:, Head.THREAT]
    counts = np.diff(tokens.bounds)
    owners = np.arange(len(examples)).repeat(counts)
    features = np.column_stack(
        [
            np.ones(len(first)),
            log_length(counts.repeat(counts).astype(np.float32)),
            first,
            np.zeros(len(first)),
        ]
    )

    def fitted(start: Calibration, sentences: NDArray[np.int64]) -> Calibration:
        """On each comment's worst sentence among `sentences`."""
        worst_first = sentences[np.argsort(-features[sentences, 2:].sum(axis=1))]
        comments, worst = np.unique(owners[worst_first], return_index=True)
        return _fit(start, features[worst_first[worst]], [examples[i] for i in comments], inertia)

    artifact = replace(artifact, fast=fitted(artifact.fast, np.arange(len(first))))
    looked = np.flatnonzero(first >= artifact.gate)
    if classifier.second_look is None or not len(looked):
        return artifact
    features[looked, 3] = rescore(classifier.second_look.rescorer, tokens, looked)[:, Head.THREAT]
    return replace(artifact, default=fitted(classifier.second_look.calibration, looked))


def _fit(
    start: Calibration, features: Floats, examples: Sequence[Example], inertia: float
) -> Calibration:
    labels = np.array([example.threat for example in examples])
    weights = np.array([example.weight for example in examples])
    prior = np.array([getattr(start, name) for name in _FEATURES])

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        logits, moved = features @ coefficients, coefficients - prior
        loss = -weights @ (labels * log_expit(logits) + (1 - labels) * log_expit(-logits))
        gradient = features.T @ (weights * (expit(logits) - labels))
        return loss + inertia * moved @ moved / 2, gradient + inertia * moved

    found = minimize(loss_and_gradient, prior, jac=True, bounds=_BOUNDS).x
    return replace(start, **dict(zip(_FEATURES, found.round(4).tolist(), strict=True)))


def with_thresholds(artifact: Artifact, choose: Callable[[Classifier], float]) -> Artifact:
    """Ask `choose` for each mode's threshold."""

    def rethresholded(calibration: Calibration, fast: bool) -> Calibration:
        return _with_threshold(calibration, choose(Classifier.from_artifact(artifact, fast=fast)))

    default = artifact.default and rethresholded(artifact.default, fast=False)
    return replace(artifact, fast=rethresholded(artifact.fast, fast=True), default=default)


def recalibrate(artifact: Artifact, examples: Sequence[Example], inertia: float) -> Artifact:
    """New probabilities, with each threshold moved so that the same comments are flagged.

    Noisy labels flatten the fit, and a threshold left in place would then flag less each time.
    """
    fitted = calibrate(artifact, examples, inertia)
    default = artifact.default and fitted.default and _same_cut(artifact.default, fitted.default)
    return replace(fitted, fast=_same_cut(artifact.fast, fitted.fast), default=default)


def _same_cut(old: Calibration, new: Calibration) -> Calibration:
    """Exact for one sentence on which the two networks agree."""
    cut = (logit(old.threshold) - old.bias) / (old.cnn + old.second_look)
    return _with_threshold(new, expit(new.bias + cut * (new.cnn + new.second_look)))


def _with_threshold(calibration: Calibration, threshold: float) -> Calibration:
    return replace(calibration, threshold=float(np.clip(round(threshold, 4), 0.001, 0.999)))


def best_f1_threshold(labels: Sequence[float], scores: NDArray[np.float32]) -> float:
    """Halfway between the lowest score worth flagging and the next one down."""
    precision, recall, thresholds = precision_recall_curve(labels, scores)
    best = int(np.argmax((precision * recall / np.maximum(precision + recall, 1e-9))[:-1]))
    return float(thresholds[max(best - 1, 0) : best + 1].mean())
