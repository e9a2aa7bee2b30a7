"""Depth units and validity (REP 117 and 118): uint16 millimetres or float32 metres."""

import numpy as np

MILLIMETRES = np.float32(1000)
TOO_NEAR = np.float32(0.01)
"""Stands in for -Inf, so that it counts as something in front of every plane."""
FARTHEST = 65.0


def to_metres(depth: np.ndarray) -> np.ndarray:
    """Return finite float32 metres, with 0 wherever there is no reading."""
    if depth.dtype == np.uint16:
        return depth / MILLIMETRES
    metres = np.where((depth > 0) & (depth < np.inf), np.minimum(depth, FARTHEST), np.float32(0))
    metres[depth == -np.inf] = TOO_NEAR
    return metres


def from_metres(metres: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Convert distances up to `FARTHEST`."""
    return np.rint(metres * MILLIMETRES).astype(dtype) if dtype == np.uint16 else metres


def tolerance(metres: np.ndarray) -> np.ndarray:
    """Return how far noise and a mirror's frame may put a reading off the mirror's plane."""
    return 0.02 + 0.012 * metres


def sides(metres: np.ndarray, surface: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the readings that lie clearly behind the depths `surface`, and clearly in front."""
    margin = 2 * tolerance(metres)
    return metres - margin > surface, (metres > 0) & (metres + margin < surface)
