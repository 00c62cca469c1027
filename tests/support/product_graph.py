"""Writes the graph that `model.products` runs: `python -m tests.support.product_graph`."""

from onnx import parser

from flagline.model.products import GRAPH, LARGEST_MATRIX

_SOURCE = f"""
<ir_version: 8, opset_import: ["": 17]>
product (uint8[rows, inputs] levels) => (int32[rows, outputs] sums)
<
    int8[{LARGEST_MATRIX}] numbers = ["location": "supplied-on-load"],
    int64[2] shape = ["location": "supplied-on-load"],
    int64[1] zero = {{0}}
>
{{
    sides = Add(shape, zero)  # hides `shape` from the check that runs before it is supplied
    size = ReduceProd(sides)
    used = Slice(numbers, zero, size)
    matrix = Reshape(used, sides)
    sums = MatMulInteger(levels, matrix)
}}
"""


def build_graph() -> bytes:
    return bytes(parser.parse_model(_SOURCE).SerializeToString())


if __name__ == "__main__":
    GRAPH.write_bytes(build_graph())
