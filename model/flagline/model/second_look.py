"""The second look: a small transformer re-scores suspicious sentences among their neighbours."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from flagline.model.pieces import CLOSING, OPENING, Ids
from flagline.model.tokenizer import Tokens
from flagline.model.weights import Floats, Weights

Passage: TypeAlias = tuple[int, ...]
# Passages to a row of logits each, for the first few Heads.
Rescorer: TypeAlias = Callable[[Sequence[Passage]], Floats]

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


class OnnxEncoder:
    """Runs the artifact's graph on the CPU, with the int8 weights that lie beside it."""

    def __init__(self, graph: bytes, stored: Weights, threads: int) -> None:
        import onnxruntime  # `--fast` starts without it

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # The session borrows these, so they must live as long as it does.
        self._tensors = [onnxruntime.OrtValue.ortvalue_from_numpy(t) for t in stored.values()]
        options.add_external_initializers(list(stored), self._tensors)
        self._session = onnxruntime.InferenceSession(
            graph,
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # fused, it takes eight times as long
        )

    def __call__(self, passages: Sequence[Passage]) -> Floats:
        # One at a time: int8 activations are scaled over the whole input, so in a batch a score
        # would depend on its neighbours.
        return np.concatenate([self._run(np.array(passage, np.int32)) for passage in passages])

    def _run(self, ids: Ids) -> Floats:
        logits: Floats = self._session.run(None, {"ids": ids[None]})[0]
        return logits
