"""Torch modules to an artifact's files."""

from dataclasses import replace

import safetensors.numpy
from torch import nn

from flagline.model import offence_look, weights
from flagline.model.artifact import (
    CNN_FILE,
    OFFENCE_LOOK_FILE,
    OFFENCE_LOOK_GRAPH_FILE,
    OWN_ARCHITECTURE,
    SECOND_LOOK_FILE,
    SECOND_LOOK_GRAPH_FILE,
    Artifact,
)
from flagline.model.calibration import Calibration
from flagline.model.cnn import Cnn
from flagline.model.tensors import weights_of
from flagline.model.tokenizer import Tokenizer


def cnn_artifact(tokenizer: Tokenizer, cnn: Cnn) -> Artifact:
    """Not yet calibrated."""
    files = tokenizer.to_files() | {CNN_FILE: weights.pack(weights_of(cnn))}
    return Artifact(OWN_ARCHITECTURE, files, Calibration())


def with_second_look(artifact: Artifact, encoder: nn.Module) -> Artifact:
    """Not yet calibrated."""
    packed = weights.pack(weights_of(encoder))
    files = {
        **artifact.files,
        SECOND_LOOK_FILE: packed,
        SECOND_LOOK_GRAPH_FILE: _graph(packed),
    }
    return replace(artifact, files=files, default=Calibration(cnn=0.5, second_look=0.5))


def with_offence_look(artifact: Artifact, encoder: nn.Module) -> Artifact:
    """Its embeddings must be those of the artifact's second look."""
    whole = weights_of(encoder)
    own = {name: whole[name] for name in whole.keys() - offence_look.shared(whole)}
    files = {
        OFFENCE_LOOK_FILE: weights.pack(own),
        OFFENCE_LOOK_GRAPH_FILE: _graph(weights.pack(whole)),
    }
    return replace(artifact, files={**artifact.files, **files})


def _graph(packed: bytes) -> bytes:
    from flagline.training.onnx_graph import build_graph  # a CNN alone need not wait for it

    return build_graph(safetensors.numpy.load(packed))
