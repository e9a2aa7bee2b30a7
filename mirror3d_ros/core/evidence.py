"""Decides whether a fitted plane can be a mirror. A false one would wall off a doorway."""

import numpy as np

from mirror3d_ros.core.border import Fit
from mirror3d_ros.core.frame import Grid
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.core.regions import Region

LEAST_SUPPORT = 0.2
MOST_CONTRADICTION = 0.5
SAMPLED_POINTS = 256


def is_plausible(grid: Grid, region: Region, fit: Fit) -> bool:
    if fit.support < LEAST_SUPPORT:
        return False
    inside = grid.points(region.window, region.pixels, SAMPLED_POINTS)
    return _contradiction(grid, inside, fit.plane) <= MOST_CONTRADICTION


def _contradiction(grid: Grid, inside: np.ndarray, plane: Plane) -> float:
    """Return the share of the reflection that, folded back, lands in space seen to be empty."""
    folded = plane.reflect(inside[plane.distance(inside) < -0.15])
    folded = folded[folded[:, 2] > 0.3]
    column, row = np.floor((grid.camera.project(folded) + 0.5) / grid.stride).astype(int).T
    height, width = grid.metres.shape
    in_view = (column >= 0) & (column < width) & (row >= 0) & (row < height)
    seen = grid.metres[row[in_view], column[in_view]]
    return float((seen > 1.25 * folded[in_view, 2] + 0.1).sum() / max(len(inside), 1))
