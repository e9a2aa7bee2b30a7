"""Fits a mirror's plane to the depth just outside it, where the sensor tells the truth.

Planes are handled as vectors `w` with `w . p = 1`. For a measured point `p`, `w . p - 1` is then
its error in depth relative to the plane's, which is how sensor noise acts; positive is behind.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from mirror3d_ros.core.algebra import IDENTITY, cross, dots, lengths, solved
from mirror3d_ros.core.depth import tolerance
from mirror3d_ros.core.frame import Grid, Window
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.core.regions import Region

RINGS = ((0, 4), (4, 10))
"""Grid pixels from the region. Each ring gives as many points, so the narrow one weighs more."""
POINTS_PER_RING = 160
INNER_POINTS = 96
FEWEST_POINTS = 12
PRIOR_WEIGHT = 0.6
FRONT_WEIGHT = 1.0
BEHIND_WEIGHT = 0.3
PRIOR_SPREAD = 0.3
"""The predicted normal's typical error, in radians."""
ANCHOR = 1e-3 * IDENTITY
"""Keeps the fit solvable when no point agrees."""

# Fixed draws make a frame's result depend on that frame alone.
_DRAWS = np.random.default_rng(0).random((3, 128))


@dataclass(frozen=True, eq=False)
class Fit:
    plane: Plane
    support: float
    """The share of the measured border that lies on the plane."""
    information: np.ndarray
    """How firmly the border holds `plane.vector`: the matrix of its normal equations."""


def rings(pixels: np.ndarray) -> list[np.ndarray]:
    distance = cv2.distanceTransform((~pixels).view(np.uint8), cv2.DIST_L2, 3)
    return [(distance > inner) & (distance <= outer) for inner, outer in RINGS]


def fit_plane(grid: Grid, region: Region, surround: list[np.ndarray]) -> Fit | None:
    """Return the plane that best explains the border, or None if too little of it was measured."""
    border = _points(grid, region.window, surround)
    if len(border) < FEWEST_POINTS:
        return None
    inside = grid.points(region.window, region.pixels, INNER_POINTS)
    guesses = _guesses(border, region.normal)
    if len(guesses) == 0:
        return None
    best = guesses[_merit(guesses, border, inside, region.normal).argmax()]
    return _polished(best, border, region.normal, 3)


def refit_plane(grid: Grid, window: Window, surround: list[np.ndarray], known: Plane) -> Fit | None:
    """Like `fit_plane`, for a plane that is nearly known."""
    border = _points(grid, window, surround)
    return (
        _polished(known.vector, border, known.normal, 2) if len(border) >= FEWEST_POINTS else None
    )


def _points(grid: Grid, window: Window, surround: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([grid.points(window, ring, POINTS_PER_RING) for ring in surround])


def _polished(vector: np.ndarray, border: np.ndarray, prior: np.ndarray, steps: int) -> Fit:
    """Take steps of robust least squares. The prior settles only what the border leaves open."""
    scale = border[:, 2:] / tolerance(border[:, 2:])
    rows, targets = (border * scale).astype(float), scale[:, 0].astype(float)
    off_prior = (IDENTITY - prior[:, None] * prior) / PRIOR_SPREAD**2
    for _ in range(steps):
        weighted = rows.T * np.maximum(1 - (rows @ vector - targets) ** 2 / 2, 0) ** 2
        information = weighted @ rows + off_prior / (vector @ vector) + ANCHOR
        vector = solved(information, weighted @ targets + ANCHOR @ vector)
    support = np.count_nonzero(np.abs(rows @ vector - targets) < 1) / len(border)
    return Fit(Plane.from_vector(vector), float(support), information)


def _guesses(border: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Return planes through three points, and through two or one with the prior for the rest."""
    a, b, c = border[(_DRAWS * len(border)).astype(int)]
    edge = b - a
    through_edge = prior * dots(edge, edge)[:, None] - edge * (edge @ prior)[:, None]
    normals = np.concatenate([cross(edge, c - a), through_edge[:48], prior[None].repeat(16, 0)])
    offsets = dots(normals, np.concatenate([a, a[:48], c[:16]]))
    usable = np.abs(offsets) > 0.05 * lengths(normals) + 1e-12
    return (normals[usable] / offsets[usable, None]).astype(np.float32)


def _errors(planes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return how many tolerances each point lies behind each plane."""
    scale = points[:, 2] / tolerance(points[:, 2])
    errors = planes @ (points.T * scale)
    errors -= scale
    return errors


def _counts(flags: np.ndarray) -> np.ndarray:
    return flags.sum(1, np.int16)  # Several times faster than NumPy's default width.


def _merit(
    planes: np.ndarray, border: np.ndarray, inside: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    errors = _errors(planes, border)
    # Things in front of the border merely hide it, but a border behind the glass needs explaining.
    behind = _counts(errors > 2)
    misfit = np.square(errors, out=errors).clip(0, 2, out=errors) @ np.ones(len(border), "f") / 2
    agreement = 1 - (misfit + BEHIND_WEIGHT * behind) / len(border)
    # A reflection never lies in front of its mirror.
    in_front = _counts(_errors(planes, inside) < -2) / max(len(inside), FEWEST_POINTS)
    disagreement = 1 + planes @ prior / lengths(planes)
    return agreement - FRONT_WEIGHT * in_front - PRIOR_WEIGHT * disagreement
