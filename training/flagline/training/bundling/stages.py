"""The networks that find threats, in the order in which they teach each other.

A first CNN finds each comment's suspicious passages. A large teacher learns from those.
The two together then label the data again, softly, for the second look. It and the teacher score
the drills, from which the two networks that ship learn; then it alone teaches the CNN again.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor, nn

from flagline.model.classifier import Classifier
from flagline.model.cnn import Cnn
from flagline.model.encoder import Encoder
from flagline.model.scores import Head, Scores
from flagline.model.tensors import weights_of, with_weights
from flagline.model.weights import Weights
from flagline.training import fit_encoder, packaged
from flagline.training.augment import Augmenter
from flagline.training.bundling import drills
from flagline.training.bundling.corpus import EVERYDAY_SOURCE, Corpus, has_offence_label
from flagline.training.bundling.surroundings import Surroundings
from flagline.training.bundling.teacher import THREATS, Teacher
from flagline.training.examples import Example, texts_of
from flagline.training.fit import Report, Schedule
from flagline.training.fit_sentences import fit_sentences
from flagline.training.new_cnn import EMBEDDING_SIZE, new_cnn
from flagline.training.pretrained import Pretrained

FIRST_CNN = Schedule(epochs=3, learning_rate=2e-3, batch_size=128)
TEACHER = Schedule(epochs=1, learning_rate=4e-5, batch_size=32)
SECOND_LOOK = Schedule(epochs=3, learning_rate=1.5e-4, batch_size=32)
HARDENED_LOOK = Schedule(epochs=1, learning_rate=7e-5, batch_size=32)
THREAT_CNN = Schedule(epochs=8, learning_rate=2.5e-3, batch_size=40, patience=8)
POLISHED_CNN = Schedule(epochs=4, learning_rate=3e-3, batch_size=48)

SECOND_LOOK_LAYERS = 6
THREAT_HIDDEN = 48
MUTATIONS, LAST_MUTATIONS = 330_000, 500_000
_TAUGHT_UNLABELLED = 16_000  # those that the first CNN finds most suspicious
_LARGEST_EMBEDDING = 6.5  # the usual length is 4
_HARDENED_SHARE = 0.8  # of the way that the weights moved: all of it costs accuracy on clean text
_AT_ONCE, _LAST_AT_ONCE = 256, 2048  # drills beside each batch of comments
_LAST_DRILLS_WEIGHT = 8
_TEACHER_SHARE = 0.8  # of the ensemble's logit; the first CNN has the rest
_LABEL_SHARE = 0.5  # of a labelled row's soft label; the ensemble has the rest


@dataclass(frozen=True)
class Stages:
    corpus: Corpus
    pretrained: Pretrained
    device: str
    rng: random.Random
    report: Report

    def first_cnn(self) -> Weights:
        training = self.corpus.training
        return self.train_cnn(FIRST_CNN, training.labelled + training.written)

    def teacher(self, first_look: Classifier) -> Weights:
        training = self.corpus.training
        rows = training.labelled + training.written + self._easy(1000)
        return self.train_encoder(
            Teacher(THREATS, self.pretrained.tokenizer.pieces), TEACHER, first_look, lambda: rows
        )

    def lessons(self, first_look: Classifier, teacher: Weights) -> Weights:
        """The ensemble's logits for the labelled rows and the most suspicious unlabelled ones."""
        scores = first_look.score_batch(texts_of(self._everyone))
        rows = self._pupil_rows(scores)
        pupils = fit_encoder.suspects(first_look, [self._everyone[row] for row in rows])
        logits = fit_encoder.predict(self._teacher_with(teacher), pupils)
        return {"rows": rows, "teacher": logits, "first": _logit(scores.threat[rows])}

    def second_look(self, first_look: Classifier, lessons: Weights) -> Weights:
        labelled, unlabelled = self._taught(lessons)
        likely = [example for example in labelled + unlabelled if example.threat > 0.02]
        unlikely = [example for example in labelled + unlabelled if example.threat <= 0.02]
        written = {example.id for example in self.corpus.training.written}
        likely += [example for example in unlikely if example.id in written]
        unlikely = [example for example in unlikely if example.id not in written]

        start = Encoder.from_weights(self.pretrained.first_layers(SECOND_LOOK_LAYERS))
        return self.train_encoder(
            start, SECOND_LOOK, first_look, lambda: likely + self._share(unlikely, 0.35)
        )

    def drills(self, first_look: Classifier, encoder: Weights, count: int) -> Weights:
        embeddings = self.pretrained.embeddings(EMBEDDING_SIZE)
        sentences = drills.make(first_look, texts_of(self._everyone), embeddings, count, self.rng)
        return drills.scored(sentences, Encoder.from_weights(encoder).to(self.device).eval())

    def reviewed_drills(self, drilled: Weights, teacher: Weights) -> Weights:
        return drills.reviewed(drilled, self._teacher_with(teacher), self.rng)

    def hardened_look(
        self, first_look: Classifier, lessons: Weights, encoder: Weights, drilled: Weights
    ) -> Weights:
        """A last lesson, in which most passages come with clutter or padding."""
        labelled, unlabelled = self._taught(lessons)
        rows = self._share(labelled, 0.55) + self._share(unlabelled, 0.1)
        heavy = replace(self._augmenter, cluttered_share=0.4, padded_share=0.25)
        drawn = fit_encoder.suspects(first_look, [heavy(row, self.rng) for row in rows])
        drawn += drills.close_calls(drilled, self._surroundings(first_look), self.rng)
        start = Encoder.from_weights(encoder)
        hardened = self._fitted_encoder(start, HARDENED_LOOK, first_look, lambda: drawn)
        return {
            name: old + _HARDENED_SHARE * (hardened[name] - old) for name, old in encoder.items()
        }

    def threat_cnn(self, first_look: Classifier, lessons: Weights, drilled: Weights) -> Weights:
        labelled, taught = self._taught(lessons)
        rest = self._presumed_harmless(but=taught)

        def draw() -> list[Example]:
            return self._threat_epoch(labelled + self._share(taught, 0.3), rest)

        cnn = new_cnn(self.pretrained, hidden=THREAT_HIDDEN).to(self.device)
        cnn.input_dropout.p, cnn.pooled_dropout.p = 0, 0.15  # the drills vary enough
        losses = drills.losses(cnn, drilled, self._surroundings(first_look), _AT_ONCE, self.rng)
        return _without_outliers(self._fitted(cnn, THREAT_CNN, draw, losses))

    def polished_cnn(self, first_look: Classifier, threats: Weights, drilled: Weights) -> Weights:
        """A last lesson from the look that ships, in large batches of new drills."""
        training, rest = self.corpus.training, self._presumed_harmless(but=[])

        def draw() -> list[Example]:
            return self._threat_epoch(training.labelled + training.written, rest)

        cnn = Cnn.from_weights(threats).to(self.device)
        cnn.input_dropout.p, cnn.pooled_dropout.p = 0, 0.05
        around = self._surroundings(first_look)
        losses = drills.losses(cnn, drilled, around, _LAST_AT_ONCE, self.rng)
        heavier = (_LAST_DRILLS_WEIGHT * loss for loss in losses)
        return _without_outliers(self._fitted(cnn, POLISHED_CNN, draw, heavier))

    def train_cnn(self, schedule: Schedule, labelled: list[Example]) -> Weights:
        training, rest = self.corpus.training, self._presumed_harmless(but=[])
        offence = [e._replace(threat=0) for e in training.unlabelled if has_offence_label(e)]
        # Davidson et al.'s tweets were found by searching for slurs, so few of them are drawn.
        offence = [example for example in offence if example.source != "twitter"]

        def draw() -> list[Example]:
            return self._augmented(labelled + self._share(rest, 0.12)) + training.olid + offence

        return self._fitted(new_cnn(self.pretrained).to(self.device), schedule, draw)

    def _fitted(
        self,
        cnn: Cnn,
        schedule: Schedule,
        draw: Callable[[], list[Example]],
        other_losses: Iterator[Tensor] | None = None,
    ) -> Weights:
        fit_sentences(
            cnn,
            self.pretrained.tokenizer,
            draw_epoch=draw,
            validation=self.corpus.validation.labelled,
            schedule=schedule,
            rng=self.rng,
            report=self.report,
            other_losses=other_losses,
        )
        return weights_of(cnn)

    def train_encoder(
        self,
        encoder: nn.Module,
        schedule: Schedule,
        first_look: Classifier,
        draw: Callable[[], list[Example]],
    ) -> Weights:
        def draw_suspects() -> list[fit_encoder.Suspect]:
            return fit_encoder.suspects(first_look, self._augmented(draw()))

        return self._fitted_encoder(encoder, schedule, first_look, draw_suspects)

    def _fitted_encoder(
        self,
        encoder: nn.Module,
        schedule: Schedule,
        first_look: Classifier,
        draw: Callable[[], list[fit_encoder.Suspect]],
    ) -> Weights:
        fit_encoder.fit_encoder(
            encoder.to(self.device),
            draw_epoch=draw,
            validation=fit_encoder.suspects(first_look, self.corpus.validation.labelled),
            schedule=schedule,
            rng=self.rng,
            report=self.report,
        )
        return weights_of(encoder)

    def _teacher_with(self, weights: Weights) -> Teacher:
        teacher = with_weights(Teacher(THREATS, self.pretrained.tokenizer.pieces), weights)
        return teacher.to(self.device).eval()

    def _pupil_rows(self, scores: Scores) -> NDArray[np.int64]:
        labelled = len(self._everyone) - len(self.corpus.training.unlabelled)
        suspicious = labelled + np.argsort(-scores.threat[labelled:])[:_TAUGHT_UNLABELLED]
        rows = np.concatenate([np.arange(labelled), suspicious])
        return np.compress(np.diff(scores.sentence_bounds)[rows] > 0, rows)

    def _taught(self, lessons: Weights) -> tuple[list[Example], list[Example]]:
        """The labelled and the unlabelled pupils, with soft threat labels."""
        teacher = lessons["teacher"][:, Head.THREAT]
        beliefs = expit(_TEACHER_SHARE * teacher + (1 - _TEACHER_SHARE) * lessons["first"])
        labelled, unlabelled = [], []
        for row, belief in zip(lessons["rows"], beliefs.tolist(), strict=True):
            example = self._everyone[row]
            if np.isnan(example.threat):
                unlabelled.append(example._replace(threat=belief))
            else:
                softened = _LABEL_SHARE * example.threat + (1 - _LABEL_SHARE) * belief
                labelled.append(example._replace(threat=softened))
        return labelled, unlabelled

    def _threat_epoch(self, labelled: list[Example], harmless: list[Example]) -> list[Example]:
        """With threat labels alone, and a few of the presumed `harmless` rows."""
        drawn = labelled + self._share(harmless, 0.06)
        return self._augmented([Example(e.text, e.threat, e.direct) for e in drawn])

    def _presumed_harmless(self, but: Sequence[Example]) -> list[Example]:
        known = {example.id for example in but}
        rest = (e for e in self.corpus.training.unlabelled if e.id not in known)
        return [example._replace(threat=0) for example in rest if len(example.text) < 600]

    def _surroundings(self, first_look: Classifier) -> Surroundings:
        training, (rehearsed, _) = self.corpus.training, packaged.ordinary()
        chat = [example for example in training.unlabelled if example.source == EVERYDAY_SOURCE]
        sources = [texts_of(examples) for examples in (rehearsed, chat, training.written)]
        return Surroundings(first_look, sources, self.rng)

    def _easy(self, count: int) -> list[Example]:
        drawn = self.rng.sample(self.corpus.training.unlabelled, count)
        return [example._replace(threat=0) for example in drawn]

    def _share(self, examples: Sequence[Example], share: float) -> list[Example]:
        return self.rng.sample(examples, round(share * len(examples)))

    def _augmented(self, examples: Sequence[Example]) -> list[Example]:
        return [self._augmenter(example, self.rng) for example in examples]

    @cached_property
    def _everyone(self) -> list[Example]:
        training = self.corpus.training
        return training.labelled + training.written + training.unlabelled

    @cached_property
    def _augmenter(self) -> Augmenter:
        unlabelled = self.corpus.training.unlabelled
        plain = [e.text for e in unlabelled if e.source in ("reddit", "civil") and len(e.text) < 80]
        return Augmenter(plain)


def _without_outliers(cnn: Weights) -> Weights:
    """One huge embedding would set the int8 table's scale, and blur all the others."""
    table = torch.tensor(cnn["embedding.weight"]).renorm(2, 0, _LARGEST_EMBEDDING)
    return cnn | {"embedding.weight": table.numpy()}


def _logit(probabilities: np.ndarray) -> np.ndarray:
    return torch.logit(torch.tensor(probabilities), eps=1e-6).numpy()
