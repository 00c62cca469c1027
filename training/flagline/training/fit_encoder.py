"""Fine-tunes the second look on the passages that the CNN would send it."""

import random
from collections.abc import Callable, Sequence
from itertools import batched, chain
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from flagline.model.classifier import Classifier
from flagline.model.scores import Head
from flagline.model.second_look import Passage, passages
from flagline.training.examples import Example, labels_of, texts_of
from flagline.training.fit import Report, Schedule, fit
from flagline.training.fit_sentences import quality
from flagline.training.losses import labelled_loss, pool
from flagline.training.precision import fast_arithmetic

_HEAD_WEIGHTS = np.array([1, 0.2, 1, 0.5, 0.5, 0.5, 0.5], np.float32)
# A comment's second most suspicious sentence is read too, if the CNN's logit is above this.
_RUNNER_UP_LOGIT = -1.0
_READ_AT_ONCE = {"cpu": 32, "cuda": 1024}


class Suspect(NamedTuple):
    example: Example
    passages: list[Passage]


def suspects(cnn: Classifier, examples: Sequence[Example]) -> list[Suspect]:
    """Each comment that has words, with the one or two passages most likely to hold its threat."""
    tokens = cnn.tokenizer.tokenize(texts_of(examples))
    logits = cnn.first_look(tokens)[:, Head.THREAT]
    found = []
    for example, first, last in zip(examples, tokens.bounds[:-1], tokens.bounds[1:], strict=True):
        ranked = first + np.argsort(-logits[first:last])[:2]
        chosen = ranked[(ranked == ranked[:1]) | (logits[ranked] > _RUNNER_UP_LOGIT)]
        if len(chosen):
            found.append(Suspect(example, list(dict.fromkeys(passages(tokens, chosen)))))
    return found


def fit_encoder(
    encoder: nn.Module,
    *,
    draw_epoch: Callable[[], list[Suspect]],
    validation: Sequence[Suspect],
    schedule: Schedule,
    rng: random.Random,
    report: Report,
) -> None:
    # Frozen, the embeddings keep words that training never saw near their synonyms.
    encoder.get_submodule("bert.embeddings").requires_grad_(False)

    def quarters(comments: Sequence[Suspect]) -> list[Sequence[Suspect]]:
        return list(batched(comments, schedule.batch_size // 4, strict=False))

    def batches() -> list[Sequence[Suspect]]:
        drawn = draw_epoch()
        rng.shuffle(drawn)
        # Four parts of different lengths make a batch: little padding, and no batch of one style.
        drawn.sort(key=_length)
        parts = quarters(drawn)
        rng.shuffle(parts)
        return [list(chain(*four)) for four in batched(parts, 4, strict=False)]

    def loss(batch: Sequence[Suspect]) -> Tensor:
        with fast_arithmetic(encoder):
            logits = torch.cat([_comment_logits(encoder, part) for part in quarters(batch)])
        examples = [suspect.example for suspect in batch]
        heads = slice(logits.shape[1])
        weights = np.outer([example.weight for example in examples], _HEAD_WEIGHTS[heads])
        labels = logits.new_tensor(labels_of(examples)[:, heads])
        return labelled_loss(logits, labels, logits.new_tensor(weights))

    def validate() -> float:
        return quality(predict(encoder, validation), labels_of([s.example for s in validation]))

    fit(encoder, batches=batches, loss=loss, validate=validate, schedule=schedule, report=report)


@torch.no_grad()
def predict(encoder: nn.Module, comments: Sequence[Suspect]) -> NDArray[np.float32]:
    heads = encoder.get_parameter("heads.bias")
    logits = np.empty((len(comments), len(heads)), np.float32)
    at_once = _READ_AT_ONCE[heads.device.type]
    by_length = np.argsort([_length(suspect) for suspect in comments], kind="stable")
    with fast_arithmetic(encoder):
        for start in range(0, len(comments), at_once):
            part = by_length[start : start + at_once]
            logits[part] = _comment_logits(encoder, [comments[i] for i in part]).cpu().numpy()
    return logits


def _comment_logits(encoder: nn.Module, batch: Sequence[Suspect]) -> Tensor:
    bounds = np.cumsum([0, *(len(suspect.passages) for suspect in batch)])
    logits = encoder([passage for suspect in batch for passage in suspect.passages])
    return pool(logits.float(), bounds)


def _length(suspect: Suspect) -> int:
    return max(map(len, suspect.passages))
