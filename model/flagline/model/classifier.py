"""The one object that scores comments."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from flagline.model import networks, second_look
from flagline.model.artifact import BUNDLED, Artifact
from flagline.model.calibration import Calibration
from flagline.model.errors import ScoringError
from flagline.model.scores import SENTENCE_DTYPE, Head, Result, Scores, Sentence
from flagline.model.summary import summarise
from flagline.model.tokenizer import Tokenizer, Tokens
from flagline.model.weights import Floats

__all__ = ["Classifier", "Result", "Scores", "Sentence"]


@dataclass(frozen=True)
class SecondLook:
    rescorer: second_look.Rescorer
    gate: float
    calibration: Calibration


@dataclass(frozen=True)
class Classifier:
    """A score depends on the text, the artifact and the mode alone. Threads may share one."""

    tokenizer: Tokenizer
    first_look: networks.SentenceScorer
    calibration: Calibration
    second_look: SecondLook | None
    offensive_threshold: float
    version: str
    device: str

    @classmethod
    def load(
        cls,
        path: Path | str | None = None,
        *,
        fast: bool = False,
        device: str = "auto",
        threads: int = 1,
    ) -> Self:
        """The artifact in the folder `path`, or the bundled one. `fast` uses the CNN alone."""
        artifact = Artifact.read(BUNDLED if path is None else path)
        return cls.from_artifact(artifact, fast=fast, device=device, threads=threads)

    @classmethod
    def from_artifact(
        cls, artifact: Artifact, *, fast: bool = False, device: str = "auto", threads: int = 1
    ) -> Self:
        device = networks.choose_device(device)
        second = None
        if artifact.default is not None and not fast:
            rescorer = networks.load_second_look(artifact, device, threads)
            second = SecondLook(rescorer, artifact.gate, artifact.default)
        tokenizer = Tokenizer.from_files(artifact.files)
        return cls(
            tokenizer=tokenizer,
            first_look=networks.load_first_look(artifact, tokenizer, device),
            calibration=artifact.fast,
            second_look=second,
            offensive_threshold=artifact.offensive_threshold,
            version=artifact.version,
            device=device,
        )

    @property
    def fast(self) -> bool:
        return self.second_look is None

    @property
    def threshold(self) -> float:
        return (self.second_look or self).calibration.threshold

    @property
    def digest(self) -> str:
        """Names everything but the text that a score depends on."""
        return f"{self.version}{self.fast:d}{self.device == 'cuda':d}"

    def plain_words(self, text: str) -> list[str]:
        return self.tokenizer.plain_words(text)

    def score(self, text: str) -> Result:
        return self.score_batch([text])[0]

    def score_batch(self, texts: Sequence[str]) -> Scores:
        if isinstance(texts, str):
            raise TypeError("score_batch takes a list of texts; for one text, call score")
        tokens = self.tokenizer.tokenize(texts)
        logits = self.first_look(tokens)
        second_looks = self._calibrate(tokens, logits)
        if not np.isfinite(logits).all():
            raise ScoringError(f"model {self.version} produced a score that is not a number")

        comments, probabilities = summarise(logits, tokens.bounds)
        sentences = np.empty(len(logits), SENTENCE_DTYPE)
        sentences["start"], sentences["end"] = tokens.offsets.T
        sentences["score"], sentences["offensive"] = probabilities.T
        return Scores(comments, sentences, tokens.bounds, self.threshold, second_looks)

    def _calibrate(self, tokens: Tokens, logits: Floats) -> int:
        """Make the threat logits final, in place; return how many took a second look."""
        counts = np.diff(tokens.bounds)
        counts = counts.astype(np.float32).repeat(counts)
        first = logits[:, Head.THREAT].copy()
        logits[:, Head.THREAT] = self.calibration.logits(counts, first, None)
        if self.second_look is None:
            return 0

        looked = np.flatnonzero(first >= self.second_look.gate)
        if len(looked):
            second = second_look.rescore(self.second_look.rescorer, tokens, looked)
            logits[looked, Head.DIRECT] = second[:, Head.DIRECT]
            logits[looked, Head.THREAT] = self.second_look.calibration.logits(
                counts[looked], first[looked], second[:, Head.THREAT]
            )
        return len(looked)
