"""Splits a region that covers two adjoining mirrors, such as those in a corner, by their planes."""

import numpy as np

from mirror3d_ros.core.border import Fit, fit_plane, rings
from mirror3d_ros.core.depth import tolerance
from mirror3d_ros.core.frame import Grid
from mirror3d_ros.core.regions import Region

WHOLE_SUPPORT = 0.8
"""With this much of its border on one plane, a region is one mirror."""
PART_SUPPORT = 0.55
LEAST_GAIN = 0.2
NARROWEST = 12
"""Grid pixels."""
LEAST_TURN = np.cos(np.radians(12))


def fit_panes(grid: Grid, regions: list[Region]) -> list[tuple[Region, Fit]]:
    """Return each region that has a plane with that plane, or its two halves with theirs."""
    panes = list[tuple[Region, Fit]]()
    for region in regions:
        surround = rings(region.pixels)
        if whole := fit_plane(grid, region, surround, [fit.plane for _, fit in panes]):
            halves = _halves(grid, region, surround, whole) if whole.support < WHOLE_SUPPORT else []
            panes += halves or [(region, whole)]
    return panes


def _halves(
    grid: Grid, region: Region, surround: list[np.ndarray], whole: Fit
) -> list[tuple[Region, Fit]]:
    """Cut upright where the border leaves the plane. Keep the cut if both halves fit well."""
    metres, rays = grid.metres[region.window], grid.rays[region.window]
    measured = surround[0] & (metres > 0)
    gaps = whole.plane.depth_along(rays[measured]) - metres[measured]
    votes = np.where(np.abs(gaps) < tolerance(metres[measured]), 1, -1)
    lead = np.bincount(np.nonzero(measured)[1], votes, metres.shape[1]).cumsum()
    cut = np.abs(2 * lead - lead[-1]).argmax()
    columns = np.flatnonzero(region.pixels.any(0))
    if not columns[0] + NARROWEST <= cut <= columns[-1] - NARROWEST:
        return []
    on_left = np.broadcast_to(np.arange(metres.shape[1]) <= cut, metres.shape)
    fits = []
    for side in (on_left, ~on_left):
        fit = fit_plane(grid, region.part(side), [ring & side for ring in surround])
        if fit is None or fit.support < max(PART_SUPPORT, whole.support + LEAST_GAIN):
            return []
        fits.append(fit)
    left, right = (fit.plane for fit in fits)
    if left.normal @ right.normal > LEAST_TURN:
        return []
    # The line where the planes meet is a better seam, if it is near the cut.
    nearer = left.depth_along(rays) < right.depth_along(rays)
    agreement = (nearer == on_left)[region.pixels].mean()
    if abs(agreement - 0.5) > 0.3:
        on_left = nearer == (agreement > 0.5)
    parts = [region.part(side) for side in (on_left, ~on_left)]
    return [(part, fit) for part, fit in zip(parts, fits, strict=True) if part.pixels.any()]
