"""Torch modules to an artifact's files."""

from dataclasses import replace

from torch import nn

from flagline.model import weights
from flagline.model.artifact import (
    CNN_FILE,
    OWN_ARCHITECTURE,
    SECOND_LOOK_FILE,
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
    files = {**artifact.files, SECOND_LOOK_FILE: weights.pack(weights_of(encoder))}
    return replace(artifact, files=files, default=Calibration(cnn=0.5, second_look=0.5))
