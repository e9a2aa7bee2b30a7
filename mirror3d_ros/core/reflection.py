"""Folds what lies behind a plane back into the room, where a mirror's reflection belongs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mirror3d_ros.core.algebra import dots, solved
from mirror3d_ros.core.border import Fit
from mirror3d_ros.core.depth import tolerance
from mirror3d_ros.core.frame import Grid, Window
from mirror3d_ros.core.pixels import share
from mirror3d_ros.core.plane import Plane

SHALLOWEST = 0.15
"""Metres behind the plane. Nearer points fold onto the mirror's own border."""
NEAREST = 0.3
FEWEST_MATCHES = 12
SLACK = 3.0
"""How many tolerances a match may be off."""
WEIGHT = 10.0
"""Of a match, against a point of the border."""
SAMPLED_POINTS = 256


@dataclass(frozen=True, eq=False)
class Folded:
    """The reflected points that fold back into view."""

    sources: np.ndarray
    points: np.ndarray
    pixels: np.ndarray
    """The grid row and column where each lands."""
    seen: np.ndarray
    """The depth measured there."""
    weight: float
    """The share of the glass that each point stands for. Holes count, as they refute nothing."""

    @classmethod
    def of(cls, grid: Grid, window: Window, pixels: np.ndarray, plane: Plane) -> Folded:
        inside = grid.points(window, [pixels], SAMPLED_POINTS)
        points = plane.reflect(inside)
        usable = ((plane.distance(points) > SHALLOWEST) & (points[:, 2] > NEAREST)).nonzero()[0]
        landings = np.rint(grid.project(points.take(usable, 0)))
        in_view = grid.contains(landings)
        if not in_view.any():
            return NOTHING_FOLDED
        landings, usable = landings.compress(in_view, 0)[:, ::-1].astype(int), usable[in_view]
        seen = grid.metres[tuple(landings.T)]
        weight = share(grid.measured[window], pixels) / len(inside)
        return cls(inside.take(usable, 0), points.take(usable, 0), landings, seen, weight)

    def contradiction(self) -> float:
        """Return the share of the reflection that lands in space seen to be empty."""
        # The slack allows for an error of a few degrees in the plane, which folding doubles.
        return np.count_nonzero(self.seen > 1.25 * self.points[:, 2] + 0.1) * self.weight


NOTHING_FOLDED = Folded(np.empty((0, 3)), np.empty((0, 3)), np.empty((0, 2), int), np.empty(0), 0)


def sharpened(grid: Grid, fit: Fit, folded: Folded) -> Plane:
    """Turn the plane until the reflection lands on the surfaces that the camera sees directly.

    The border weighs in too, so this settles mainly what a short or thin border leaves open.
    """
    if len(folded.points) < FEWEST_MATCHES:
        return fit.plane
    centres, normals, flat = grid.surfaces(folded.pixels)
    scale = tolerance(folded.sources[:, 2])
    gaps = dots(normals, folded.points - centres) / scale
    weights = WEIGHT * flat * np.maximum(1 - (gaps / SLACK) ** 2, 0) ** 2
    if np.count_nonzero(weights) < FEWEST_MATCHES:
        return fit.plane
    # One Gauss-Newton step gains nearly all that more would.
    slopes = _gap_slopes(fit.plane.vector, folded.sources, normals) / scale[:, None]
    weighted = slopes.T * weights
    step = solved(fit.information + weighted @ slopes, -weighted @ gaps)
    return Plane.from_vector(fit.plane.vector + step)


def _gap_slopes(vector: np.ndarray, sources: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Return how each folded point moves along its normal as the plane's vector changes."""
    square = vector @ vector
    behind, along = (sources @ vector - 1)[:, None], (normals @ vector)[:, None]
    return -2 / square * (along * sources + behind * (normals - 2 * along * vector / square))
