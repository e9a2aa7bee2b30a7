"""The mirrors that one frame shows by itself."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mirror3d_ros.core.evidence import credibility
from mirror3d_ros.core.frame import Grid, Window
from mirror3d_ros.core.glass import visible_glass
from mirror3d_ros.core.panes import fit_panes
from mirror3d_ros.core.paper import paper_plane
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.core.reflection import Folded, sharpened
from mirror3d_ros.core.regions import Region
from mirror3d_ros.core.result import Mirror


@dataclass(frozen=True, eq=False)
class Sighting:
    score: float
    plane: Plane
    window: Window
    glass: np.ndarray
    """The pixels of the grid's window that show the mirror's surface."""
    known: Mirror | None = None
    """The tracked mirror that this is."""


def weighed_sightings(grid: Grid, regions: list[Region], min_score: float) -> Iterator[Sighting]:
    """Fit each region's plane to its border, and keep those that the geometry allows."""
    for region, fit in fit_panes(grid, regions):
        sides = grid.sides(region.window, fit.plane)
        glass = visible_glass(grid, region, sides)
        folded = Folded.of(grid, region.window, region.pixels, fit.plane)
        score = region.score * credibility(grid, region.window, fit, folded, glass, sides)
        if score > min_score:
            yield Sighting(score, sharpened(grid, fit, folded), region.window, glass)


def paper_sightings(grid: Grid, regions: list[Region], border_width: float) -> Iterator[Sighting]:
    """Take every region as it is, as the paper does."""
    for region in regions:
        if plane := paper_plane(grid, region, border_width):
            yield Sighting(region.score, plane, region.window, region.pixels)
