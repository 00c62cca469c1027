"""What a new model starts from: a pretrained encoder's word pieces, embeddings and layers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from huggingface_hub import hf_hub_download
from numpy.linalg import norm
from torch import Tensor

from flagline.model import weights
from flagline.model.artifact import SECOND_LOOK_FILE, Artifact
from flagline.model.second_look import OUTPUTS
from flagline.model.tokenizer import Tokenizer
from flagline.model.weights import Weights, count_layers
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


def narrowed(encoder: Weights, units: int) -> Weights:
    """Each feed-forward layer keeps only those of its units that have the largest weights."""
    kept = dict(encoder)
    for index in range(count_layers(encoder)):
        layer = f"bert.encoder.layer.{index}"
        into, out_of = f"{layer}.intermediate.dense", f"{layer}.output.dense.weight"
        sizes = norm(encoder[f"{into}.weight"], axis=1) * norm(encoder[out_of], axis=0)
        largest = np.argsort(-sizes)[:units]
        kept |= {name: encoder[name][largest] for name in (f"{into}.weight", f"{into}.bias")}
        kept[out_of] = encoder[out_of][:, largest]
    return kept


def with_new_heads(encoder: Weights, outputs: int) -> Weights:
    heads = np.random.default_rng(0).normal(0, 0.02, (outputs, encoder[_WORDS].shape[1]))
    fresh = {"heads.weight": heads.astype(np.float32), "heads.bias": np.zeros(outputs, np.float32)}
    return encoder | fresh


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
    tokenizer = Tokenizer([pieces[index] for index in kept], build_alphabet())
    return Pretrained(tokenizer, with_new_heads(stored, OUTPUTS))
