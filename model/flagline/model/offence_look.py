"""The offence look: a two-layer transformer settles the comments on which the CNN is undecided."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flagline.model.scores import Head
from flagline.model.second_look import Rescorer, rescore
from flagline.model.tokenizer import Tokens
from flagline.model.weights import Floats, Weights

UNDECIDED = 0.7  # a logit this near zero: a probability between a third and two thirds


def shared(second_look: Mapping[str, NDArray[Any]]) -> Weights:
    """Neither transformer trains its embeddings, so an artifact holds them once."""
    return {name: it for name, it in second_look.items() if name.startswith("bert.embeddings.")}


def settle(rescorer: Rescorer, tokens: Tokens, offence: Floats) -> None:
    """Re-score, in place, the worst sentence of each undecided comment. It stays the worst."""
    counts = np.diff(tokens.bounds)
    counts = counts[counts > 0]
    by_comment_then_offence = np.lexsort((offence, np.arange(len(counts)).repeat(counts)))
    worst = by_comment_then_offence[counts.cumsum() - 1]
    undecided = worst[np.abs(offence[worst]) < UNDECIDED]
    if len(undecided):
        offence[undecided] = rescore(rescorer, tokens, undecided)[:, Head.OFFENSIVE]
        np.minimum(offence, offence[worst].repeat(counts), out=offence)
