"""The CNN on a CPU, folded into an int8 table.

A convolution over embeddings is linear in each piece, so what a piece adds to a window at each
offset can be worked out once, on load. A window's activation is then a sum of table rows: no
multiplications, no padding, and integer sums that no batch can change.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flagline.model.errors import ScoringError
from flagline.model.jit import borrowing, compiled, inlined
from flagline.model.lanes import LANES, add, add_pairs, add_scaled, load, maximum, prefetch, store
from flagline.model.pieces import PAD, Ids
from flagline.model.scores import Head
from flagline.model.tokenizer import Tokens
from flagline.model.weights import Floats, Weights, convolutions_in

_HEADS = len(Head)
_AHEAD = 8  # pieces: a rare one's row is far away in memory


class Folded(NamedTuple):
    """The maps come in bands of LANES, each with one width. Zeros fill a band that is short."""

    table: NDArray[np.int8]  # a piece's row has LANES numbers for each offset of each band
    widths: NDArray[np.int64]  # of the bands
    floors: NDArray[np.int16]  # the sum at which each map's ReLU cuts off
    hidden_weight: NDArray[np.int16]  # a row for each two maps, their weights interleaved
    hidden_scale: Floats
    hidden_bias: Floats
    heads_weight: Floats  # a row for each input
    heads_bias: Floats


class FoldedCnn:
    def __init__(self, weights: Weights) -> None:
        # Checked here, since rounding to integers would hide it.
        if not all(np.isfinite(values).all() for values in weights.values()):
            raise ScoringError("the CNN has a weight that is not a number")
        layers = convolutions_in(weights)
        filters = [_filled(each, 0) for each, _ in layers]
        table, widths, scale, shift = _fold_filters(weights["embedding.weight"], filters)
        bias = shift + np.concatenate([_filled(each, 0) for _, each in layers])
        largest_sum = 127 * int(widths.max())
        floors = np.clip(np.rint(-bias / scale), -largest_sum, largest_sum)
        by_layer = weights["hidden.weight"].T.reshape(len(layers), -1, len(weights["hidden.bias"]))
        by_map = np.concatenate(list(_filled(by_layer, 1, 2)))
        # relu(sum * scale + bias) is max(sum, floor) * scale + offset, and the hidden layer takes
        # in the scales and offsets.
        offsets = np.where(floors > -largest_sum, -floors * scale, bias)
        hidden_weight, hidden_scale = _in_integers(by_map * scale[:, None], largest_sum)
        self._folded = Folded(
            table=table,
            widths=widths,
            floors=floors.astype(np.int16),
            hidden_weight=hidden_weight,
            hidden_scale=hidden_scale,
            hidden_bias=_filled(weights["hidden.bias"], 0) + (by_map * offsets[:, None]).sum(0),
            heads_weight=_aligned(_filled(weights["heads.weight"].T, 0, 1)),
            heads_bias=_filled(weights["heads.bias"], 0),
        )

    def __call__(self, tokens: Tokens) -> Floats:
        """A row of logits for each sentence."""
        return _score(tokens.ids, tokens.spans, *self._folded)


def _fold_filters(
    embedding: Floats, filters: list[Floats]
) -> tuple[NDArray[np.int8], NDArray[np.int64], Floats, Floats]:
    """A map's activation is its sum of table rows, times its scale, plus its shift."""
    bands = [band for each in filters for band in np.split(each, len(each) // LANES)]
    widths = np.array([band.shape[2] for band in bands])
    table = _aligned(np.broadcast_to(np.int8(0), (len(embedding), widths.sum() * LANES)))
    embedding = np.ascontiguousarray(embedding)
    scales_and_shifts = [
        _quantise(_fold(embedding, band.T.copy()), table, column * LANES)
        for band, column in zip(bands, np.cumsum(widths) - widths, strict=True)
    ]
    scale, shift = np.hstack(scales_and_shifts)
    return table, widths, scale, shift


def _in_integers(weight: Floats, largest_input: int) -> tuple[NDArray[np.int16], Floats]:
    """As fine as 16 bits allow, while no output can overflow 32."""
    levels = min(2**15, 2**31 // (len(weight) * largest_input)) - 1
    scale = np.maximum(np.abs(weight).max(axis=0), 1e-20) / np.float32(levels)
    pairs = np.rint(weight / scale).astype(np.int16).reshape(len(weight) // 2, 2, -1)
    return _aligned(pairs.transpose(0, 2, 1)), scale


def _filled(values: Floats, *axes: int) -> Floats:
    return np.pad(values, [(0, -n % LANES * (at in axes)) for at, n in enumerate(values.shape)])


def _aligned(values: NDArray[Any]) -> NDArray[Any]:
    """A copy that begins on a cache line, so that no load straddles two."""
    room = np.empty(values.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: values.nbytes].view(values.dtype).reshape(values.shape)
    copy[:] = values
    return copy


@compiled
def _fold(embedding: Floats, band: Floats) -> Floats:
    """From (offsets, embedding, LANES) to (offsets, pieces, LANES). Padding adds nothing.

    Not by BLAS: its threads crawl under a CPU limit, and it rounds differently on each processor.
    """
    exact = np.zeros((len(band), len(embedding), LANES), np.float32)
    used = [at for at in range(band.shape[1]) if band[:, at].any()]  # threats' or offence's columns
    for offset in range(len(band)):
        for piece in range(PAD + 1, len(embedding)):
            row = (offset * len(embedding) + piece) * LANES
            sums = load(exact, row)
            for at in used:
                weights = load(band, (offset * band.shape[1] + at) * LANES)
                sums = add_scaled(sums, weights, embedding[piece, at])
            store(exact, row, sums)
    return exact


@compiled
def _quantise(exact: Floats, table: NDArray[np.int8], column: int) -> Floats:
    """Write one band into `table`, and return a row of its maps' scales and one of their shifts."""
    low, high = np.zeros_like(exact[:, PAD]), np.zeros_like(exact[:, PAD])
    for offset in range(len(exact)):
        for piece in range(exact.shape[1]):
            for lane in range(LANES):
                low[offset, lane] = min(low[offset, lane], exact[offset, piece, lane])
                high[offset, lane] = max(high[offset, lane], exact[offset, piece, lane])
    # The offsets share a scale for each map, so that their sums stay integers.
    scale = np.full(LANES, 1e-12, np.float32)
    for spread in high - low:
        scale = np.maximum(scale, spread / np.float32(252))
    middles = np.rint((high + low) / (scale + scale))
    for piece in range(exact.shape[1]):
        for offset in range(len(exact)):
            for lane in range(LANES):
                level = np.rint(exact[offset, piece, lane] / scale[lane]) - middles[offset, lane]
                table[piece, np.uint64(column + offset * LANES + lane)] = level
    return np.stack((scale, scale * middles.sum(axis=0)))


@compiled
def _score(
    ids: Ids,
    spans: Ids,
    table: NDArray[np.int8],
    widths: NDArray[np.int64],
    floors: NDArray[np.int16],
    hidden_weight: NDArray[np.int16],
    hidden_scale: Floats,
    hidden_bias: Floats,
    heads_weight: Floats,
    heads_bias: Floats,
) -> Floats:
    logits, reach = np.empty((len(spans), _HEADS), np.float32), int(widths.max()) - 1
    longest = (spans[:, 1] - spans[:, 0]).max() if len(spans) else 0
    rows = np.full(longest + 2 * reach, PAD * table.shape[1])
    best, sums = np.empty_like(floors), np.empty(len(hidden_bias), np.int32)
    pairs, heads = best.view(np.int32), np.empty_like(heads_bias)
    for sentence in range(len(spans)):
        first, length = spans[sentence, 0], spans[sentence, 1] - spans[sentence, 0]
        for at in range(first + _AHEAD, min(first + length + _AHEAD, len(ids))):
            for column in range(0, table.shape[1], LANES):
                prefetch(table, ids[at] * table.shape[1] + column)
        for at in range(length + reach):
            rows[reach + at] = (ids[first + at] if at < length else PAD) * table.shape[1]
        _pool(rows, reach, length + 2 * reach, table, widths, floors, best)
        _multiply(pairs, hidden_weight, sums)
        _classify(sums, hidden_scale, hidden_bias, heads_weight, heads_bias, heads)
        for head in range(_HEADS):
            logits[sentence, head] = heads[head]
    return logits


@borrowing
def _pool(
    rows: NDArray[np.int64],
    first: int,
    last: int,
    table: NDArray[np.int8],
    widths: NDArray[np.int64],
    floors: NDArray[np.int16],
    best: NDArray[np.int16],
) -> None:
    """Each map's largest sum over the windows that end from `first` to before `last`."""
    column = 0
    for band, width in enumerate(widths):
        largest = load(floors, band * LANES)
        for end in range(first, last):
            largest = maximum(largest, _window(rows, end, width, table, column))
        store(best, band * LANES, largest)
        column += width * LANES


@inlined
def _window(
    rows: NDArray[np.int64], end: int, width: int, table: NDArray[np.int8], column: int
) -> object:
    # Unsigned indices spare numba its check for negative ones.
    start = end + 1 - width
    total = load(table, rows[np.uint64(start)] + column)
    for offset in range(1, width):
        total = add(total, load(table, rows[np.uint64(start + offset)] + column + offset * LANES))
    return total


@borrowing
def _multiply(pairs: Ids, weight: NDArray[np.int16], sums: Ids) -> None:
    sums[:] = 0
    for column in range(0, len(sums), LANES):
        total = load(sums, column)
        for row, pair in enumerate(pairs):
            total = add_pairs(total, weight, 2 * (row * len(sums) + column), pair)
        store(sums, column, total)


@borrowing
def _classify(
    sums: Ids, scale: Floats, bias: Floats, heads_weight: Floats, heads_bias: Floats, heads: Floats
) -> None:
    total = load(heads_bias, 0)
    for unit in range(len(sums)):
        hidden = np.maximum(np.float32(sums[unit]) * scale[unit] + bias[unit], np.float32(0))
        total = add_scaled(total, load(heads_weight, unit * LANES), hidden)
    store(heads, 0, total)
