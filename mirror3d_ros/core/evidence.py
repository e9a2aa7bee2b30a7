"""Weighs the geometry against a candidate mirror. A false one would wall off a doorway."""

import numpy as np

from mirror3d_ros.core.border import Fit
from mirror3d_ros.core.floor import floor_through
from mirror3d_ros.core.frame import Grid, Sides, Window
from mirror3d_ros.core.pixels import grown, share
from mirror3d_ros.core.reflection import Folded

# Each curve gives the credibility left at some values of one measure, and is straight in between.
SUPPORT_CURVE = ((0.1, 0.2, 0.6), (0.0, 0.92, 1.0))
CONTRADICTION_CURVE = ((0.15, 0.45, 0.6), (1.0, 0.88, 0.0))
LEAK_CURVE = ((0.1, 0.5), (1.0, 0.92))
"""Mild, because a free-standing mirror also has its background behind its plane."""
FLOOR_CURVE = ((0.15, 0.5), (1.0, 0.88))
"""Not 0, because a frameless mirror may reach the floor."""


def credibility(
    grid: Grid, window: Window, fit: Fit, folded: Folded, glass: np.ndarray, sides: Sides
) -> float:
    """Return 1 if nothing speaks against the mirror, down to 0 if it cannot be one."""
    # Inpainted reflections are partly invented.
    contradiction = 0 if grid.inpainted else folded.contradiction()
    # The share of the surround where the view behind the plane carries on.
    leak = share(sides.behind, (grown(glass, 5) ^ grown(glass, 2)) & grid.measured[window])
    floor = floor_through(grid, window, glass, sides.on_plane, fit.plane)
    return float(
        np.interp(fit.support, *SUPPORT_CURVE)
        * np.interp(contradiction, *CONTRADICTION_CURVE)
        * np.interp(leak, *LEAK_CURVE)
        * np.interp(floor, *FLOOR_CURVE)
    )
