"""Muon for the layers that mix channels, and AdamW for the rest.

torch's own Muon takes no convolutions and works in bfloat16, which is slow on most CPUs.
"""

from typing import Any

import torch
from torch import Tensor, nn

WEIGHT_DECAY = 0.05
MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Optimizer:
    def __init__(self, network: nn.Module) -> None:
        self._network = network
        self._mixing = [weight for weight in network.parameters() if _mixes(weight)]
        self._velocities = [torch.zeros_like(weight) for weight in self._mixing]
        others = [weight for weight in network.parameters() if not _mixes(weight)]
        self._adam = torch.optim.AdamW(others, weight_decay=0)

    @torch.no_grad()
    def advance(self, learning_rate: float) -> None:
        """Apply the gradients, and clear them."""
        for weight, velocity in zip(self._mixing, self._velocities, strict=True):
            assert weight.grad is not None
            velocity.lerp_(weight.grad, 1 - MOMENTUM)
            direction = _orthogonalised(weight.grad.lerp(velocity, MOMENTUM).flatten(1))
            # This size gives the step AdamW's typical spread, so that both share one rate.
            size = 0.2 * max(direction.shape) ** 0.5
            weight.mul_(1 - learning_rate * WEIGHT_DECAY)
            weight.sub_(direction.reshape(weight.shape), alpha=learning_rate * size)
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        self._network.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        return {"velocities": self._velocities, "adam": self._adam.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        for velocity, stored in zip(self._velocities, state["velocities"], strict=True):
            velocity.copy_(stored)


def _mixes(weight: Tensor) -> bool:
    return weight.ndim == 4 and min(weight.shape[:2]) >= 8


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
