"""Brings a frame to a network's size and units: as arrays on a CPU, and as tensors on a GPU.

On a CPU, torch's threads would still be spinning when the network wants their cores.
"""

from functools import lru_cache

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from mirror3d_ros.core.depth import to_metres
from mirror3d_ros.core.device import unsigned, uploaded

Shape = tuple[int, ...]


def shrunk_arrays(rgb: np.ndarray, depth: np.ndarray, shape: Shape) -> tuple[np.ndarray, ...]:
    # This comes close to torch's antialiasing, at much the same cost for any camera.
    between = tuple(min(old, 5 * new // 2) for old, new in zip(depth.shape, shape, strict=True))
    box = [3 if old >= 2 * new else 1 for old, new in zip(between, shape, strict=True)]
    if between != depth.shape:
        rgb = cv2.resize(rgb, between[::-1])
    rgb = cv2.resize(cv2.blur(rgb, box[::-1]), shape[::-1])
    colour = np.array(cv2.split(rgb)) / np.float32(255)
    rows, columns = _nearest_lines(depth.shape, shape)
    return colour[None], to_metres(depth[rows].take(columns, 1))[None, None]


def shrunk_tensors(
    rgb: np.ndarray, depth: np.ndarray, shape: Shape, device: torch.device
) -> tuple[Tensor, Tensor]:
    colour = uploaded(rgb, device)[None].permute(0, 3, 1, 2) / 255
    colour = F.interpolate(colour, shape, mode="bilinear", antialias=True)
    picked = uploaded(depth, device).take(_nearest_pixels_on(device, depth.shape, shape))
    return colour.contiguous(), to_metres(unsigned(picked), torch)[None, None]


@lru_cache(maxsize=8)
def _nearest_lines(old: Shape, new: Shape) -> list[np.ndarray]:
    """Return the rows and the columns that resize an image without mixing its values."""
    return [
        (2 * np.arange(count) + 1) * side // (2 * count)
        for side, count in zip(old, new, strict=True)
    ]


@lru_cache(maxsize=8)
def _nearest_pixels_on(device: torch.device, old: Shape, new: Shape) -> Tensor:
    rows, columns = _nearest_lines(old, new)
    return torch.from_numpy(rows[:, None] * old[1] + columns).to(device)
