"""int8 matrix products by ONNX Runtime, which has a routine for each kind of processor.

Building a graph would add most of a second to each start. So one fixed graph serves every shape:
it cuts its matrix from the start of a row of numbers, once, as it loads.
"""

from pathlib import Path

import numpy as np
import onnxruntime

from flagline.model.encoder_steps import Product, Rounded
from flagline.model.weights import SCALE, Weights

GRAPH = Path(__file__).with_name("product.onnx")
LARGEST_MATRIX = 384 * 1536


class Linear:
    """The stored layers of these `names`, with their outputs side by side."""

    def __init__(self, stored: Weights, *names: str) -> None:
        matrix, self._scales, self._bias = (
            np.concatenate([stored[f"{name}.{part}"] for name in names])
            for part in ("weight", f"weight{SCALE}", "bias")
        )
        self._totals = matrix.sum(axis=1, dtype=np.float32) * self._scales
        numbers = np.pad(matrix.T.ravel(), (0, LARGEST_MATRIX - matrix.size))
        supplied = {"numbers": numbers, "shape": np.array(matrix.T.shape, np.int64)}

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # or each of the many sessions would keep one
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in supplied.values()]
        options.add_external_initializers(list(supplied), values)
        self._session = onnxruntime.InferenceSession(
            GRAPH.read_bytes(), options, ["CPUExecutionProvider"]
        )

    def __call__(self, rows: Rounded) -> Product:
        (sums,) = self._session.run(["sums"], {"levels": rows.levels})
        return Product(sums, rows.grids, self._scales, self._totals, self._bias)
