"""`flagline train`: labelled rows to a calibrated artifact, whatever the architecture."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
import torch

from flagline.model.artifact import BUNDLED, CNN_FILE, Artifact
from flagline.model.calibration import Calibration
from flagline.model.errors import FlaglineError
from flagline.model.published.options import ConvolutionOptions, LinearOptions, RecurrentOptions
from flagline.model.scores import Head
from flagline.model.weights import pack
from flagline.training import card, pretrained
from flagline.training.architectures import Choice, CnnOptions
from flagline.training.augment import Augmenter
from flagline.training.calibrate import best_f1_threshold, calibrate, with_thresholds
from flagline.training.examples import Example, labels_of, split, texts_of, with_threat_label
from flagline.training.fit import Report, Schedule, named
from flagline.training.fit_sentences import fit_sentences
from flagline.training.job import Job
from flagline.training.new_cnn import new_cnn
from flagline.training.published.fit_linear import fit_linear
from flagline.training.published.fit_neural import fit_neural

VALIDATION_SHARE = 0.1
FEWEST_OF_A_CLASS = 5


@dataclass(frozen=True)
class Trainer:
    device: str
    report: Report
    embeddings: Path | None = None

    def train(
        self, choice: Choice, examples: Sequence[Example], seed: int, name: str = ""
    ) -> Artifact:
        return _trained(self._job(examples, seed, name or str(choice)), choice)

    def train_with_card(self, choice: Choice, examples: Sequence[Example], seed: int) -> Artifact:
        job = self._job(examples, seed, str(choice))
        data = card.own_data(choice, len(job.training), self.embeddings)
        return card.with_card(_trained(job, choice), data, {"Held-out rows": job.validation})

    def _job(self, examples: Sequence[Example], seed: int, name: str) -> Job:
        torch.manual_seed(seed)
        rng, report = random.Random(seed), named(self.report, name)
        return Job(*_split(examples), self._start, self.embeddings, self.device, rng, report)

    @cached_property
    def _start(self) -> pretrained.Pretrained:
        return pretrained.from_artifact(Artifact.read(BUNDLED))


def _trained(job: Job, choice: Choice) -> Artifact:
    files = job.start.tokenizer.to_files() | _fit(job, choice)
    return _calibrated(Artifact(choice.architecture, files, Calibration()), job.validation)


def _fit(job: Job, choice: Choice) -> dict[str, bytes]:
    options = choice.options
    if isinstance(options, ConvolutionOptions | RecurrentOptions):
        return fit_neural(job, options).to_files()
    if isinstance(options, LinearOptions):
        return fit_linear(job, options).to_files()
    assert isinstance(options, CnnOptions)
    return {CNN_FILE: _fit_cnn(job, options)}


def _fit_cnn(job: Job, options: CnnOptions) -> bytes:
    cnn = new_cnn(job.start, options.maps).to(job.device)
    augment = Augmenter([e.text for e in job.training if e.threat == 0 and len(e.text) < 80])
    fit_sentences(
        cnn,
        job.start.tokenizer,
        draw_epoch=lambda: [augment(example, job.rng) for example in job.training],
        validation=job.validation,
        schedule=Schedule(
            options.epochs, options.learning_rate, job.batch_size(options.batch_size)
        ),
        rng=job.rng,
        report=job.report,
    )
    return pack(job.finished(cnn))


def _calibrated(artifact: Artifact, validation: Sequence[Example]) -> Artifact:
    held_out = with_threat_label(validation)
    labels, texts = [example.threat for example in held_out], texts_of(held_out)
    if len(set(labels)) < 2:
        return artifact
    return with_thresholds(
        calibrate(artifact, held_out),
        lambda classifier: best_f1_threshold(labels, classifier.score_batch(texts).threat),
    )


def _split(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Both parts get both classes of the first head that has labels."""
    labels = labels_of(examples)
    head = Head(int(np.argmax((~np.isnan(labels)).any(axis=0))))
    classes = [set(compress(texts_of(examples), labels[:, head] == label)) for label in (0, 1)]
    if min(map(len, classes)) < FEWEST_OF_A_CLASS:
        raise FlaglineError(
            f"training needs at least {FEWEST_OF_A_CLASS} different comments of each class, but "
            f"{head.name.lower()} is 1 for {len(classes[1])} and 0 for {len(classes[0])}"
        )
    labelled = [e for e, row in zip(examples, labels, strict=True) if not np.isnan(row).all()]
    for share in (VALIDATION_SHARE, 0.2, 0.3, 0.5):
        training, validation = split(labelled, share)
        if all({0, 1} <= set(labels_of(part)[:, head]) for part in (training, validation)):
            return training, validation
    raise FlaglineError("too few comments to hold some of each class out; label more")
