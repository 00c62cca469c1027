"""The forms that serve, held to the torch modules that define them."""

import dataclasses

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from flagline.model import Classifier, weights
from flagline.model.accelerated import TorchEncoder, TorchSentences
from flagline.model.artifact import BUNDLED, CNN_FILE, SECOND_LOOK_FILE, Artifact
from flagline.model.cnn import Cnn
from flagline.model.encoder import Encoder
from flagline.model.errors import FlaglineError, ScoringError
from flagline.model.kernel import FoldedCnn
from flagline.model.tensors import bucket, weights_of
from flagline.model.tokenizer import Tokens
from flagline.training.examples import texts_of
from flagline.training.packaged import behaviour_suite
from tests.support.comments import classifier
from tests.support.texts import texts

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


def stored(name):
    return weights.unpack(Artifact.read(BUNDLED).files[name])


@pytest.fixture(scope="module", params=DEVICES)
def in_torch(request):
    """The bundled model as CUDA serves it, on either of torch's devices."""
    served = classifier(fast=False)
    rescorer = TorchEncoder(
        Encoder.from_weights(stored(SECOND_LOOK_FILE)), request.param, half=True
    )
    return dataclasses.replace(
        served,
        first_look=TorchSentences(Cnn.from_weights(stored(CNN_FILE)), request.param, half=True),
        second_look=dataclasses.replace(served.second_look, rescorer=rescorer),
    )


@given(batch=st.lists(texts, max_size=5))
def test_the_kernel_scores_as_the_torch_module_does(in_torch, batch):
    expected = dataclasses.replace(in_torch, second_look=None).score_batch(batch)
    found = classifier().score_batch(batch)
    np.testing.assert_allclose(found.sentences["score"], expected.sentences["score"], atol=0.02)
    np.testing.assert_allclose(found.offensive, expected.offensive, atol=0.02)


@settings(max_examples=30)
@given(
    widths=st.lists(st.integers(1, 6), min_size=1, max_size=4),
    maps=st.integers(1, 140),
    lengths=st.lists(st.integers(1, 70), min_size=1, max_size=4),
)
def test_any_shape_of_cnn_folds(widths, maps, lengths):
    torch.manual_seed(0)
    cnn = Cnn(50, 8, widths, maps, hidden=141 - maps)
    ids = np.random.default_rng(0).integers(1, 50, sum(lengths), dtype=np.int32)
    ends = np.cumsum(lengths)
    spans = np.column_stack([ends - lengths, ends]).astype(np.int32)
    tokens = Tokens(ids, spans, offsets=None, bounds=None)
    folded, exact = FoldedCnn(weights_of(cnn))(tokens), TorchSentences(cnn, "cpu")(tokens)
    np.testing.assert_allclose(expit(folded), expit(exact), atol=0.005)


@given(lengths=st.lists(st.integers(1, 9), min_size=1, max_size=4))
def test_the_cnn_says_the_same_while_it_learns(lengths):
    torch.manual_seed(0)
    cnn, ends = Cnn(50, 8, [1, 3], 16, hidden=16).eval(), np.cumsum(lengths)
    tokens = np.arange(1, ends[-1] + 1), np.column_stack([ends - lengths, ends])
    with torch.no_grad():
        served = cnn(*tokens)
    torch.testing.assert_close(cnn(*tokens), served)


def test_a_repeated_word_has_the_gradient_of_one():
    def gradient(repeats):
        torch.manual_seed(0)
        cnn, spans = Cnn(50, 8, [1], 16, hidden=16).eval(), np.array([[0, repeats]])
        cnn(np.full(repeats, 7), spans).sum().backward()
        return cnn.embedding.weight.grad

    torch.testing.assert_close(gradient(3), gradient(1))


@pytest.mark.parametrize("name", ["embedding.weight", "convolutions.0.bias", "hidden.weight"])
def test_a_weight_that_is_not_a_number_is_not_folded_away(name):
    broken = weights_of(Cnn(50, 8, [2], 4, hidden=4))
    broken[name].flat[-1] = np.nan
    with pytest.raises(ScoringError, match="not a number"):
        FoldedCnn(broken)


def test_the_second_look_scores_as_the_torch_module_does(in_torch):
    suite = texts_of(behaviour_suite()[::6])
    found, expected = classifier(fast=False).score_batch(suite), in_torch.score_batch(suite)
    assert found.second_looks > 30
    assert np.abs(found.threat - expected.threat).mean() < 0.01
    assert (found.flagged == expected.flagged).mean() >= 0.97


class Cramped(Cnn):
    """As on a GPU that has memory for only `room` sentences."""

    room = 0

    def forward(self, ids, spans):
        if len(spans) > self.room:
            raise torch.OutOfMemoryError
        return super().forward(ids, spans)


def test_batches_shrink_until_they_fit_in_memory(tokenizer):
    tokens = tokenizer.tokenize(texts_of(behaviour_suite()[:40]))
    cramped = Cramped.from_weights(stored(CNN_FILE))
    with pytest.raises(ScoringError, match="no memory"):
        TorchSentences(cramped, "cpu")(tokens)
    cramped.room = 7
    roomy = TorchSentences(Cnn.from_weights(stored(CNN_FILE)), "cpu")
    np.testing.assert_allclose(TorchSentences(cramped, "cpu")(tokens), roomy(tokens), atol=1e-4)


def test_every_size_has_a_bucket_and_buckets_are_few():
    assert all(size <= bucket(size) < max(9, 1.5 * size) for size in range(1, 5000))
    assert sorted(set(map(bucket, range(1, 97)))) == [8, 12, 16, 24, 32, 48, 64, 96]


@pytest.mark.cuda
def test_auto_takes_the_gpu():
    on_gpu = Classifier.load()
    assert on_gpu.device == "cuda"
    assert on_gpu.score("I am going to kill you.").flagged


def test_cuda_without_a_gpu_is_refused_by_name(flagline, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = flagline.run("score", "hello", device="cuda")
    assert result.returncode == 2
    assert "no CUDA device; set FLAGLINE_DEVICE" in result.stderr
    with pytest.raises(FlaglineError, match="auto, cpu or cuda"):
        Classifier.load(device="gpu")
