"""The networks that find offence: two teachers, and the small CNN that learns from them.

Alone, the CNN would learn OLID's few rows by heart.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from flagline.model.pieces import CLOSING, OPENING
from flagline.model.scores import Head
from flagline.model.tensors import weights_of, with_weights
from flagline.model.tokenizer import Tokenizer
from flagline.model.weights import Floats, Weights
from flagline.training import packaged
from flagline.training.bundling import drills, offence_drills
from flagline.training.bundling.corpus import Part
from flagline.training.bundling.stages import Stages
from flagline.training.bundling.teacher import OFFENCE, TARGETS, Subject, Teacher
from flagline.training.examples import UNKNOWN, Example, texts_of
from flagline.training.fit import Schedule
from flagline.training.fit_encoder import Suspect, fit_encoder, predict
from flagline.training.fit_sentences import fit_sentences
from flagline.training.new_cnn import EMBEDDING_SIZE, WIDTHS, new_cnn

# They err differently, so their mean is better than either.
TEACHERS = {
    OFFENCE: Schedule(epochs=1, learning_rate=7e-5, batch_size=32),  # more epochs add nothing
    TARGETS: Schedule(epochs=1, learning_rate=1.2e-4, batch_size=32),
}
CNN = Schedule(epochs=8, learning_rate=1.2e-2, batch_size=256, patience=8, weight_decay=0.03)

_LONGEST_PUPIL = 200  # characters: a long comment says little about any one of its sentences
_LONGEST_PASSAGE = 160  # pieces: a whole tweet, even after dozens of mentions
_RATING_SHARE = 0.5  # of the label that a teacher learns for an OLID row; its raters have the rest
_OFFENSIVE_ENOUGH = 0.4  # for the teachers' word on its target to count
_TWEET_COPIES = 4  # in an epoch: the other comments outnumber them by twelve to one


def teacher(stages: Stages, subject: Subject) -> Weights:
    tokenizer, training = stages.pretrained.tokenizer, stages.corpus.training
    rows = _with_ratings(training.olid) + _only_targets(training.labelled + training.unlabelled)
    network = Teacher(subject, tokenizer.pieces).to(stages.device)
    fit_encoder(
        network,
        draw_epoch=lambda: _whole(tokenizer, rows),
        validation=_whole(tokenizer, stages.corpus.validation.olid),
        schedule=TEACHERS[subject],
        rng=stages.rng,
        report=stages.report,
    )
    return weights_of(network)


def new_drills(stages: Stages) -> Weights:
    start, training = stages.pretrained, stages.corpus.training
    tweets, others = texts_of(training.olid), texts_of(_short_comments(training))
    embeddings = start.embeddings(EMBEDDING_SIZE)
    return offence_drills.make(start.tokenizer, tweets, others, embeddings, stages.rng)


def lessons(stages: Stages, subject: Subject, trained: Weights, drilled: Weights) -> Weights:
    """One teacher's logits for OLID and the short `comments`, and for the `drills`."""
    tokenizer, training = stages.pretrained.tokenizer, stages.corpus.training
    network = with_weights(Teacher(subject, tokenizer.pieces), trained).to(stages.device).eval()
    return {
        "comments": predict(network, _whole(tokenizer, training.olid + _short_comments(training))),
        "drills": drills.logits_of(network, drills.sentences_of(drilled)),
    }


def cnn(stages: Stages, drilled: Weights, taught: Sequence[Weights]) -> Weights:
    training = stages.corpus.training
    mean = {name: np.stack([each[name] for each in taught]).mean(axis=0) for name in taught[0]}
    pupils = zip(training.olid + _short_comments(training), mean["comments"], strict=True)
    rows = [_softened(*pair) for pair in pupils]
    rows += rows[: len(training.olid)] * (_TWEET_COPIES - 1)

    network = new_cnn(stages.pretrained, widths=[3], hidden=16, embedding_size=96)
    network.input_dropout.p, network.pooled_dropout.p = 0.1, 0  # the drills vary enough
    network.reach = max(WIDTHS) - 1  # the padding that it will have beside the wider maps
    fit_sentences(
        network.to(stages.device),
        stages.pretrained.tokenizer,
        draw_epoch=lambda: [offence_drills.censored(row, stages.rng) for row in rows],
        validation=stages.corpus.validation.olid,
        schedule=CNN,
        rng=stages.rng,
        report=stages.report,
        other_losses=offence_drills.losses(network, drilled, mean["drills"], stages.rng),
    )
    return weights_of(network)


def _short_comments(training: Part) -> list[Example]:
    return [e for e in training.labelled + training.unlabelled if len(e.text) < _LONGEST_PUPIL]


def _with_ratings(tweets: Sequence[Example]) -> list[Example]:
    ratings = packaged.olid_ratings()

    def rated(tweet: Example) -> float:
        gap = ratings.get(tweet.id, tweet.offensive) - tweet.offensive
        return tweet.offensive + _RATING_SHARE * gap

    return [tweet._replace(offensive=rated(tweet)) for tweet in tweets]


def _only_targets(examples: Sequence[Example]) -> list[Example]:
    """Outside OLID, offence means other things."""
    return [
        example._replace(threat=UNKNOWN, direct=UNKNOWN, offensive=UNKNOWN)
        for example in examples
        if not math.isnan(example.targeted)
    ]


def _softened(example: Example, logits: Floats) -> Example:
    offensive, targeted = expit(logits[[Head.OFFENSIVE, Head.TARGETED]]).tolist()
    if math.isnan(example.targeted) and offensive > _OFFENSIVE_ENOUGH:
        individual, group, other = softmax(logits[Head.INDIVIDUAL :]).tolist()
        example = example._replace(
            targeted=targeted, individual=individual, group=group, other=other
        )
    return example._replace(threat=UNKNOWN, direct=UNKNOWN, offensive=offensive)


def _whole(tokenizer: Tokenizer, examples: Sequence[Example]) -> list[Suspect]:
    """Each comment as one passage, whatever its sentences."""

    def opening(text: str) -> tuple[int, ...]:
        return (OPENING, *tokenizer.tokenize([text]).ids[:_LONGEST_PASSAGE].tolist(), CLOSING)

    return [Suspect(example, [opening(example.text)]) for example in examples]
