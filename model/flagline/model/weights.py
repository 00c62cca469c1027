"""Weights on disk: safetensors, with large matrices as int8 rows and a scale for each row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Weights = dict[str, NDArray[Any]]

SCALE = ".scale"
_LARGE = 100_000
# Seven bits: AVX2 adds pairs of int8 products in 16 bits, and with eight they could overflow.
_LEVELS = 63


def convolutions_in(cnn: Weights) -> list[tuple[Floats, Floats]]:
    """Each one's filters, (maps, embedding, width), and bias."""
    layers = [f"convolutions.{index}" for index in range(len(cnn))]
    return [(cnn[f"{it}.weight"], cnn[f"{it}.bias"]) for it in layers if f"{it}.bias" in cnn]


def count_layers(encoder: Weights) -> int:
    return sum(name.endswith("intermediate.dense.bias") for name in encoder)


def pack(weights: Mapping[str, Floats]) -> bytes:
    stored: Weights = {}
    for name, values in weights.items():
        if values.ndim == 2 and values.size >= _LARGE:
            scale = np.maximum(np.abs(values).max(axis=1), 1e-12) / np.float32(_LEVELS)
            stored[name] = np.rint(values / scale[:, None]).astype(np.int8)
            stored[name + SCALE] = scale
        else:
            stored[name] = np.ascontiguousarray(values)
    return safetensors.numpy.save(stored)


def unpack(data: bytes) -> Weights:
    """Every tensor as float32."""
    stored = safetensors.numpy.load(data)
    return {
        name: values * stored[name + SCALE][:, None] if values.dtype == np.int8 else values
        for name, values in stored.items()
        if not name.endswith(SCALE)
    }
