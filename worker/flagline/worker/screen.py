"""Texts to verdicts: the one screening function, shared by the worker and by `scan`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

import numpy as np
from numpy.typing import NDArray

from flagline.model.scores import Head, Scores
from flagline.worker.settings import ScreenSettings

if TYPE_CHECKING:
    from flagline.model import Classifier
    from flagline.worker.cache import ScoreCache

HEAD_NAMES = [head.name.lower() for head in Head]
DIGITS = 6


class VerdictSentence(TypedDict):
    start: int
    end: int
    score: float


class Verdict(TypedDict):
    comment_id: str
    flagged: bool
    scores: dict[str, float]
    sentences: list[VerdictSentence]


@dataclass(frozen=True, slots=True)
class Screened:
    """A batch's outcome, as columns. A comment becomes an object only in `verdicts`."""

    scores: Scores
    thresholds: NDArray[np.float64]  # the threat threshold that applied to each comment
    offensive_threshold: float
    is_threat: NDArray[np.bool_]
    flagged: NDArray[np.bool_]

    def flagged_rows(self) -> list[int]:
        rows: list[int] = np.flatnonzero(self.flagged).tolist()
        return rows

    def verdicts(self, rows: Sequence[int], ids: Sequence[str | int]) -> Iterator[Verdict]:
        """For `flagged_rows()`, or for `range(len(texts))`. `ids` has one id for each of `rows`."""
        index = np.asarray(rows, dtype=np.intp)
        heads = self.scores.comments[index].astype(np.float64).round(DIGITS).tolist()
        flags = self.flagged[index].tolist()
        for row, comment_id, scores, flagged in zip(rows, ids, heads, flags, strict=True):
            yield {
                "comment_id": str(comment_id),
                "flagged": flagged,
                "scores": dict(zip(HEAD_NAMES, scores, strict=True)),
                "sentences": self._sentences_behind(row) if flagged else [],
            }

    def _sentences_behind(self, row: int) -> list[VerdictSentence]:
        first, last = self.scores.sentence_bounds[row : row + 2].tolist()
        is_threat = self.is_threat[row]
        threshold = float(self.thresholds[row]) if is_threat else self.offensive_threshold
        spans: list[VerdictSentence] = []
        for start, end, threat, offensive in sorted(self.scores.sentences[first:last].tolist()):
            score = threat if is_threat else offensive
            if score < threshold:
                continue
            # The windows of a very long run-on sentence overlap.
            if spans and start < spans[-1]["end"]:
                earlier = spans.pop()
                start, end = earlier["start"], max(end, earlier["end"])
                score = max(score, earlier["score"])
            spans.append({"start": start, "end": end, "score": round(score, DIGITS)})
        return spans


def screen(
    classifier: Classifier,
    texts: Sequence[str],
    settings: ScreenSettings,
    communities: Sequence[str | None] | None = None,
    cache: ScoreCache | None = None,
) -> Screened:
    """`communities` is only read when `settings.community_thresholds` has entries."""
    scores = cache.score_batch(classifier, texts) if cache else classifier.score_batch(texts)
    threshold = settings.threshold or classifier.threshold
    thresholds = np.full(len(texts), threshold)
    if communities and (special := settings.community_thresholds):
        thresholds[:] = [special.get(community or "", threshold) for community in communities]
    offensive_threshold = settings.offensive_threshold or classifier.offensive_threshold
    flagged = is_threat = scores.threat >= thresholds
    if settings.flag_offensive:
        flagged = is_threat | (scores.offensive >= np.float64(offensive_threshold))
    return Screened(scores, thresholds, offensive_threshold, is_threat, flagged)
