"""The second look's network in torch: a BERT encoder, the mean over its pieces, two outputs."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import BertConfig, BertModel

from flagline.model.encoder_steps import HEAD_SIZE, NORM_EPSILON
from flagline.model.pieces import PAD
from flagline.model.second_look import OUTPUTS, Passage
from flagline.model.tensors import bucket, to_device, with_weights
from flagline.model.weights import Weights, count_layers


class Encoder(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        self.bert = BertModel(config, add_pooling_layer=False)
        self.heads = nn.Linear(config.hidden_size, OUTPUTS)

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        pieces, size = weights["bert.embeddings.word_embeddings.weight"].shape
        config = BertConfig.from_dict(
            {
                "vocab_size": pieces,
                "hidden_size": size,
                "num_attention_heads": size // HEAD_SIZE,
                "num_hidden_layers": count_layers(weights),
                "intermediate_size": len(weights["bert.encoder.layer.0.intermediate.dense.bias"]),
                "max_position_embeddings": len(
                    weights["bert.embeddings.position_embeddings.weight"]
                ),
                "layer_norm_eps": NORM_EPSILON,
                # On a CPU, dropout costs a third of the training time.
                "hidden_dropout_prob": 0.0,
                "attention_probs_dropout_prob": 0.0,
            }
        )
        return with_weights(cls(config), weights)

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        longest = max(map(len, passages))
        longest = longest if self.training else bucket(longest)
        ids = to_device(padded(passages, longest), self.heads.weight.device)
        present = ids != PAD
        states = self.bert(ids, attention_mask=present).last_hidden_state
        logits: Tensor = self.heads(mean_state(states, present))
        return logits


def padded(passages: Sequence[Passage], length: int) -> NDArray[np.int64]:
    return np.array([passage + (PAD,) * (length - len(passage)) for passage in passages])


def mean_state(states: Tensor, present: Tensor) -> Tensor:
    return (states * present.unsqueeze(-1)).sum(1) / present.sum(1, keepdim=True)
