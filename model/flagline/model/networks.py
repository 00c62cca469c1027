"""Picks the device, and loads an artifact's networks in the form that is quickest there."""

import ctypes
import importlib.util
from collections.abc import Callable

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from flagline.model import weights
from flagline.model.artifact import (
    CNN_FILE,
    OWN_ARCHITECTURE,
    SECOND_LOOK_FILE,
    Artifact,
)
from flagline.model.errors import FlaglineError, require_extra
from flagline.model.kernel import FoldedCnn
from flagline.model.second_look import Rescorer
from flagline.model.tokenizer import Tokenizer, Tokens

# A row of logits for each sentence.
type SentenceScorer = Callable[[Tokens], NDArray[np.float32]]


def choose_device(wanted: str) -> str:
    if wanted not in ("auto", "cpu", "cuda"):
        raise FlaglineError(f"the device must be auto, cpu or cuda, not {wanted!r}")
    if wanted == "auto":
        return "cuda" if _has_gpu() else "cpu"
    if wanted == "cuda":
        require_extra("gpu", "torch", "transformers")
        if not _has_gpu():
            raise FlaglineError("torch finds no CUDA device; set FLAGLINE_DEVICE to cpu or auto")
    return wanted


def _has_gpu() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")  # importing torch only to hear "no" would take a second
    except OSError:
        return False
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        return False
    import torch

    return torch.cuda.is_available()


def load_first_look(artifact: Artifact, tokenizer: Tokenizer, device: str) -> SentenceScorer:
    if artifact.architecture != OWN_ARCHITECTURE:
        from flagline.model.published.loading import load_published

        return load_published(artifact, tokenizer.pieces, device)
    stored = weights.unpack(artifact.files[CNN_FILE])
    if device == "cpu":
        return FoldedCnn(stored)
    from flagline.model.accelerated import TorchSentences
    from flagline.model.cnn import Cnn

    return TorchSentences(Cnn.from_weights(stored), device, half=True)


def load_second_look(artifact: Artifact, device: str, threads: int) -> Rescorer:
    packed = artifact.files[SECOND_LOOK_FILE]
    if device == "cpu":
        from flagline.model.int8_encoder import Int8Encoder  # `--fast` starts without it

        return Int8Encoder(safetensors.numpy.load(packed), threads)
    from flagline.model.accelerated import TorchEncoder
    from flagline.model.encoder import Encoder

    return TorchEncoder(Encoder.from_weights(weights.unpack(packed)), device, half=True)
