"""The networks that find offence: two teachers, and the small CNN that learns from them.

Alone, the CNN would learn OLID's few rows by heart.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from flagline.model.classifier import Classifier
from flagline.model.pieces import CLOSING, OPENING
from flagline.model.scores import Head
from flagline.model.tensors import weights_of, with_weights
from flagline.model.tokenizer import Tokenizer
from flagline.model.weights import Floats, Weights
from flagline.training.bundling.stages import Stages
from flagline.training.bundling.teacher import OFFENCE, TARGETS, Subject, Teacher
from flagline.training.bundling.word_drills import word_drills
from flagline.training.evaluation.scored import Scored
from flagline.training.examples import UNKNOWN, Example, lot, texts_of
from flagline.training.fit import Schedule
from flagline.training.fit_encoder import Suspect, fit_encoder, predict
from flagline.training.fit_sentences import fit_sentences
from flagline.training.new_cnn import WIDTHS, new_cnn

OFFENCE_TEACHER = Schedule(epochs=1, learning_rate=6e-5, batch_size=32)  # a second epoch overfits
TARGET_TEACHER = Schedule(epochs=1, learning_rate=1.2e-4, batch_size=32)
CNN = Schedule(epochs=4, learning_rate=2e-3, batch_size=128)

_UNLABELLED_PUPILS = 60_000
_LONGEST_PUPIL = 200  # characters, as the teachers are slow
_LONGEST_PASSAGE = 160  # pieces: a whole tweet, even after dozens of mentions
_LABEL_SHARE = 0.25  # of an OLID row's soft label; the teachers have the rest
_OFFENSIVE_ENOUGH = 0.4  # for the teachers' word on its target to count


def offence_teacher(stages: Stages) -> Weights:
    return _trained(stages, OFFENCE, OFFENCE_TEACHER, stages.corpus.training.olid)


def target_teacher(stages: Stages) -> Weights:
    """It dwells on who is meant, and errs differently from the other."""
    training = stages.corpus.training
    aimed = _only_targets(training.labelled + training.unlabelled + training.olid)
    return _trained(stages, TARGETS, TARGET_TEACHER, training.olid + aimed)


def lessons(stages: Stages, first_look: Classifier, teachers: Mapping[Subject, Weights]) -> Weights:
    """The teachers' mean logits for OLID and some unlabelled `rows`, and for the word drills."""
    tokenizer, training = stages.pretrained.tokenizer, stages.corpus.training
    rows = _pupil_rows(first_look, training.unlabelled)
    pupils = _whole(tokenizer, training.olid + [training.unlabelled[row] for row in rows])
    pupils += _whole(tokenizer, _word_drills(stages))
    networks = (with_weights(Teacher(it, tokenizer.pieces), teachers[it]) for it in teachers)
    logits = [predict(network.to(stages.device).eval(), pupils) for network in networks]
    comments, words = np.split(np.mean(logits, axis=0), [len(training.olid) + len(rows)])
    return {"rows": rows, "logits": comments, "words": words}


def cnn(stages: Stages, taught: Weights) -> Weights:
    training = stages.corpus.training
    pupils = training.olid + [training.unlabelled[row] for row in taught["rows"]]
    rows = [_softened(*pair) for pair in zip(pupils, taught["logits"], strict=True)]
    rows += rows[: len(training.olid)]  # twice, or the word drills would drown them
    offensive = expit(taught["words"][:, Head.OFFENSIVE]).tolist()
    rows += [e._replace(offensive=p) for e, p in zip(_word_drills(stages), offensive, strict=True)]
    known = {example.id for example in pupils}
    rows += _only_targets([e for e in training.labelled + training.unlabelled if e.id not in known])
    network = new_cnn(stages.pretrained, widths=[3], hidden=16, embedding_size=96)
    network.pooled_dropout.p = 0.1
    network.reach = max(WIDTHS) - 1  # the padding that it will have beside the wider maps
    fit_sentences(
        network.to(stages.device),
        stages.pretrained.tokenizer,
        draw_epoch=lambda: list(rows),
        validation=stages.corpus.validation.olid,
        schedule=CNN,
        rng=stages.rng,
        report=stages.report,
    )
    return weights_of(network)


def _trained(stages: Stages, subject: Subject, schedule: Schedule, rows: list[Example]) -> Weights:
    tokenizer = stages.pretrained.tokenizer
    network = Teacher(subject, tokenizer.pieces).to(stages.device)
    fit_encoder(
        network,
        draw_epoch=lambda: _whole(tokenizer, rows),
        validation=_whole(tokenizer, stages.corpus.validation.olid),
        schedule=schedule,
        rng=stages.rng,
        report=stages.report,
    )
    return weights_of(network)


def _word_drills(stages: Stages) -> list[Example]:
    training = stages.corpus.training
    return word_drills(texts_of(training.unlabelled + training.labelled + training.olid))


def _only_targets(examples: Sequence[Example]) -> list[Example]:
    return [
        example._replace(threat=UNKNOWN, direct=UNKNOWN, offensive=UNKNOWN)
        for example in examples
        if not math.isnan(example.targeted)
    ]


def _pupil_rows(first_look: Classifier, examples: Sequence[Example]) -> NDArray[np.int64]:
    """Short comments, with more of those that the first CNN is unsure about."""
    rows = np.flatnonzero([len(example.text) < _LONGEST_PUPIL for example in examples])
    short = [examples[row] for row in rows.tolist()]
    offensive = Scored.of(first_look, short).probabilities[:, Head.OFFENSIVE]
    lots = np.array([lot(example.text[::-1]) for example in short])
    chosen = np.argsort(lots / np.sqrt(offensive * (1 - offensive) + 1e-3), kind="stable")
    return rows[chosen[:_UNLABELLED_PUPILS]]


def _softened(example: Example, logits: Floats) -> Example:
    offensive, targeted = expit(logits[[Head.OFFENSIVE, Head.TARGETED]]).tolist()
    if not example.source:  # only OLID's rows have none; the others' offence means other things
        offensive += _LABEL_SHARE * (example.offensive - offensive)
    if math.isnan(example.targeted) and offensive > _OFFENSIVE_ENOUGH:
        individual, group, other = softmax(logits[Head.INDIVIDUAL :]).tolist()
        example = example._replace(
            targeted=targeted, individual=individual, group=group, other=other
        )
    return example._replace(offensive=offensive)


def _whole(tokenizer: Tokenizer, examples: Sequence[Example]) -> list[Suspect]:
    """Each comment as one passage, whatever its sentences."""

    def opening(text: str) -> tuple[int, ...]:
        return (OPENING, *tokenizer.tokenize([text]).ids[:_LONGEST_PASSAGE].tolist(), CLOSING)

    return [Suspect(example, [opening(example.text)]) for example in examples]
