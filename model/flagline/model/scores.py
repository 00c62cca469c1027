"""What the classifier says about comments."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Kind = Literal["direct", "incite"]
type Target = Literal["individual", "group", "other"]


class Head(IntEnum):
    """The networks' outputs, in column order."""

    THREAT = 0
    DIRECT = 1  # given a threat: the author's own, rather than a call or wish for violence
    OFFENSIVE = 2
    TARGETED = 3  # given offence: aimed at someone, rather than plain swearing
    INDIVIDUAL = 4  # given a target, these three sum to one
    GROUP = 5
    OTHER = 6


SENTENCE_DTYPE = np.dtype(
    [("start", "<i4"), ("end", "<i4"), ("score", "<f4"), ("offensive", "<f4")]
)


class Sentence(NamedTuple):
    """Offsets are code points into the original text, end exclusive."""

    start: int
    end: int
    score: float
    offensive: float


class Result(NamedTuple):
    """One comment's probabilities. `threat` and `offensive` are those of its worst sentence."""

    threat: float
    direct: float
    offensive: float
    targeted: float
    individual: float
    group: float
    other: float
    sentences: list[Sentence]
    flagged: bool

    @property
    def kind(self) -> Kind:
        return "direct" if self.direct >= 0.5 else "incite"

    @property
    def target(self) -> Target:
        if self.individual >= max(self.group, self.other):
            return "individual"
        return "group" if self.group >= self.other else "other"


@dataclass(frozen=True, slots=True)
class Scores:
    """A batch's results, kept as columns: most comments are clean and never become objects."""

    comments: NDArray[np.float32]  # a row for each comment, a column for each Head
    sentences: NDArray[np.void]  # SENTENCE_DTYPE, every comment's in turn
    sentence_bounds: NDArray[np.int64]  # comment i owns sentences[bounds[i] : bounds[i + 1]]
    threshold: float
    second_looks: int = 0  # how many of the sentences the second network re-scored

    @property
    def threat(self) -> NDArray[np.float32]:
        return self.comments[:, Head.THREAT]

    @property
    def offensive(self) -> NDArray[np.float32]:
        return self.comments[:, Head.OFFENSIVE]

    @property
    def flagged(self) -> NDArray[np.bool_]:
        return self.threat >= np.float64(self.threshold)

    def __len__(self) -> int:
        return len(self.comments)

    def __getitem__(self, index: int) -> Result:
        index = range(len(self))[index]
        heads = self.comments[index].tolist()
        rows = self.sentences[self.sentence_bounds[index] : self.sentence_bounds[index + 1]]
        sentences = [Sentence(*row) for row in rows.tolist()]
        return Result._make((*heads, sentences, heads[Head.THREAT] >= self.threshold))

    def __iter__(self) -> Iterator[Result]:
        return map(self.__getitem__, range(len(self)))
