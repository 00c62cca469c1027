"""Moves the offence heads' biases, so that their plain decisions serve rare classes too."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import softmax
from torch import nn

from flagline.model.scores import Head
from flagline.model.tokenizer import Tokenizer
from flagline.model.weights import Floats
from flagline.training.examples import Example, labels_of, texts_of
from flagline.training.fit_sentences import predict

_SHIFTS = [tenths / 10 for tenths in range(-25, 26)]
_FEWEST_OF_A_CLASS = 10
_BLUR = 0.25  # in logits: hard decisions on a few hundred rows would fit their noise


@torch.no_grad()
def balance_offence_heads(
    network: nn.Module, tokenizer: Tokenizer, held_out: Sequence[Example]
) -> None:
    logits, labels = predict(network.eval(), tokenizer, texts_of(held_out)), labels_of(held_out)
    bias = network.get_parameter("heads.bias")
    for head in (Head.OFFENSIVE, Head.TARGETED):
        both_logits = np.column_stack([np.zeros(len(logits)), logits[:, head]])
        both_labels = np.column_stack([1 - labels[:, head], labels[:, head]])
        bias[head] += _best_shifts(both_logits, both_labels)[1]
    targets = slice(Head.INDIVIDUAL, None)
    bias[targets] += bias.new_tensor(_best_shifts(logits[:, targets], labels[:, targets]))


def _best_shifts(logits: Floats, labels: Floats) -> tuple[float, ...]:
    """A shift for each class, the first being 0, that gives the best macro-F1."""
    known = ~np.isnan(labels[:, 0])
    logits, labels = logits[known], labels[known]
    classes: int = logits.shape[1]
    if labels.sum(axis=0).min() < _FEWEST_OF_A_CLASS:
        return (0.0,) * classes

    def macro_f1(shifts: tuple[float, ...]) -> float:
        said = softmax((logits + shifts) / _BLUR, axis=1)
        return float(np.mean(2 * (said * labels).sum(0) / (said.sum(0) + labels.sum(0))))

    others = itertools.product(_SHIFTS, repeat=classes - 1)
    return max(((0.0, *shifts) for shifts in others), key=macro_f1)
