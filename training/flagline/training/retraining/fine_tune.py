"""Teaches the CNN and the second look the decisions; their present selves keep them steady.

Decisions come mostly from flagged comments, so alone they would teach that everything is
suspicious, or that nothing is. Each epoch therefore mixes in packaged sentences, labelled with
what the network said of them before this round.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit, softmax

from flagline.model import weights
from flagline.model.artifact import CNN_FILE, SECOND_LOOK_FILE, Artifact
from flagline.model.classifier import Classifier
from flagline.model.cnn import Cnn
from flagline.model.encoder import Encoder
from flagline.model.pieces import Ids
from flagline.model.scores import Head
from flagline.model.tensors import weights_of
from flagline.model.tokenizer import Tokenizer
from flagline.training import fit_encoder, fit_sentences, packaged
from flagline.training.calibrate import recalibrate
from flagline.training.examples import Example, labels_of, texts_of
from flagline.training.export import with_second_look
from flagline.training.fit import Report, Schedule, named
from flagline.training.retraining.decisions import Parts

# The large epsilon lets a word that is seen often move far, and one seen once hardly at all.
CNN = Schedule(epochs=4, learning_rate=1e-2, batch_size=64, weight_decay=0, epsilon=1e-2)
SECOND_LOOK = Schedule(epochs=2, learning_rate=1.5e-4, batch_size=32, weight_decay=0)
_TUNED_LAYERS = 3  # of the second look, from the top
_FAMILIAR = 20  # uses in the packaged sentences at which a piece learns at half speed
_FEWEST_SEEN = 400  # decisions in an epoch: fewer are repeated
_CALIBRATION_INERTIA = 100.0


def fine_tune(
    current: Artifact, parts: Parts, *, seed: int, device: str, report: Report
) -> Artifact:
    torch.manual_seed(seed)
    rng = random.Random(seed)
    known = packaged.written() + packaged.ordinary()[0]

    cnn = _tuned_cnn(current, parts, known, device, rng, report)
    candidate = replace(current, files={**current.files, CNN_FILE: weights.pack(weights_of(cnn))})
    if current.default is not None:
        encoder = _tuned_encoder(candidate, parts, known, device, rng, report)
        candidate = replace(with_second_look(candidate, encoder), default=current.default)
    if not parts.tuning:
        return candidate
    return recalibrate(candidate, parts.tuning, _CALIBRATION_INERTIA)


def _tuned_cnn(
    current: Artifact,
    parts: Parts,
    known: Sequence[Example],
    device: str,
    rng: random.Random,
    report: Report,
) -> Cnn:
    tokenizer = Tokenizer.from_files(current.files)
    cnn = Cnn.from_weights(weights.unpack(current.files[CNN_FILE])).to(device).eval()

    def taught(examples: Sequence[Example]) -> list[Example]:
        return _fill_labels(examples, fit_sentences.predict(cnn, tokenizer, texts_of(examples)))

    decided, rehearsed = taught(parts.training), taught([Example(e.text) for e in known])
    _learn_only_words(cnn, tokenizer.tokenize(texts_of(known)).ids)
    fit_sentences.fit_sentences(
        cnn,
        tokenizer,
        draw_epoch=_mixer(decided, rehearsed, 3, rng),
        validation=parts.tuning or parts.training,
        schedule=CNN,
        rng=rng,
        report=named(report, "CNN"),
    )
    return cnn


def _learn_only_words(cnn: Cnn, known: Ids) -> None:
    """Left free, the CNN drifts a little on all text each round, and the rounds add up.

    So only the embeddings move, and least those of the pieces that it already knows well.
    """
    cnn.input_dropout.p = cnn.pooled_dropout.p = 0  # or it could not match its own answers
    cnn.requires_grad_(False)
    table = cnn.embedding.weight.requires_grad_(True)
    freedom = table.new_tensor(1 / (1 + np.bincount(known, minlength=len(table)) / _FAMILIAR))
    table.register_hook(lambda gradient: gradient * freedom[:, None])  # type: ignore[no-untyped-call]


def _tuned_encoder(
    candidate: Artifact,
    parts: Parts,
    known: Sequence[Example],
    device: str,
    rng: random.Random,
    report: Report,
) -> Encoder:
    first_look = Classifier.from_artifact(candidate, fast=True, device=device)
    encoder = Encoder.from_weights(weights.unpack(candidate.files[SECOND_LOOK_FILE]))
    encoder.to(device).eval()
    encoder.bert.encoder.layer[:-_TUNED_LAYERS].requires_grad_(False)

    decided = fit_encoder.suspects(first_look, parts.training)
    needed = min(len(known), SECOND_LOOK.epochs * max(len(decided), _FEWEST_SEEN))
    drawn = fit_encoder.suspects(first_look, [Example(e.text) for e in rng.sample(known, needed)])
    labelled = _fill_labels([each.example for each in drawn], fit_encoder.predict(encoder, drawn))
    rehearsed = [each._replace(example=e) for each, e in zip(drawn, labelled, strict=True)]
    fit_encoder.fit_encoder(
        encoder,
        draw_epoch=_mixer(decided, rehearsed, 1, rng),
        validation=fit_encoder.suspects(first_look, parts.tuning) or decided,
        schedule=SECOND_LOOK,
        rng=rng,
        report=named(report, "Second look"),
    )
    return encoder


def _mixer[Row](
    decided: list[Row], rehearsed: list[Row], rehearsed_for_each: int, rng: random.Random
) -> Callable[[], list[Row]]:
    seen = decided * max(1, round(_FEWEST_SEEN / max(len(decided), 1)))
    return lambda: seen + rng.sample(rehearsed, min(len(rehearsed), rehearsed_for_each * len(seen)))


def _fill_labels(examples: Sequence[Example], logits: NDArray[np.float32]) -> list[Example]:
    """Where a label is unknown, the network's own answer stands in."""
    labels, beliefs = labels_of(examples)[:, : logits.shape[1]], expit(logits)
    if logits.shape[1] > Head.INDIVIDUAL:
        beliefs[:, Head.INDIVIDUAL :] = softmax(logits[:, Head.INDIVIDUAL :], axis=1)
    filled = np.where(np.isnan(labels), beliefs, labels).tolist()
    return [
        Example(example.text, *row)._replace(weight=example.weight)
        for example, row in zip(examples, filled, strict=True)
    ]
