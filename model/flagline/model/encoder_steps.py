"""What a transformer does between its matrix products, each step in one compiled pass.

Passages lie end to end, a row for each piece. A step takes the integer sums of one product and
gives the next its input. Each row is rounded to a grid of its own, so none depends on the batch.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flagline.model.jit import inlined, vectorised
from flagline.model.lanes import add_scaled, larger, load_half, store, total
from flagline.model.weights import Floats

HEAD_SIZE = 32  # of each attention head: what `load_half` loads
NORM_EPSILON = 1e-12

_F = np.float32
_ROWS = 4
_FAR_BELOW = _F(-1e30)
_ZEROS = np.zeros(HEAD_SIZE, _F)


class Rounded(NamedTuple):
    """A number is its row's lowest, and so many of its row's steps."""

    levels: NDArray[np.uint8]
    grids: Floats  # each row's lowest and step


class Product(NamedTuple):
    """Rounded rows times an int8 matrix, and what turns the sums back into floats."""

    sums: NDArray[np.int32]
    grids: Floats
    scales: Floats  # of the matrix's outputs
    totals: Floats  # the sum of each output's weights
    bias: Floats


@vectorised
def normalise(states: Floats, weight: Floats, bias: Floats) -> Rounded:
    """In place."""
    rounded, squares = _room_for(states.shape), np.empty_like(weight)
    for row in range(len(states)):
        values = states[row]
        mean = _sum(values) / _F(len(values))
        for at in range(len(values)):
            squares[at] = (values[at] - mean) * (values[at] - mean)
        factor = _F(1 / np.sqrt(_sum(squares) / len(values) + NORM_EPSILON))
        for at in range(len(values)):
            values[at] = (values[at] - mean) * factor * weight[at] + bias[at]
        _round(values, rounded, row)
    return rounded


@vectorised
def add_to(states: Floats, product: Product) -> None:
    for row in range(len(states)):
        for at in range(states.shape[1]):
            states[row, at] += _restored(product, row, at)


@vectorised
def activate(product: Product) -> Rounded:
    """GELU, in the form that needs only an exponential."""
    rounded, values = _room_for(product.sums.shape), np.empty_like(product.bias)
    for row in range(len(product.sums)):
        for at in range(len(values)):
            x = _restored(product, row, at)
            values[at] = x / (_F(1) + _exp(x * (_F(-1.5957691) - _F(0.07135482) * x * x)))
        _round(values, rounded, row)
    return rounded


@vectorised
def attend(product: Product, bounds: NDArray[np.int64]) -> Rounded:
    """`product` holds queries, keys and values side by side; `bounds`, where passages begin."""
    size = len(product.bias) // 3
    rounded = _room_for((len(product.sums), size))
    for passage in range(len(bounds) - 1):
        first, length = bounds[passage], bounds[passage + 1] - bounds[passage]
        parts = np.empty((length, 3 * size), _F)
        for row in range(length):
            for at in range(3 * size):
                parts[row, at] = _restored(product, first + row, at)
        attended = _attend_within(parts, size)
        for row in range(length):
            _round(attended[row], rounded, first + row)
    return rounded


@vectorised
def _attend_within(parts: Floats, size: int) -> Floats:
    length = len(parts)
    rows, width = length + -length % _ROWS, length + -length % HEAD_SIZE
    queries, keys = np.zeros((rows, HEAD_SIZE), _F), np.zeros((HEAD_SIZE, width), _F)
    values, weights = np.empty((length, HEAD_SIZE), _F), np.empty((rows, width), _F)
    attended, mixed = np.empty((length, size), _F), np.empty_like(queries)
    for head in range(0, size, HEAD_SIZE):
        for row in range(length):
            first = 3 * size * row + head
            store(queries, row * HEAD_SIZE, load_half(parts, first))
            store(values, row * HEAD_SIZE, load_half(parts, first + 2 * size))
            for at in range(HEAD_SIZE):
                keys[at, row] = parts[row, np.uint64(size + head + at)] * _F(HEAD_SIZE**-0.5)
        _multiply(queries, keys, weights)
        _softmax(weights, length)
        _multiply(weights, values, mixed)
        for row in range(length):
            store(attended, row * size + head, load_half(mixed, row * HEAD_SIZE))
    return attended


@inlined
def _multiply(left: Floats, right: Floats, result: Floats) -> None:
    """Four rows at a time, so that no sum waits for its last term."""
    depth, width = right.shape
    for row in range(0, len(left), _ROWS):
        a, b, c, d = np.uint64(row), np.uint64(row + 1), np.uint64(row + 2), np.uint64(row + 3)
        for column in range(0, width, HEAD_SIZE):
            first = second = third = fourth = load_half(_ZEROS, 0)
            for at in range(depth):
                term = load_half(right, at * width + column)
                first = add_scaled(first, term, left[a, at])
                second = add_scaled(second, term, left[b, at])
                third = add_scaled(third, term, left[c, at])
                fourth = add_scaled(fourth, term, left[d, at])
            store(result, row * width + column, first)
            store(result, (row + 1) * width + column, second)
            store(result, (row + 2) * width + column, third)
            store(result, (row + 3) * width + column, fourth)


@vectorised
def _softmax(weights: Floats, length: int) -> None:
    """Of each row of a square. The columns past it only fill the vectors, and get no weight.

    Each step has its own loop over the rows: the processor can then work on several at once.
    """
    width, flat = weights.shape[1], weights.reshape(-1)
    for row in range(length):
        largest = _FAR_BELOW
        for at in range(width):
            weights[row, at] += _FAR_BELOW * _F(np.int32(at) >= np.int32(length))
            largest = larger(largest, weights[row, at])
        for at in range(width):
            weights[row, at] -= largest
    for at in range(length * width):
        flat[at] = _exp(flat[at])
    for row in range(length):
        share = _F(1) / _sum(weights[row])
        for at in range(width):
            weights[row, at] *= share


@inlined
def _sum(values: Floats) -> np.float32:
    """Their number is a multiple of HEAD_SIZE."""
    sums = load_half(_ZEROS, 0)
    for at in range(0, len(values), HEAD_SIZE):
        sums = add_scaled(sums, load_half(values, at), _F(1))
    return _F(total(sums))


@inlined
def _exp(x: np.float32) -> np.float32:
    """A short series for a 64th of `x`, squared six times: numba's own is not vectorised."""
    x = min(max(x, _F(-30)), _F(30)) * _F(1 / 64)
    x = _F(1) + x * (_F(1) + x * (_F(1 / 2) + x * _F(1 / 6)))
    for _ in range(6):
        x *= x
    return x


@inlined
def _restored(product: Product, row: int, at: int) -> np.float32:
    lowest, step = product.grids[row, 0], product.grids[row, 1]
    scaled = _F(product.sums[row, at]) * step * product.scales[at]
    return _F(scaled + lowest * product.totals[at] + product.bias[at])


@vectorised
def _round(values: Floats, rounded: Rounded, row: int) -> None:
    below, above = -values[0], values[0]
    for at in range(len(values)):
        below, above = larger(below, -values[at]), larger(above, values[at])
    step = max((below + above) / _F(255), _F(1e-20))
    rounded.grids[row, 0], rounded.grids[row, 1] = -below, step
    per_step = _F(1) / step
    for at in range(len(values)):
        rounded.levels[row, at] = np.int32((values[at] + below) * per_step + _F(0.5))


@vectorised
def _room_for(shape: tuple[int, ...]) -> Rounded:
    return Rounded(np.empty(shape, np.uint8), np.empty((shape[0], 2), _F))
