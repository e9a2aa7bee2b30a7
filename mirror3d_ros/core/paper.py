"""The paper's way to place a mirror: the predicted normal, at the mean depth of its border."""

import cv2
import numpy as np

from mirror3d_ros.core.frame import Grid
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.core.regions import Region

IMAGE_WIDTH = 640
"""The width at which the border is counted in pixels."""


def paper_plane(grid: Grid, region: Region, border_width: float) -> Plane | None:
    """Return the plane, or None if none of the border was measured."""
    outside = np.ones(grid.shape, np.uint8)
    outside[region.window] = ~region.pixels
    reach = border_width * grid.shape[1] / IMAGE_WIDTH
    distance = cv2.distanceTransform(outside, cv2.DIST_L2, 5)
    border = grid.metres[(distance > 0) & (distance <= reach) & (grid.metres > 0)]
    centre = grid.rays[region.window][region.pixels].mean(0)
    if border.size == 0 or centre @ region.normal == 0:
        return None
    return Plane.through(centre * border.mean(), region.normal)
