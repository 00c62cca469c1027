"""Serves the torch modules themselves. This is the CUDA path."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from flagline.model.errors import ScoringError
from flagline.model.scores import Head
from flagline.model.second_look import OUTPUTS, Passage
from flagline.model.tensors import bucket
from flagline.model.tokenizer import Tokens
from flagline.model.weights import Floats


class _Served:
    """A network that stays on its device, and batches that shrink when its memory runs out."""

    def __init__(self, network: nn.Module, device: str, half: bool, at_once: int) -> None:
        self._network = network.to(device, torch.float16 if half else torch.float32).eval()
        self._at_once = at_once

    @torch.inference_mode()
    def _in_batches(self, count: int, outputs: int, score: Callable[[slice], Tensor]) -> Floats:
        parts, done = [], 0
        while done < count:
            size = min(self._at_once, count - done)
            try:
                parts.append(score(slice(done, done + size))[:size])
                done += size
            except torch.OutOfMemoryError as error:
                if size == 1:
                    raise ScoringError("the GPU has no memory left for one sentence") from error
                self._at_once = size // 2
        # One copy back, so that the host prepares each batch while the GPU scores the last.
        return torch.cat(parts).float().cpu().numpy() if parts else np.empty((0, outputs), "f4")


class TorchSentences(_Served):
    def __init__(self, network: nn.Module, device: str, *, half: bool = False) -> None:
        super().__init__(network, device, half, 8192 if device == "cuda" else 512)

    def __call__(self, tokens: Tokens) -> Floats:
        ids, spans = tokens.ids, tokens.spans
        return self._in_batches(len(spans), len(Head), lambda at: self._network(ids, spans[at]))


class TorchEncoder(_Served):
    def __init__(self, network: nn.Module, device: str, *, half: bool = False) -> None:
        super().__init__(network, device, half, 512 if device == "cuda" else 32)

    def __call__(self, passages: Sequence[Passage]) -> Floats:
        by_length = np.argsort([len(passage) for passage in passages], kind="stable")

        def score(at: slice) -> Tensor:
            rows = by_length[at]
            filled = np.resize(rows, min(bucket(len(rows)), self._at_once))
            logits: Tensor = self._network([passages[row] for row in filled.tolist()])
            return logits

        return self._in_batches(len(passages), OUTPUTS, score)[np.argsort(by_length)]
