"""Weighs the geometry against a candidate mirror. A false one would wall off a doorway."""

import numpy as np

from mirror3d_ros.core.border import Fit
from mirror3d_ros.core.depth import sides
from mirror3d_ros.core.frame import Grid
from mirror3d_ros.core.glass import grown
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.core.regions import Region

# Each curve gives the credibility left at some values of one measure, and is straight in between.
SUPPORT_CURVE = ((0.15, 0.25, 0.55), (0.0, 0.82, 1.0))
CONTRADICTION_CURVE = ((0.15, 0.45, 0.6), (1.0, 0.88, 0.0))
LEAK_CURVE = ((0.05, 0.3), (1.0, 0.87))
"""Mild, because a free-standing mirror also has its background behind its plane."""
SAMPLED_POINTS = 256


def credibility(grid: Grid, region: Region, fit: Fit, glass: np.ndarray) -> float:
    """Return 1 if nothing speaks against the mirror, down to 0 if it cannot be one."""
    return float(
        np.interp(fit.support, *SUPPORT_CURVE)
        * np.interp(_contradiction(grid, region, fit.plane), *CONTRADICTION_CURVE)
        * np.interp(_leak(grid, region, fit.plane, glass), *LEAK_CURVE)
    )


def _contradiction(grid: Grid, region: Region, plane: Plane) -> float:
    """Return the share of the reflection that, folded back, lands in space seen to be empty."""
    inside = grid.points(region.window, region.pixels, SAMPLED_POINTS)
    folded = plane.reflect(inside[plane.distance(inside) < -0.15])
    folded = folded[folded[:, 2] > 0.3]
    column, row = np.floor((grid.camera.project(folded) + 0.5) / grid.stride).astype(int).T
    height, width = grid.metres.shape
    in_view = (column >= 0) & (column < width) & (row >= 0) & (row < height)
    seen = grid.metres[row[in_view], column[in_view]]
    # The slack allows for an error of a few degrees in the plane, which folding doubles.
    return float((seen > 1.25 * folded[in_view, 2] + 0.1).sum() / max(len(inside), 1))


def _leak(grid: Grid, region: Region, plane: Plane, glass: np.ndarray) -> float:
    """Return the share of the glass's surround where the view behind the plane carries on."""
    surround = grid.points(region.window, grown(glass, 5) & ~grown(glass, 2), SAMPLED_POINTS)
    behind, _ = sides(surround[:, 2], plane.depth_along(surround / surround[:, 2:]))
    return float(behind.sum() / max(len(surround), 1))
