"""Fits a mirror's plane to the depth just outside it, where the sensor tells the truth.

Planes are handled as vectors `w` with `w . p = 1`. For a measured point `p`, `w . p - 1` is then
its error in depth relative to the plane's, which is how sensor noise acts; positive is behind.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from mirror3d_ros.core.algebra import IDENTITY, cross, dots, length, lengths, solved
from mirror3d_ros.core.depth import tolerance
from mirror3d_ros.core.frame import Grid, Window
from mirror3d_ros.core.pixels import grown
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.core.regions import Region

RINGS = (4, 6)
"""Their widths, in grid pixels. Each ring gives as many points, so the narrow one weighs more."""
POINTS_PER_RING = 160
INNER_POINTS = 96
FEWEST_POINTS = 12
PRIOR_WEIGHT = 0.6
FRONT_WEIGHT = 1.0
BEHIND_WEIGHT = 0.3
PRIOR_SPREAD = 0.3
"""The predicted normal's typical error, in radians."""
ALIKE = np.cos(PRIOR_SPREAD)
CLEAR_SUPPORT = 0.75
"""With this much of the border on one plane, no search would find another."""
ANCHOR = 1e-3 * IDENTITY
"""Keeps the fit solvable when no point agrees."""

# Fixed draws make a frame's result depend on that frame alone.
_DRAWS = np.random.default_rng(0).random((3, 192))
PAIRS, SINGLES = slice(128, 176), slice(176, None)
"""The draws that use two points, and one."""


@dataclass(frozen=True, eq=False)
class Fit:
    plane: Plane
    support: float
    """The share of the measured border that lies on the plane."""
    information: np.ndarray
    """How firmly the border holds `plane.vector`: the matrix of its normal equations."""


def rings(pixels: np.ndarray) -> list[np.ndarray]:
    reaches = accumulate(RINGS, grown, initial=pixels)
    return [outer ^ inner for inner, outer in pairwise(reaches)]


def fit_plane(
    grid: Grid, region: Region, surround: list[np.ndarray], neighbours: Sequence[Plane] = ()
) -> Fit | None:
    """Return the plane that best explains the border, or None if too little of it was measured.

    Mirrors often share a wall, so the planes of `neighbours` are tried before any search.
    """
    border = grid.points(region.window, surround, POINTS_PER_RING)
    if len(border) < FEWEST_POINTS:
        return None
    equations = _equations(border)
    for plane in neighbours:
        alike = plane.normal @ region.normal > ALIKE
        if alike and _support(np.array([*plane.vector.tolist(), 1]), equations) > CLEAR_SUPPORT:
            return _polished(plane.vector, equations, region.normal)
    guesses = _guesses(border, region.normal)
    if len(guesses) == 0:
        return None
    inside = _equations(grid.points(region.window, [region.pixels], INNER_POINTS))
    # Half of the border is enough to choose among the guesses.
    best = guesses[_merit(guesses, equations[:, ::2], inside, region.normal).argmax()]
    return _polished(best[:3], equations, region.normal)


def refit_plane(grid: Grid, window: Window, surround: list[np.ndarray], known: Plane) -> Fit | None:
    """Like `fit_plane`, for a plane that is nearly known."""
    border = grid.points(window, surround, POINTS_PER_RING)
    if len(border) < FEWEST_POINTS:
        return None
    return _polished(known.vector, _equations(border), known.normal, steps=2)


def _equations(points: np.ndarray) -> np.ndarray:
    """Return the matrix that takes `[w, 1]` to how many tolerances each point lies behind `w`."""
    equations = np.full((4, len(points)), -1, np.float32)
    equations[:3] = points.T
    return equations * (equations[2] / tolerance(equations[2]))


def _polished(vector: np.ndarray, border: np.ndarray, prior: np.ndarray, steps: int = 3) -> Fit:
    """Take steps of robust least squares. The prior settles only what the border leaves open."""
    border, plane = border.astype(float), np.array([*vector.tolist(), 1])
    off_prior = (IDENTITY - prior[:, None] * prior) / (PRIOR_SPREAD * length(vector)) ** 2
    for _ in range(steps):
        weighted = border * np.maximum(1 - (plane @ border) ** 2 / 2, 0)
        system = weighted[:3] @ weighted.T
        information = system[:, :3] + off_prior + ANCHOR
        plane[:3] = solved(information, ANCHOR @ plane[:3] - system[:, 3])
    return Fit(Plane.from_vector(plane[:3]), _support(plane, border), information)


def _support(plane: np.ndarray, border: np.ndarray) -> float:
    return int(np.count_nonzero(np.abs(plane @ border) < 1)) / border.shape[1]


def _guesses(border: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Return `[w, 1]` through three points, and through two or one with the prior for the rest."""
    a, b, c = border.take((_DRAWS * len(border)).astype(int), 0)
    edges, across = b - a, c - a
    across[PAIRS] = cross(prior, edges[PAIRS])
    normals = cross(edges, across)
    normals[SINGLES] = prior
    offsets = dots(normals, a)
    usable = np.abs(offsets) > 0.05 * lengths(normals) + 1e-12
    planes = np.column_stack([normals, offsets]).compress(usable, 0)
    return planes / planes[:, 3:]


def _merit(
    planes: np.ndarray, border: np.ndarray, inside: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    errors = planes @ border
    # Things in front of the border merely hide it, but a border behind the glass needs explaining.
    behind = _shares(errors > 2)
    misfit = _shares(np.square(errors, out=errors).clip(0, 2, out=errors)) / 2
    # A reflection never lies in front of its mirror.
    in_front = _shares(planes @ inside < -2)
    agreement = planes[:, :3] @ prior / -lengths(planes[:, :3])
    return PRIOR_WEIGHT * agreement - misfit - BEHIND_WEIGHT * behind - FRONT_WEIGHT * in_front


def _shares(values: np.ndarray) -> np.ndarray:
    """Return the mean of each row, faster than NumPy's own. Too few points have less say."""
    count = values.shape[1]
    return values @ np.full(count, 1 / max(count, FEWEST_POINTS), np.float32)
