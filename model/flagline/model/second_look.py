"""The second look: a small transformer re-scores suspicious sentences among their neighbours."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from flagline.model.pieces import CLOSING, OPENING
from flagline.model.tokenizer import Tokens
from flagline.model.weights import Floats

type Passage = tuple[int, ...]
# Passages to a row of logits each.
type Rescorer = Callable[[Sequence[Passage]], Floats]

OUTPUTS = 2  # Head.THREAT and Head.DIRECT
# How many pieces of the sentences before and after it come with a sentence.
CONTEXT_BEFORE, CONTEXT_AFTER = 16, 12


def passages(tokens: Tokens, sentences: NDArray[np.int64]) -> list[Passage]:
    comments = np.searchsorted(tokens.bounds, sentences, side="right") - 1
    before = np.maximum(sentences - 1, tokens.bounds[comments])
    after = np.minimum(sentences + 1, tokens.bounds[comments + 1] - 1)
    firsts = np.maximum(tokens.spans[before, 0], tokens.spans[sentences, 0] - CONTEXT_BEFORE)
    lasts = np.minimum(tokens.spans[after, 1], tokens.spans[sentences, 1] + CONTEXT_AFTER)
    return [
        (OPENING, *tokens.ids[first:last].tolist(), CLOSING)
        for first, last in zip(firsts, lasts, strict=True)
    ]


def rescore(rescorer: Rescorer, tokens: Tokens, sentences: NDArray[np.int64]) -> Floats:
    """Logits for `sentences`. Copies, as in a raid, are scored once."""
    rows: dict[Passage, int] = {}
    order = [rows.setdefault(passage, len(rows)) for passage in passages(tokens, sentences)]
    return rescorer(list(rows))[order]
