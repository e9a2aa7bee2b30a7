"""Weighs the geometry against a candidate mirror. A false one would wall off a doorway."""

import numpy as np

from mirror3d_ros.core.border import Fit
from mirror3d_ros.core.depth import sides
from mirror3d_ros.core.floor import floor_through
from mirror3d_ros.core.frame import Grid
from mirror3d_ros.core.pixels import grown
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.core.reflection import Folded
from mirror3d_ros.core.regions import Region

# Each curve gives the credibility left at some values of one measure, and is straight in between.
SUPPORT_CURVE = ((0.1, 0.2, 0.6), (0.0, 0.92, 1.0))
CONTRADICTION_CURVE = ((0.15, 0.45, 0.6), (1.0, 0.88, 0.0))
LEAK_CURVE = ((0.1, 0.5), (1.0, 0.92))
"""Mild, because a free-standing mirror also has its background behind its plane."""
FLOOR_CURVE = ((0.15, 0.5), (1.0, 0.88))
"""Not 0, because a frameless mirror may reach the floor."""
SAMPLED_POINTS = 256


def credibility(grid: Grid, region: Region, fit: Fit, folded: Folded, glass: np.ndarray) -> float:
    """Return 1 if nothing speaks against the mirror, down to 0 if it cannot be one."""
    # Depth without a single hole has been inpainted, and its reflections are partly invented.
    contradiction = 0 if grid.measured.all() else folded.contradiction()
    return float(
        np.interp(fit.support, *SUPPORT_CURVE)
        * np.interp(contradiction, *CONTRADICTION_CURVE)
        * np.interp(_leak(grid, region, fit.plane, glass), *LEAK_CURVE)
        * np.interp(floor_through(grid, region.window, glass, fit.plane), *FLOOR_CURVE)
    )


def _leak(grid: Grid, region: Region, plane: Plane, glass: np.ndarray) -> float:
    """Return the share of the glass's surround where the view behind the plane carries on."""
    surround = grid.points(region.window, grown(glass, 5) & ~grown(glass, 2), SAMPLED_POINTS)
    behind, _ = sides(surround[:, 2], plane.depth_along(surround / surround[:, 2:]))
    return float(behind.sum() / max(len(surround), 1))
