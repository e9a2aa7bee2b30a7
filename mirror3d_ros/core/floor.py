"""Looks for floor that runs on through an opening. A mirror has a sill, a frame or a wall below."""

import cv2
import numpy as np

from mirror3d_ros.core.algebra import lengths
from mirror3d_ros.core.depth import tolerance
from mirror3d_ros.core.frame import Grid, Window
from mirror3d_ros.core.plane import Plane

ROWS = np.arange(-4, 14, 2)
"""Grid pixels below the glass's edge. The floor is sought under it, and followed up into it."""
FEWEST_POINTS = 16
MOST_SLOPE = np.sin(np.radians(15))
"""From square to the mirror."""
MOST_BELOW = 0.03
"""The share of a frame that may lie under its floor. More lies under a worktop."""
WALL_SHARE = 0.9


def floor_through(
    grid: Grid, window: Window, glass: np.ndarray, on_plane: np.ndarray, plane: Plane
) -> float:
    """Return the share of the glass's lower edge that the floor crosses without a step."""
    if _wall_below(grid, window, glass, on_plane, plane):
        return 0.0
    columns = np.flatnonzero(glass.any(0))
    edge = len(glass) - 1 - glass[::-1, columns].argmax(0)
    in_view = edge + ROWS[-1] < len(glass)
    rows = np.maximum(edge[in_view] + ROWS[:, None], 0)
    points = grid.points_at(grid.indices(window, rows, columns[in_view]))
    strip = points[ROWS > 0].reshape(-1, 3)
    strip = strip.compress(strip[:, 2] > 0, 0)
    if len(strip) < FEWEST_POINTS:
        return 0.0
    floor = Plane.fitted(strip)
    if abs(floor.normal @ plane.normal) > MOST_SLOPE or floor.normal[1] > -0.5:
        return 0.0
    scene = grid.rays[::8, ::8] * grid.metres[::8, ::8, None]
    if (floor.distance(scene) < -0.1 - 0.1 * scene[..., 2]).mean() > MOST_BELOW:
        return 0.0
    level = np.abs(floor.distance(points)) < tolerance(points[..., 2]) / 2
    return float(level.all(0).sum() / len(columns))


def _wall_below(
    grid: Grid, window: Window, glass: np.ndarray, on_plane: np.ndarray, plane: Plane
) -> bool:
    """Most mirrors have one, and it is much quicker to find than a floor."""
    left, top, width, height = cv2.boundingRect(glass.view(np.uint8))
    strip = np.s_[top + height : top + height + ROWS[-1], left : left + width]
    if np.count_nonzero(on_plane[strip]) <= WALL_SHARE * ROWS[-1] * width:
        return False
    # Close by, a strip of floor is so short that it lies on the plane too. But it points away.
    rays, metres = (image[window][strip] for image in (grid.rays, grid.metres))
    steps = rays[-1] * metres[-1, :, None] - rays[2] * metres[2, :, None]
    along_plane = np.abs(steps @ plane.normal) < lengths(steps) / 2
    return int(np.count_nonzero(along_plane)) > width / 2
