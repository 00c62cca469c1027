"""Sentences for the second look to teach the CNN with: real ones, and many more made from them.

The CNN has too little structure to learn from the labelled rows who is speaking or what is
negated. It learns more from near misses, and the second look can score those cheaply.
"""

import itertools
import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from flagline.model.classifier import Classifier
from flagline.model.cnn import Cnn
from flagline.model.pieces import CLOSING, OPENING
from flagline.model.scores import Head
from flagline.model.weights import Floats, Weights
from flagline.training.bundling.mutations import Mutator, Sentence
from flagline.training.bundling.surroundings import Surroundings
from flagline.training.examples import Example
from flagline.training.fit_encoder import Suspect, predict
from flagline.training.precision import fast_arithmetic

_REAL, _PARENTS = 90_000, 45_000  # the real ones are the most suspicious
_LONGEST_PARENT = 32
_CLOSE_CALLS, _REAL_PREFERENCE = 70_000, 3

_TEMPERATURE = 2  # so that the order among the unlikely sentences is taught too
_THREAT_WEIGHT, _DIRECT_WEIGHT = 6, 0.3
_ROUGH_SHARE, _CLUTTERED_SHARE, _RUN_ON_SHARE, _PADDED_SHARE = 0.07, 0.15, 0.3, 0.6


def make(
    first_look: Classifier, texts: Sequence[str], embeddings: Tensor, count: int, rng: random.Random
) -> list[Sentence]:
    tokens = first_look.tokenizer.tokenize(texts)
    spans = tokens.spans[np.argsort(-first_look.first_look(tokens)[:, Head.THREAT])]
    ranked = list(dict.fromkeys(sentences_of({"ids": tokens.ids, "spans": spans})))
    parents = [sentence for sentence in ranked[:_PARENTS] if len(sentence) <= _LONGEST_PARENT]
    mutate = Mutator(parents, embeddings, rng)
    return list(dict.fromkeys([*ranked[:_REAL], *(mutate() for _ in range(count))]))


def scored(sentences: Sequence[Sentence], second_look: nn.Module) -> Weights:
    return packed(sentences) | {"logits": logits_of(second_look, sentences)}


def reviewed(drills: Weights, teacher: nn.Module, rng: random.Random) -> Weights:
    """The teacher has an equal say on the `close_calls`. It is too slow to read them all."""
    sentences, logits = sentences_of(drills), drills["logits"].copy()
    beliefs = expit(logits[:, Head.THREAT])
    closeness = beliefs**0.75 * (1 - beliefs) ** 0.5
    closeness[:_REAL] *= _REAL_PREFERENCE
    lots = np.array([rng.expovariate(1) for _ in sentences])
    rows = np.argsort(lots / closeness)[:_CLOSE_CALLS]
    logits[rows] = (logits[rows] + logits_of(teacher, [sentences[row] for row in rows])) / 2
    return drills | {"logits": logits, "close_calls": rows}


def close_calls(drills: Weights, around: Surroundings, rng: random.Random) -> list[Suspect]:
    """Mostly in small talk or clutter, but labelled as they were scored alone.

    The labelled rows cannot teach this: the second look is too sure of them for padding to matter.
    """
    sentences, beliefs = sentences_of(drills), expit(drills["logits"])

    def suspect(row: int) -> Suspect:
        pad = rng.random() < _PADDED_SHARE
        passage = around.padded(sentences[row]) if pad else _varied(sentences[row], around, rng)
        return Suspect(Example("", *beliefs[row].tolist()), [(OPENING, *passage, CLOSING)])

    return [suspect(row) for row in drills["close_calls"].tolist()]


def losses(
    cnn: Cnn, drills: Weights, around: Surroundings, at_once: int, rng: random.Random
) -> Iterator[Tensor]:
    """How far the CNN is from the second look, on one batch after another, without end."""
    sentences = sentences_of(drills)
    for rows in batches(len(sentences), at_once, rng):
        batch = packed([_varied(sentences[row], around, rng) for row in rows])
        with fast_arithmetic(cnn):
            logits = cnn(**batch).float()
        yield _loss(logits, logits.new_tensor(drills["logits"][rows]))


def batches(rows: int, at_once: int, rng: random.Random) -> Iterator[list[int]]:
    while True:
        order = rng.sample(range(rows), rows)
        yield from (order[start : start + at_once] for start in range(0, rows, at_once))


def _loss(said: Tensor, taught: Tensor) -> Tensor:
    threat, direct = Head.THREAT, Head.DIRECT
    softened = torch.sigmoid(taught[:, threat] / _TEMPERATURE)
    on_threat = binary_cross_entropy_with_logits(said[:, threat] / _TEMPERATURE, softened)
    beliefs = taught.sigmoid()
    on_kind = binary_cross_entropy_with_logits(
        said[:, direct], beliefs[:, direct], beliefs[:, threat]
    )
    return _THREAT_WEIGHT * on_threat + _DIRECT_WEIGHT * on_kind


def _varied(sentence: Sentence, around: Surroundings, rng: random.Random) -> Sentence:
    if rng.random() < _ROUGH_SHARE:
        return around.roughened(sentence)
    if rng.random() < _CLUTTERED_SHARE:
        return around.cluttered(sentence)
    return around.run_on(sentence) if rng.random() < _RUN_ON_SHARE else sentence


def logits_of(encoder: nn.Module, sentences: Sequence[Sentence]) -> Floats:
    unlabelled = Example("")
    return predict(encoder, [Suspect(unlabelled, [(OPENING, *s, CLOSING)]) for s in sentences])


def sentences_of(drills: Weights) -> list[Sentence]:
    return [tuple(drills["ids"][first:last].tolist()) for first, last in drills["spans"].tolist()]


def packed(sentences: Sequence[Sentence]) -> Weights:
    """End to end, as the CNN reads them."""
    ends = np.cumsum([len(sentence) for sentence in sentences], dtype=np.int32)
    ids = np.fromiter(itertools.chain.from_iterable(sentences), np.int32)
    return {"ids": ids, "spans": np.column_stack([np.append(np.int32(0), ends[:-1]), ends])}
