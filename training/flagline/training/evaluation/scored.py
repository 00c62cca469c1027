"""Examples beside a model's probabilities for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Self

import numpy as np
from numpy.typing import NDArray

from flagline.model.classifier import Classifier
from flagline.model.scores import Head
from flagline.model.weights import Floats
from flagline.training.examples import Example, labels_of, texts_of

type Truth = NDArray[np.bool_]

_BATCH = 2000
_MOST_SOURCES = 30


@dataclass(frozen=True)
class Scored:
    examples: Sequence[Example]
    labels: Floats
    probabilities: Floats
    threshold: float

    @classmethod
    def of(
        cls, classifier: Classifier, examples: Sequence[Example], threshold: float | None = None
    ) -> Self:
        parts = map(classifier.score_batch, batched(texts_of(examples), _BATCH, strict=False))
        probabilities = np.concatenate([part.comments for part in parts])
        return cls(examples, labels_of(examples), probabilities, threshold or classifier.threshold)

    @property
    def scores(self) -> Floats:
        return self.probabilities[:, Head.THREAT]

    @property
    def flagged(self) -> Truth:
        return self.scores >= np.float64(self.threshold)

    @property
    def is_threat(self) -> Truth:
        return self.labels[:, Head.THREAT] >= 0.5

    @property
    def is_harmless(self) -> Truth:
        return self.labels[:, Head.THREAT] < 0.5

    def by_source(self) -> dict[str, Truth]:
        """Which rows with a threat label belong to each source, and to "all"."""
        known = self.is_threat | self.is_harmless
        sources = np.array([example.source[:40] for example in self.examples])
        names = np.unique(sources[known]).tolist()
        apart = names if 1 < len(names) <= _MOST_SOURCES else []
        groups = {name or "(none)": known & (sources == name) for name in apart}
        return groups | {"all": known} if known.any() else {}
