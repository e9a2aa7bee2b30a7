"""Geometry worked out from depth, which a small network would be slow to learn for itself."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

PIXEL_CUES = 4
SHAPE_CUES = 10
SHAPE_STRIDE = 4
TYPICAL_FOCAL = 0.9
"""In image widths. The network is not told the intrinsics."""


def logarithm(depth: Tensor) -> tuple[Tensor, Tensor]:
    """Return log depth and 1 where there is a reading, and 0 for both in a hole."""
    valid = (depth > 0).float()
    return depth.clamp(0.1, 20.0).log_().mul_(valid), valid


def pixel_cues(log_depth: Tensor, valid: Tensor) -> list[Tensor]:
    """Return the holes, log depth and its two slopes."""
    cues = [1 - valid, (log_depth - valid).mul_(1.5)]
    for shift in ((-1, 1, 0, 0), (0, 0, -1, 1)):
        # Both images are 0 in a hole, and so is a slope that touches one.
        slope = F.pad(log_depth, shift).mul_(valid).sub_(F.pad(valid, shift).mul_(log_depth))
        cues.append(slope.div_(slope.abs().add_(0.04)).mul_(3))
    return cues


class ShapeCues(nn.Module):
    """At `SHAPE_STRIDE`: normals, heights, and how far each cell is sunk into its surroundings."""

    rays: Tensor

    def __init__(self, shape: tuple[int, int]) -> None:
        super().__init__()
        rows, columns = (
            torch.arange(n // SHAPE_STRIDE) + 0.5 - n / SHAPE_STRIDE / 2 for n in shape
        )
        self.focal = TYPICAL_FOCAL * len(columns)
        rays = torch.stack(torch.meshgrid(columns, rows, indexing="xy"))[None] / self.focal
        self.register_buffer("rays", rays, persistent=False)

    def forward(self, log_depth: Tensor, valid: Tensor) -> Tensor:
        sums = F.avg_pool2d(torch.cat([log_depth, valid], dim=1), SHAPE_STRIDE)
        log_depth, valid = _mean(sums), sums[:, 1:].sign()
        around = F.interpolate(
            _mean(F.avg_pool2d(F.avg_pool2d(sums, 4), 7, 1, 3)), scale_factor=4.0, mode="bilinear"
        )
        filled = log_depth + (1 - valid) * around

        padded = F.pad(filled, (1, 1, 1, 1), mode="replicate")
        across = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]
        down = padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
        slopes = torch.cat([across, down], dim=1) * (self.focal / 2)
        normals = torch.cat([slopes, -1 - (slopes * self.rays).sum(1, keepdim=True)], dim=1)

        drop = self.rays[:, 1:] * filled.exp()
        above_lowest = (drop * valid).amax((2, 3), keepdim=True) - drop
        left, right = filled.cummin(3).values, filled.flip(3).cummin(3).values.flip(3)
        sunk = torch.cat([around, torch.maximum(left, right), filled.cummin(2).values], dim=1)
        cues = [
            # F.normalize is ten times slower along this dimension.
            2 * normals * normals.square().sum(1, keepdim=True).rsqrt(),
            2 * F.softsign(4 * (filled - sunk)),
            drop.clamp(-2, 2),
            above_lowest.clamp(0, 3) - 1,
        ]
        row = 3 * self.rays[:, 1:].expand_as(valid)
        return torch.cat([torch.cat(cues, dim=1) * valid, row, 1 - valid], dim=1)


def _mean(sums: Tensor) -> Tensor:
    return sums[:, :1] / sums[:, 1:].clamp(min=1e-4)
