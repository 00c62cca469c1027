"""The CNN's one definition. It trains and serves on CUDA; `kernel` is derived from its weights."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from flagline.model.pieces import PAD, Ids
from flagline.model.scores import Head
from flagline.model.tensors import bucket, to_device, with_weights
from flagline.model.weights import Weights, convolutions_in

_DROPOUT = 0.2


class Cnn(nn.Module):
    """Parallel convolutions over word pieces, the maximum over the sentence, one hidden layer."""

    def __init__(
        self, pieces: int, embedding_size: int, widths: Sequence[int], maps: int, hidden: int
    ) -> None:
        super().__init__()
        self.reach = max(widths) - 1
        self.embedding = nn.Embedding(pieces, embedding_size)
        self.convolutions = nn.ModuleList(nn.Conv1d(embedding_size, maps, w) for w in widths)
        self.hidden = nn.Linear(maps * len(widths), hidden)
        self.heads = nn.Linear(hidden, len(Head))
        self.input_dropout = nn.Dropout(_DROPOUT)
        self.pooled_dropout = nn.Dropout(_DROPOUT)

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        filters = [each for each, _ in convolutions_in(weights)]
        pieces, embedding_size = weights["embedding.weight"].shape
        widths, maps = [each.shape[2] for each in filters], len(filters[0])
        hidden = len(weights["hidden.bias"])
        return with_weights(cls(pieces, embedding_size, widths, maps, hidden), weights)

    def activate(self, ids: Tensor) -> Tensor:
        """(batch, pieces) to (batch, pieces, maps): the window that ends at each piece."""
        embedded = self.input_dropout(self.embedding(ids)) * (ids != PAD).unsqueeze(-1)
        channels = nn.functional.pad(embedded.transpose(1, 2), (self.reach, 0))
        length = ids.shape[1]
        maps = [convolution(channels)[:, :, -length:] for convolution in self.convolutions]
        return torch.cat(maps, dim=1).transpose(1, 2)

    def classify(self, pooled: Tensor) -> Tensor:
        logits: Tensor = self.heads(self.hidden(self.pooled_dropout(pooled.relu())).relu())
        return logits

    def forward(self, ids: Ids, spans: Ids) -> Tensor:
        """Logits for each sentence. They run end to end, `reach` pads apart, so none is padded
        to another's length and no window sees two of them."""
        lengths = (spans[:, 1] - spans[:, 0] + self.reach).astype(np.int64)
        steps = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        sources = np.repeat(spans[:, 0], lengths) + steps
        inside = sources < np.repeat(spans[:, 1], lengths)
        stream = np.where(inside, ids.take(sources, mode="clip"), PAD)

        device, size = self.heads.weight.device, len(stream)
        if device.type == "cuda" or not self.training:
            stream = np.pad(stream, (0, bucket(size) - size), constant_values=PAD)
        activations = self.activate(to_device(stream, device)[None])[0, :size]
        return self.classify(_largest(activations, lengths))


def _largest(rows: Tensor, sizes: NDArray[np.int64]) -> Tensor:
    """Of each run of rows."""
    if not rows.requires_grad:
        return torch.segment_reduce(rows, "max", lengths=to_device(sizes, rows.device), unsafe=True)
    # Slower, but `segment_reduce` gives each of several tied rows the whole of a negative gradient.
    runs = to_device(np.arange(len(sizes)).repeat(sizes), rows.device)[:, None].expand_as(rows)
    room = rows.new_full((len(sizes), rows.shape[1]), -torch.inf)
    return room.scatter_reduce(0, runs, rows, "amax")
