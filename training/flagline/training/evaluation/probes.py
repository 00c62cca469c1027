"""Checks that need no data of the user's: behaviour, evasion and identity terms."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from flagline.model.classifier import Classifier, Scores
from flagline.training import packaged
from flagline.training.disguises import DISGUISES
from flagline.training.examples import texts_of

_MOST_DISGUISED = 400


class Behaviour(NamedTuple):
    right: float
    right_by_category: dict[str, float]


class IdentityGaps(NamedTuple):
    sentences: int
    flagged: int
    largest_gap: float  # between two terms in one sentence
    mean_score_by_term: dict[str, float]


def behaviour(classifier: Classifier) -> Behaviour:
    suite = packaged.behaviour_suite()
    right = classifier.score_batch(texts_of(suite)).flagged == [e.threat == 1 for e in suite]
    by_category = defaultdict(list)
    for example, is_right in zip(suite, right, strict=True):
        by_category[example.source].append(is_right)
    shares = {category: float(np.mean(each)) for category, each in by_category.items()}
    return Behaviour(float(right.mean()), shares)


def evasion(classifier: Classifier, threats: Sequence[str] | None = None) -> dict[str, float]:
    """For each disguise, the share of the caught threats that are still caught in it.

    By default, the threats are those of the behaviour suite.
    """
    threats = threats or [e.text for e in packaged.behaviour_suite() if e.threat == 1]
    rng = random.Random(0)
    threats = rng.sample(threats, min(len(threats), _MOST_DISGUISED))
    flagged = classifier.score_batch(threats).flagged
    caught = [text for text, is_caught in zip(threats, flagged, strict=True) if is_caught]
    if not caught:
        return {}
    return {
        name: float(classifier.score_batch([hide(text, rng) for text in caught]).flagged.mean())
        for name, hide in DISGUISES.items()
    }


def ordinary(classifier: Classifier) -> Scores:
    """On the half of the package's harmless everyday comments that nothing is trained on."""
    return classifier.score_batch(texts_of(packaged.ordinary()[1]))


def identity_gaps(classifier: Classifier) -> IdentityGaps:
    sentences = packaged.identity_sentences()
    batches = [classifier.score_batch(texts) for texts in sentences.values()]
    scores = np.array([batch.threat for batch in batches])
    return IdentityGaps(
        sentences=scores.size,
        flagged=sum(int(batch.flagged.sum()) for batch in batches),
        largest_gap=float(np.ptp(scores, axis=0).max()),
        mean_score_by_term=dict(zip(sentences, scores.mean(axis=1).tolist(), strict=True)),
    )
