"""Camera motion from the raw frames. The room in a mirror is rigid too, so it serves as well.

Corners are followed in the image and small surface patches in the depth. Both give residuals of
the form `direction . point - target`, which one robust least-squares fit makes small.
"""

from collections.abc import Callable
from enum import IntEnum

import cv2
import numpy as np

from mirror3d_ros.core.algebra import cross, dots, solved
from mirror3d_ros.core.frame import Grid
from mirror3d_ros.core.motion import inverse, moved, twist_matrix
from mirror3d_ros.core.pixels import SQUARE

CORNERS = 60
FEWEST_CORNERS, FEWEST_PATCHES = 12, 60
PATCH_SPACING = 12
"""Grid pixels."""
FLOW_WINDOW, FLOW_STOP = (11, 11), (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
CORNER_NOISE = 0.5
"""Grid pixels."""
ITERATIONS = 6
SETTLED = 3e-3
"""Metres or radians."""
KEYFRAME_AGE = 15
DAMPING = np.eye(6) / 0.05**2
"""What a blank wall leaves open carries on as predicted."""
Judge = Callable[[np.ndarray], np.ndarray]


class Trust(IntEnum):
    MOVING = 0
    DOUBTFUL = 1
    STATIC = 2


class Odometry:
    def __init__(self) -> None:
        self._last: Grid | None = None
        self._keyframe: _Keyframe | None = None
        self._step = np.eye(4)

    def restart(self, grid: Grid) -> None:
        """Measure the next step from this frame. That costs nothing until a step is asked for."""
        self._last, self._keyframe, self._step = grid.detached(), None, np.eye(4)

    def step(self, grid: Grid, trust: Judge) -> np.ndarray | None:
        """Return the motion that takes the last good frame's points to this one, if they match.

        `trust` gives the `Trust` of each of that frame's points.
        """
        last = self._last
        if last is None or (last.camera, last.shape) != (grid.camera, grid.shape):
            return None
        keyframe = self._keyframe = self._keyframe or _Keyframe(last, trust)
        before = keyframe.motion
        if not keyframe.follow(last, grid, self._step):
            self._step = np.eye(4)
            return None
        self._last, self._step = grid.detached(), keyframe.motion @ inverse(before)
        if keyframe.worn:
            self._keyframe = None
        return self._step


class _Keyframe:
    """Points from one frame. Later frames are matched to them, so errors do not add up."""

    def __init__(self, grid: Grid, trust: Judge) -> None:
        self.motion, self._age = np.eye(4), 0
        self._corners, self._pixels = _corners(grid)
        usable = _reliable(trust(self._corners), FEWEST_CORNERS)[:CORNERS]
        self._corners, self._pixels = self._corners[usable], self._pixels[usable]
        self._first_count = len(self._corners)
        height, width = grid.shape
        lattice = np.mgrid[4:height:PATCH_SPACING, 4:width:PATCH_SPACING].reshape(2, -1).T
        centres, normals, flat = grid.surfaces(lattice)
        usable = _reliable(trust(centres) * flat, FEWEST_PATCHES)
        self._patches, self._normals = centres[usable], normals[usable]

    @property
    def worn(self) -> bool:
        return self._age >= KEYFRAME_AGE or len(self._corners) < 0.6 * self._first_count

    def follow(self, last: Grid, grid: Grid, expected_step: np.ndarray) -> bool:
        corners, pixels = self._corners, self._pixels
        if len(corners):
            pixels, found, _ = cv2.calcOpticalFlowPyrLK(
                last.grey, grid.grey, pixels, pixels.copy(), None, None, FLOW_WINDOW, 3, FLOW_STOP
            )
            kept = (found[:, 0] > 0) & grid.contains(pixels)
            corners, pixels = corners[kept], pixels[kept]
        motion, sights = expected_step @ self.motion, _sights(grid, pixels)
        for _ in range(ITERATIONS):
            points = np.repeat(moved(corners, motion), 2, axis=0)
            corner_rows, misses = _rows(points, sights / points[:, 2:], 0)
            patch_rows, agreement = self._patch_rows(grid, motion)
            rows = np.concatenate([corner_rows, patch_rows], dtype=float)
            system = rows.T @ rows
            twist = solved(system[:6, :6] + DAMPING, -system[:6, 6])
            motion = twist_matrix(twist) @ motion
            if np.abs(twist).max() < SETTLED:
                break
        agreed = np.abs(misses).reshape(-1, 2).max(1) < 5
        if agreement < 0.75 and agreed.sum() < max(8, len(self._corners) / 4):
            return False
        self._corners, self._pixels = corners[agreed], pixels[agreed]
        self.motion, self._age = motion, self._age + 1
        return True

    def _patch_rows(self, grid: Grid, motion: np.ndarray) -> tuple[np.ndarray, float]:
        """Also return the share of the measured patches that are where the motion puts them."""
        points = moved(self._patches, motion)
        seen = grid.depth_at(points)
        measured = seen > 0
        points, seen = points.compress(measured, 0), seen[measured]
        gaps = 1 - seen / points[:, 2]
        noise = 0.01 + 0.004 * seen**2
        normals = (
            self._normals.compress(measured, 0) @ motion[:3, :3].T.astype("f") / noise[:, None]
        )
        rows, _ = _rows(points, normals, dots(normals, points) * (1 - gaps))
        return rows, np.count_nonzero(np.abs(gaps) < 0.05) / max(len(gaps), 30)


def _reliable(trust: np.ndarray, enough: int) -> np.ndarray:
    static = np.flatnonzero(trust == Trust.STATIC)
    return static if len(static) >= enough else np.flatnonzero(trust)


def _corners(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Return the measured corners' points and their (column, row)."""
    # On an outline, a corner moves with the nearer side.
    nearest = cv2.erode(np.where(grid.metres > 0, grid.metres, np.float32(np.inf)), SQUARE)[
        ::2, ::2
    ]
    measured = np.isfinite(nearest).view(np.uint8)
    found = cv2.goodFeaturesToTrack(cv2.pyrDown(grid.grey), 2 * CORNERS, 0.005, 7, mask=measured)
    halved = np.empty((0, 2), np.float32) if found is None else found.reshape(-1, 2)
    columns, rows = halved.astype(int).T
    return grid.rays[2 * rows, 2 * columns] * nearest[rows, columns, None], 2 * halved


def _sights(grid: Grid, pixels: np.ndarray) -> np.ndarray:
    """Return two directions square to each pixel's ray, scaled so that noise counts as 1."""
    sights = np.tile(np.eye(2, 3, dtype=np.float32), (len(pixels), 1))
    if len(pixels):
        for axis in (0, 1):
            slopes = cv2.remap(grid.rays[..., axis], pixels[None], None, cv2.INTER_LINEAR)
            sights[axis::2, 2] = -slopes[0]
    return sights * np.float32(grid.camera.fx / grid.stride / CORNER_NOISE)


def _rows(
    points: np.ndarray, directions: np.ndarray, targets: np.ndarray | int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the robustly weighted rows [turn, shift, residual] of the fit, and the residuals."""
    residuals = dots(directions, points) - targets
    sizes = np.abs(residuals)
    # The scale shrinks as the fit closes in, and so leaves out whatever moves by itself.
    scale = max(1.5, 2 * np.sort(sizes)[len(sizes) // 2]) if len(sizes) else 1
    rows = np.concatenate([cross(points, directions), directions, residuals[:, None]], 1)
    return rows / (1 + (sizes / scale) ** 2)[:, None], residuals
