"""Trains a network that scores sentences, on every head for which the examples have labels."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import batched

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score
from torch import Tensor, nn

from flagline.model.scores import Head
from flagline.model.tokenizer import Tokenizer
from flagline.training.examples import Example, labels_of, texts_of
from flagline.training.fit import Report, Schedule, fit
from flagline.training.losses import labelled_loss, pool

# How much each Head counts in the loss.
_HEAD_WEIGHTS = np.array([1, 0.3, 0.5, 0.5, 0.5, 0.5, 0.5], np.float32)
_NO_SENTENCE = -20.0


def fit_sentences(
    network: nn.Module,
    tokenizer: Tokenizer,
    *,
    draw_epoch: Callable[[], list[Example]],
    validation: Sequence[Example],
    schedule: Schedule,
    rng: random.Random,
    report: Report,
    class_weights: NDArray[np.float32] | None = None,
    other_losses: Iterator[Tensor] | None = None,
) -> None:
    """`class_weights` has a row for "no" and one for "yes", and a column for each Head.

    Each step adds the next of `other_losses` to its own.
    """

    def batches() -> list[Sequence[Example]]:
        examples = draw_epoch()
        rng.shuffle(examples)
        return list(batched(examples, schedule.batch_size, strict=False))

    def loss(batch: Sequence[Example]) -> Tensor:
        logits = _comment_logits(network, tokenizer, texts_of(batch))
        weights = np.outer([example.weight for example in batch], _HEAD_WEIGHTS)
        labels = labels_of(batch)
        if class_weights is not None:
            weights *= np.where(labels >= 0.5, class_weights[1], class_weights[0])
        own = labelled_loss(logits, logits.new_tensor(labels), logits.new_tensor(weights))
        return own + next(other_losses) if other_losses else own

    def validate() -> float:
        return quality(predict(network, tokenizer, texts_of(validation)), labels_of(validation))

    fit(network, batches=batches, loss=loss, validate=validate, schedule=schedule, report=report)


@torch.inference_mode()
def predict(network: nn.Module, tokenizer: Tokenizer, texts: Sequence[str]) -> NDArray[np.float32]:
    """Each comment's logits."""
    parts = [_comment_logits(network, tokenizer, it) for it in batched(texts, 128, strict=False)]
    return torch.cat(parts).cpu().numpy()


def quality(logits: NDArray[np.float32], labels: NDArray[np.float32]) -> float:
    """Average precision on threats, or else on the first head that has both classes."""
    for head in Head:
        known = ~np.isnan(labels[:, head])
        positive = labels[known, head] >= 0.5
        if 0 < positive.sum() < len(positive):
            return float(average_precision_score(positive, logits[known, head]))
    return 0.0


def _comment_logits(network: nn.Module, tokenizer: Tokenizer, texts: Sequence[str]) -> Tensor:
    tokens = tokenizer.tokenize(texts)
    logits = next(network.parameters()).new_full((len(texts), len(Head)), _NO_SENTENCE)
    if len(tokens.spans):
        has_sentence = torch.from_numpy(np.diff(tokens.bounds) > 0).to(logits.device)
        logits[has_sentence] = pool(network(tokens.ids, tokens.spans), np.unique(tokens.bounds))
    return logits
