"""The second look on a CPU. Passages go through together, end to end, with no padding."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from flagline.model import weights
from flagline.model.encoder_steps import Rounded, activate, add_to, attend, normalise
from flagline.model.errors import ScoringError
from flagline.model.products import Linear
from flagline.model.second_look import Passage
from flagline.model.weights import SCALE, Floats, Weights

_PIECES_AT_ONCE = 384  # enough to repay fetching a matrix; more would overflow the cache


class Int8Encoder:
    def __init__(self, stored: Weights, threads: int) -> None:
        # Checked here, since rounding to integers would hide it.
        if not all(np.isfinite(each).all() for each in stored.values() if each.dtype != np.int8):
            raise ScoringError("the second look has a weight that is not a number")
        self._stored = {name: it for name, it in stored.items() if ".layer." not in name}
        self._layers = [
            _Layer(stored, f"bert.encoder.layer.{index}")
            for index in range(weights.count_layers(stored))
        ]
        self._threads = threads

    def __call__(self, passages: Sequence[Passage]) -> Floats:
        part_of = np.cumsum([len(passage) for passage in passages]) // _PIECES_AT_ONCE
        cuts = [*np.unique(part_of, return_index=True)[1].tolist(), len(passages)]
        parts = [passages[first:last] for first, last in pairwise(cuts)]
        if min(self._threads, len(parts)) == 1:
            return np.concatenate([self._score(part) for part in parts])
        with ThreadPoolExecutor(self._threads) as pool:
            return np.concatenate(list(pool.map(self._score, parts)))

    def _score(self, passages: Sequence[Passage]) -> Floats:
        lengths = np.array([len(passage) for passage in passages])
        bounds = np.append(0, lengths.cumsum())
        states = self._look_up("word", np.fromiter(chain.from_iterable(passages), np.int64))
        states += self._look_up("position", np.arange(len(states)) - bounds[:-1].repeat(lengths))
        states += self._look_up("token_type", 0)
        rounded = normalise(states, *_norm(self._stored, "bert.embeddings"))
        for layer in self._layers:
            rounded = layer(states, rounded, bounds)
        means: Floats = np.add.reduceat(states, bounds[:-1])
        means /= lengths.astype(np.float32)[:, None]
        # Not by BLAS, which rounds differently for each size of batch.
        logits: Floats = (means[:, None] * self._stored["heads.weight"]).sum(axis=2)
        return logits + self._stored["heads.bias"]

    def _look_up(self, kind: str, rows: NDArray[np.int64] | int) -> Floats:
        name = f"bert.embeddings.{kind}_embeddings.weight"
        found: Floats = self._stored[name][rows]
        return found * self._stored[name + SCALE][rows, None] if found.dtype == np.int8 else found


class _Layer:
    def __init__(self, stored: Weights, name: str) -> None:
        parts = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        self._into_attention = Linear(stored, *parts)
        self._out_of_attention = Linear(stored, f"{name}.attention.output.dense")
        self._attention_norm = _norm(stored, f"{name}.attention.output")
        self._into_units = Linear(stored, f"{name}.intermediate.dense")
        self._out_of_units = Linear(stored, f"{name}.output.dense")
        self._units_norm = _norm(stored, f"{name}.output")

    def __call__(self, states: Floats, rounded: Rounded, bounds: NDArray[np.int64]) -> Rounded:
        """Update `states` in place. `rounded` is their rounded form, before and after."""
        add_to(states, self._out_of_attention(attend(self._into_attention(rounded), bounds)))
        rounded = normalise(states, *self._attention_norm)
        add_to(states, self._out_of_units(activate(self._into_units(rounded))))
        return normalise(states, *self._units_norm)


def _norm(stored: Weights, name: str) -> tuple[Floats, Floats]:
    return stored[f"{name}.LayerNorm.weight"], stored[f"{name}.LayerNorm.bias"]
