"""The training loop that every network shares."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from flagline.model.errors import FlaglineError

_WARM_UP = 0.06  # of all steps


class Step(NamedTuple):
    done: float  # from 0 to 1
    loss: float
    validation: float | None = None  # at the end of an epoch
    stage: str = ""


type Report = Callable[[Step], None]


def named(report: Report, stage: str) -> Report:
    return lambda step: report(step._replace(stage=stage))


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    batch_size: int
    patience: int = 3  # epochs without a better validation score before stopping
    weight_decay: float = 0.01
    epsilon: float = 1e-8  # gradients well below it take steps in proportion to their size


def fit[Batch](
    network: nn.Module,
    *,
    batches: Callable[[], Sequence[Batch]],
    loss: Callable[[Batch], Tensor],
    validate: Callable[[], float],
    schedule: Schedule,
    report: Report,
) -> None:
    """Leave `network` as it was after its best epoch. `batches` is called once for each epoch."""
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(
        trained, weight_decay=schedule.weight_decay, eps=schedule.epsilon, fused=True
    )
    best_score, best_epoch = -torch.inf, 0
    best_state = copy.deepcopy(network.state_dict())
    for epoch in range(schedule.epochs):
        network.train()
        todo = batches()
        for index, batch in enumerate(todo):
            done = (epoch + (index + 0.5) / len(todo)) / schedule.epochs
            rate = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            optimiser.param_groups[0]["lr"] = schedule.learning_rate * rate
            last_loss = _step(optimiser, trained, loss(batch))
            report(Step(done, last_loss))

        network.eval()
        with torch.no_grad():
            score = validate()
        report(Step((epoch + 1) / schedule.epochs, last_loss, score))
        if score >= best_score:
            best_score, best_epoch, best_state = score, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= schedule.patience:
            break
    network.load_state_dict(best_state)


def _step(optimiser: torch.optim.Optimizer, trained: Sequence[Tensor], loss: Tensor) -> float:
    if not loss.isfinite():
        raise FlaglineError("training diverged: the loss is not a number; lower the learning rate")
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    nn.utils.clip_grad_norm_(trained, 1.0, foreach=True)
    optimiser.step()
    return loss.item()
