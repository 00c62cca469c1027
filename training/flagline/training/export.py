"""Torch modules to an artifact's files."""

from dataclasses import replace

from torch import nn

from flagline.model import offence_look, weights
from flagline.model.artifact import (
    CNN_FILE,
    OFFENCE_LOOK_FILE,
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


def with_offence_look(artifact: Artifact, encoder: nn.Module) -> Artifact:
    """Its embeddings must be those of the artifact's second look."""
    whole = weights_of(encoder)
    own = {name: whole[name] for name in whole.keys() - offence_look.shared(whole)}
    return replace(artifact, files={**artifact.files, OFFENCE_LOOK_FILE: weights.pack(own)})
