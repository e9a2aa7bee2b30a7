"""Muon for the layers that mix channels, and AdamW for the rest.

torch's own Muon takes no convolutions and works in bfloat16, which is slow on most CPUs.
"""

import torch
from torch import Tensor, nn

WEIGHT_DECAY = 0.05
MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Optimizer(torch.optim.AdamW):
    def __init__(self, network: nn.Module) -> None:
        super().__init__([p for p in network.parameters() if not _mixes(p)], weight_decay=0)
        self.add_param_group({"params": list(filter(_mixes, network.parameters()))})

    @torch.no_grad()
    def advance(self, learning_rate: float) -> None:
        """Apply the gradients, and clear them."""
        plain, mixing = self.param_groups
        for weight in mixing["params"]:
            gradient, weight.grad = weight.grad, None
            velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
            velocity.lerp_(gradient, 1 - MOMENTUM)
            direction = _orthogonalised(gradient.lerp(velocity, MOMENTUM).flatten(1))
            # This size gives the step AdamW's typical spread, so that both share one rate.
            size = 0.2 * max(direction.shape) ** 0.5
            weight.mul_(1 - learning_rate * WEIGHT_DECAY)
            weight.sub_(direction.reshape(weight.shape), alpha=learning_rate * size)
        plain["lr"] = learning_rate
        self.step()
        self.zero_grad()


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
