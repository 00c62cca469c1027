"""The teachers: too large to ship, they read the same word pieces as the networks that do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from flagline.model.encoder import mean_state, padded
from flagline.model.scores import Head
from flagline.model.second_look import OUTPUTS, Passage
from flagline.model.tensors import to_device
from flagline.model.words import text_of
from flagline.training.pretrained import BASE_MODEL


class Subject(NamedTuple):
    model: str
    outputs: int  # the first so many of Head
    frozen_layers: int = 0  # the lowest, to save training time


THREATS = Subject("FacebookAI/roberta-base", OUTPUTS, frozen_layers=3)
OFFENCE = Subject("unitary/toxic-bert", len(Head))
TARGETS = Subject(BASE_MODEL, len(Head))


class Teacher(nn.Module):
    def __init__(self, subject: Subject, pieces: Sequence[str]) -> None:
        super().__init__()
        self._pieces = pieces
        self._tokenizer = AutoTokenizer.from_pretrained(subject.model)
        known = self._tokenizer.get_vocab()
        self._own_ids = np.array([known.get(piece, -1) for piece in pieces])
        self.bert = AutoModel.from_pretrained(
            subject.model,
            add_pooling_layer=False,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        )
        self.bert.encoder.layer[: subject.frozen_layers].requires_grad_(False)
        self.heads = nn.Linear(self.bert.config.hidden_size, subject.outputs)

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        ids = to_device(self._translated(passages), self.heads.weight.device)
        present = ids != self._tokenizer.pad_token_id
        states = self.bert(ids, attention_mask=present).last_hidden_state
        logits: Tensor = self.heads(mean_state(states, present))
        return logits

    def _translated(self, passages: Sequence[Passage]) -> NDArray[np.int64]:
        if self._own_ids.min() >= 0:  # it has all of our pieces, which spares the slow way by text
            return self._own_ids[padded(passages, max(map(len, passages)))]
        texts = [" " + text_of(self._pieces, passage[1:-1]) for passage in passages]
        return np.array(self._tokenizer(texts, padding=True)["input_ids"])
