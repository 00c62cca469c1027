"""Between numpy arrays and torch: weights, and batches on their way to a device."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from flagline.model.weights import Weights


def with_weights[Network: nn.Module](network: Network, weights: Weights) -> Network:
    network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    return network


def weights_of(network: nn.Module) -> Weights:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def to_device(values: NDArray[Any], device: torch.device) -> Tensor:
    """torch reuses its pinned buffers, and a copy from one does not make the host wait."""
    tensor = torch.from_numpy(values)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def bucket(size: int) -> int:
    """The next of 8, 12, 16, 24, 32, 48...: a GPU plans each new shape, so it is given few."""
    power = max(8, 1 << (size - 1).bit_length())
    return power * 3 // 4 if 8 < size <= power * 3 // 4 else power
