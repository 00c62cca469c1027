"""The second look's CPU form, held to the torch module that defines it."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from flagline.model import products, weights
from flagline.model.artifact import BUNDLED, SECOND_LOOK_FILE, Artifact
from flagline.model.encoder import Encoder
from flagline.model.encoder_steps import HEAD_SIZE, Product, Rounded, activate, attend
from flagline.model.errors import ScoringError
from flagline.model.int8_encoder import Int8Encoder
from flagline.model.pieces import CLOSING, OPENING
from tests.support.product_graph import build_graph

PACKED = Artifact.read(BUNDLED).files[SECOND_LOOK_FILE]
STORED = safetensors.numpy.load(PACKED)
LENGTHS = st.lists(st.integers(1, 92), min_size=1, max_size=12)
SEEDS = st.integers(0, 2**16)


@pytest.fixture(scope="module")
def encoder():
    return Int8Encoder(STORED, threads=1)


@pytest.fixture(scope="module")
def exact():
    return torch.inference_mode()(Encoder.from_weights(weights.unpack(PACKED)).eval().forward)


def passages_of(lengths, seed):
    draw = np.random.default_rng(seed).integers
    return [(OPENING, *draw(4, 20_000, length).tolist(), CLOSING) for length in lengths]


def as_product(values):
    """To three decimal places."""
    grids, zeros = np.tile(np.float32([0, 1e-3]), (len(values), 1)), np.zeros_like(values[0])
    return Product(np.rint(values * 1000).astype(np.int32), grids, zeros + 1, zeros, zeros)


def assert_within_a_step(rounded, expected):
    lowest, step = np.hsplit(rounded.grids, 2)
    assert (np.abs(lowest + step * rounded.levels - expected) <= step + 5e-3).all()


@settings(max_examples=10)
@given(lengths=LENGTHS, seed=SEEDS)
def test_it_scores_as_the_torch_module_does(encoder, exact, lengths, seed):
    passages = passages_of(lengths, seed)
    np.testing.assert_allclose(encoder(passages), exact(passages), atol=0.15)


@settings(max_examples=15)
@given(lengths=LENGTHS, seed=SEEDS)
def test_a_passage_scores_the_same_alone_and_in_any_batch(encoder, lengths, seed):
    passages = passages_of(lengths, seed)
    assert encoder(passages).tolist() == [encoder([each])[0].tolist() for each in passages]


def logits_of_every_length():
    return Int8Encoder(STORED, threads=1)(passages_of(range(1, 92, 9), seed=0)).tolist()


def test_a_processor_with_narrower_vectors_gives_the_same_scores(tmp_path):
    """Replicas on different machines share one cache."""
    plainest = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    script = f"from {__name__} import logits_of_every_length as logits; print(logits())"
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | plainest)
    assert json.loads(printed) == logits_of_every_length()


def test_threads_change_no_score(encoder):
    passages = passages_of(range(1, 60), seed=0)
    assert (Int8Encoder(STORED, threads=3)(passages) == encoder(passages)).all()


@given(lengths=LENGTHS, seed=SEEDS, spread=st.sampled_from([0.1, 1, 4]))
def test_attention_stays_within_each_passage(lengths, seed, spread):
    parts = np.random.default_rng(seed).normal(0, spread, (sum(lengths), 3 * HEAD_SIZE))
    parts, bounds = parts.round(3).astype(np.float32), np.cumsum([0, *lengths])
    expected = [
        softmax(queries @ keys.T / HEAD_SIZE**0.5, axis=1) @ values
        for queries, keys, values in (np.hsplit(it, 3) for it in np.split(parts, bounds[1:-1]))
    ]
    assert_within_a_step(attend(as_product(parts), bounds), np.concatenate(expected))


@given(st.lists(st.floats(-100, 100, width=32), min_size=1, max_size=70))
def test_the_activation_is_gelu(numbers):
    row = np.float32([numbers])
    expected = torch.nn.functional.gelu(torch.from_numpy(row)).numpy()
    assert_within_a_step(activate(as_product(row)), expected)


@settings(max_examples=20)
@given(rows=st.integers(1, 40), inputs=st.integers(1, 1536), outputs=st.integers(1, 384))
def test_one_graph_multiplies_any_shape_exactly(rows, inputs, outputs):
    draw = np.random.default_rng(0).integers
    levels, matrix = draw(0, 256, (rows, inputs), "u1"), draw(-63, 64, (outputs, inputs), "i1")
    ones = np.ones(outputs, np.float32)
    linear = products.Linear({"a.weight": matrix, "a.weight.scale": ones, "a.bias": ones}, "a")
    assert (linear(Rounded(levels, None)).sums == levels.astype(int) @ matrix.T).all()


def test_the_packaged_graph_is_what_its_source_builds():
    assert products.GRAPH.read_bytes() == build_graph()


def test_a_weight_that_is_not_a_number_is_not_rounded_away():
    name = "bert.encoder.layer.2.output.dense.bias"
    with pytest.raises(ScoringError, match="not a number"):
        Int8Encoder(STORED | {name: STORED[name] * np.nan}, threads=1)
