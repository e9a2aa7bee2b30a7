"""Depth units and validity (REP 117 and 118): uint16 millimetres or float32 metres."""

from types import ModuleType
from typing import Any, TypeVar

import numpy as np

MILLIMETRES = np.float32(1000)
TOO_NEAR = 0.01
"""Stands in for -Inf, so that it counts as something in front of every plane."""
FARTHEST = 65.0

Image = TypeVar("Image", bound=Any)
"""A NumPy array or a tensor. Where it matters, `xp` is the library that it belongs to."""


def to_metres(depth: Image, xp: ModuleType = np) -> Image:
    """Return finite float32 metres, with 0 wherever there is no reading."""
    if depth.dtype != xp.float32:
        return depth / MILLIMETRES
    metres = xp.where((depth > 0) & (depth < np.inf), depth.clip(max=FARTHEST), 0)
    return xp.where(depth == -np.inf, TOO_NEAR, metres)


def from_metres(metres: Image, dtype: Any, xp: ModuleType = np) -> Image:
    """Convert distances up to `FARTHEST`."""
    return (
        metres if dtype == xp.float32 else xp.asarray((metres * MILLIMETRES).round(), dtype=dtype)
    )


def tolerance(metres: Image, times: float = 1) -> Image:
    """Return how far noise and a mirror's frame may put a reading off the mirror's plane."""
    return metres * (0.012 * times) + 0.02 * times


def sides(metres: Image, surface: Image) -> tuple[Image, Image]:
    """Return the readings that lie clearly behind the depths `surface`, and clearly in front."""
    gap, margin = metres - surface, tolerance(metres, 2)
    return gap > margin, (metres > 0) & (gap < -margin)
