"""Fits the network's rough region to the depth: out to the mirror's edge, and round obstacles."""

import numpy as np

from mirror3d_ros.core.frame import Grid, Sides
from mirror3d_ros.core.obstacles import obstacle_holes
from mirror3d_ros.core.pixels import reached
from mirror3d_ros.core.regions import Region

POSSIBLE = 0.1
"""The probability down to which a region grows over what lies behind its plane."""


def visible_glass(grid: Grid, region: Region, sides: Sides) -> np.ndarray:
    """Return the pixels of the region's window that show the mirror's surface."""
    glass = extended(region.pixels, region.probability, sides.behind) & ~sides.in_front
    return glass & ~obstacle_holes(grid, region.window, glass, sides.in_front)


def extended(pixels: np.ndarray, probability: np.ndarray, behind: np.ndarray) -> np.ndarray:
    return reached(pixels, pixels | (behind & (probability > POSSIBLE)))
