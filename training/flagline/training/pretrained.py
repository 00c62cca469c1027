"""What a new model starts from: a pretrained encoder's word pieces, embeddings and layers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from huggingface_hub import hf_hub_download
from torch import Tensor

from flagline.model import weights
from flagline.model.artifact import SECOND_LOOK_FILE, Artifact
from flagline.model.second_look import OUTPUTS
from flagline.model.tokenizer import Tokenizer
from flagline.model.weights import Weights
from flagline.training.spellings import build_alphabet

BASE_MODEL = "intfloat/e5-small-v2"
_WORDS = "bert.embeddings.word_embeddings.weight"
_POSITIONS = "bert.embeddings.position_embeddings.weight"
_SPECIAL_PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
_LONGEST_PASSAGE = 128


@dataclass(frozen=True)
class Pretrained:
    tokenizer: Tokenizer
    encoder_weights: Weights  # as `Encoder` names them

    def embeddings(self, size: int) -> Tensor:
        """The word embeddings' first principal components, scaled for a fresh network."""
        table = torch.tensor(self.encoder_weights[_WORDS])
        table = torch.nn.functional.layer_norm(table - table.mean(0), table.shape[1:])
        reduced: Tensor = table @ torch.linalg.eigh(table.T @ table).eigenvectors[:, -size:]
        return reduced / reduced.std() * 0.3

    def first_layers(self, count: int) -> Weights:
        return {
            name: values
            for name, values in self.encoder_weights.items()
            if not name.startswith("bert.encoder.layer.") or int(name.split(".")[3]) < count
        }


def from_artifact(artifact: Artifact) -> Pretrained:
    """The second look's embeddings are never trained, so they are still the pretrained ones."""
    stored = weights.unpack(artifact.files[SECOND_LOOK_FILE])
    return Pretrained(Tokenizer.from_files(artifact.files), stored)


def download(model: str = BASE_MODEL) -> Pretrained:
    """Fetched from huggingface.co once, then read from its cache."""
    pieces = Path(hf_hub_download(model, "vocab.txt")).read_text("utf-8").split("\n")
    published = safetensors.numpy.load_file(hf_hub_download(model, "model.safetensors"))
    stored = {
        f"bert.{name}": values.astype(np.float32)
        for name, values in published.items()
        if not name.startswith("pooler") and not name.endswith("position_ids")
    }
    # The alphabet spells everything in ASCII, so other pieces could never occur.
    kept = [pieces.index(piece) for piece in _SPECIAL_PIECES] + [
        index
        for index, piece in enumerate(pieces)
        if piece.isascii() and (len(piece) == 1 or piece.removeprefix("##").isalnum())
    ]
    stored[_WORDS], stored[_POSITIONS] = stored[_WORDS][kept], stored[_POSITIONS][:_LONGEST_PASSAGE]
    heads = np.random.default_rng(0).normal(0, 0.02, (OUTPUTS, stored[_WORDS].shape[1]))
    stored["heads.weight"] = heads.astype(np.float32)
    stored["heads.bias"] = np.zeros(OUTPUTS, np.float32)
    return Pretrained(Tokenizer([pieces[index] for index in kept], build_alphabet()), stored)
