"""Writes a transformer as an ONNX graph for one passage, using ONNX Runtime's fused operators.

The graph holds no weights. It names those of the safetensors file, so the artifact keeps one copy
that serves on a CPU, serves on CUDA and can be fine-tuned.
"""

from collections.abc import Sequence
from typing import Any

import onnx
from onnx import TensorProto, helper

from flagline.model.encoder import HEAD_SIZE, NORM_EPSILON, count_layers
from flagline.model.weights import SCALE, Weights

_FUSED = {"DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu"}


def build_graph(stored: Weights) -> bytes:
    graph = _Graph(stored)
    states = _embed(graph)
    for layer in range(count_layers(graph.weights)):
        states = _encode(graph, states, f"bert.encoder.layer.{layer}")
    mean = graph.add("ReduceMean", states, axes=[1], keepdims=0)
    return graph.serialise(graph.linear(mean, "heads"))


def _embed(graph: "_Graph") -> str:
    table = "bert.embeddings.{}_embeddings.weight".format
    one, zero = (graph.add("Constant", value_int=value) for value in (1, 0))
    length = graph.add("Gather", graph.add("Shape", "ids"), one)
    words = graph.look_up(table("word"), "ids")
    positions = graph.look_up(table("position"), graph.add("Range", zero, length, one))
    shared = graph.add("Add", positions, graph.look_up(table("token_type"), zero))
    return graph.add_and_norm(words, shared, "bert.embeddings")


def _encode(graph: "_Graph", states: str, layer: str) -> str:
    def project_back(update: str, residual: str, name: str) -> str:
        projected = graph.linear(update, f"{layer}.{name}.dense")
        return graph.add_and_norm(projected, residual, f"{layer}.{name}")

    parts = [graph.linear(states, f"{layer}.attention.self.{p}") for p in ("query", "key", "value")]
    heads = len(graph.weights["bert.embeddings.LayerNorm.bias"]) // HEAD_SIZE
    attended = graph.add("MultiHeadAttention", *parts, num_heads=heads)
    states = project_back(attended, states, "attention.output")
    expanded = graph.add("Gelu", graph.linear(states, f"{layer}.intermediate.dense"))
    return project_back(expanded, states, "output")


class _Graph:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._nodes: list[onnx.NodeProto] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = str(len(self._nodes))
        domain = "com.microsoft" if operator in _FUSED else ""
        self._nodes.append(
            helper.make_node(operator, inputs, [output], domain=domain, **attributes)
        )
        return output

    def linear(self, inputs: str, name: str) -> str:
        weight, bias = f"{name}.weight", f"{name}.bias"
        matrix = self.add("Transpose", weight)  # done once, when the graph is loaded
        if weight + SCALE in self.weights:
            return self.add("DynamicQuantizeMatMul", inputs, matrix, weight + SCALE, "", bias)
        return self.add("Add", self.add("MatMul", inputs, matrix), bias)

    def add_and_norm(self, left: str, right: str, name: str) -> str:
        norm = [f"{name}.LayerNorm.{part}" for part in ("weight", "bias")]
        total = self.add("Add", left, right)
        return self.add("LayerNormalization", total, *norm, epsilon=NORM_EPSILON)

    def look_up(self, table: str, indices: str) -> str:
        rows = self.add("Gather", table, indices)
        if table + SCALE not in self.weights:
            return rows
        last_axis = self.add("Constant", value_ints=[-1])
        scales = self.add("Unsqueeze", self.add("Gather", table + SCALE, indices), last_axis)
        return self.add("Mul", self.add("Cast", rows, to=TensorProto.FLOAT), scales)

    def serialise(self, output: str) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "second-look",
            [helper.make_tensor_value_info("ids", TensorProto.INT32, [1, "pieces"])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            [_placeholder(name, t.dtype, t.shape) for name, t in sorted(self.weights.items())],
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        return bytes(model.SerializeToString())


def _placeholder(name: str, dtype: Any, shape: Sequence[int]) -> TensorProto:
    tensor = TensorProto(name=name, data_type=helper.np_dtype_to_tensor_dtype(dtype), dims=shape)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="supplied-on-load")
    return tensor
