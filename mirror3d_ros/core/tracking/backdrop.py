"""Remembers what the mirrors showed, to tell their own holes from somebody who steps in front."""

import cv2
import numpy as np

from mirror3d_ros.core.algebra import length
from mirror3d_ros.core.frame import Grid
from mirror3d_ros.core.glass import POSSIBLE
from mirror3d_ros.core.motion import inverse
from mirror3d_ros.core.obstacles import Novelty
from mirror3d_ros.core.pixels import grown, reached, shrunk
from mirror3d_ros.core.regions import LIKELY

SHRINK = 2
_LEVELS = np.arange(256)
DARKER, LIGHTER = (
    np.clip(_LEVELS + way * (7 + _LEVELS / 16), 0, 255).astype(np.uint8) for way in (-1, 1)
)
"""How far each colour level may stray and still look alike."""
PARALLAX = np.ones((5, 5), np.uint8)
GAP = 4
"""Pixels over which a body's changed parts are joined."""
MARGIN = 3
"""Pixels added round a body, for its edges that happen to look like the reflection."""
LONGEST_STEP = 0.2
"""Metres. After a longer one, a reflection has changed too much to compare."""
FADING = 16
"""Of 255, for each frame in which the network sees glass where the colours have changed."""


class Backdrop:
    """Call `compare` and then `keep` for each frame. The picture moves with the camera."""

    def __init__(self) -> None:
        self._picture: np.ndarray = np.empty((0, 0, 4), np.uint8)
        """RGB, and how fresh each pixel is: 0 = unknown."""
        self._distance = np.inf

    def compare(self, grid: Grid, step: np.ndarray | None) -> Novelty:
        size = grid.shape[1] // SHRINK, grid.shape[0] // SHRINK
        self._now = cv2.cvtColor(cv2.resize(grid.rgb, size), cv2.COLOR_RGB2RGBA)
        self._metres = _sized(grid.metres, size)
        same_size = self._picture.shape == self._now.shape
        if step is not None and same_size and length(step[:3, 3]) < LONGEST_STEP:
            warp = self._homography(grid, step)
            self._picture = cv2.warpPerspective(self._picture, warp, size, flags=cv2.INTER_NEAREST)
        else:
            self._picture = np.zeros_like(self._now)

        known = cv2.extractChannel(self._picture, 3)
        highest = cv2.dilate(cv2.copyTo(self._picture, known), PARALLAX)
        lowest = cv2.erode(cv2.copyTo(self._picture, known, np.full_like(self._now, 255)), PARALLAX)
        highest[..., 3] = 255
        alike = cv2.inRange(self._now, cv2.LUT(lowest, DARKER), cv2.LUT(highest, LIGHTER)) > 0
        self._unlike = (known > 0) & ~alike & (self._metres == 0)
        # Parallax changes no more than slivers.
        self._changed = shrunk(self._unlike, 1)
        if self._changed.any():
            self._changed = shrunk(grown(self._changed, 1 + GAP), GAP - MARGIN)
        full = grid.shape[::-1]
        return Novelty(
            *(_sized(each.view(np.uint8), full).view(bool) for each in (alike, self._changed))
        )

    def keep(self, shown: np.ndarray, belief: np.ndarray) -> None:
        """Store the `shown` pixels: glass, and all that is measured and not in front of it.

        `belief` is the network's within the known outlines, and 0 outside them.
        """
        size = self._metres.shape[::-1]
        shown = _sized(shown.view(np.uint8), size).view(bool)
        readings = self._metres[::4, ::4][(shown & (self._metres > 0))[::4, ::4]]
        if len(readings):
            self._distance = len(readings) / float((1 / readings).sum())
        if self._changed.any():
            self._fade(_sized(belief, size))
        shown &= (self._metres > 0) | ~(self._changed | self._unlike)
        cv2.copyTo(self._now, shown.view(np.uint8), self._picture)

    def _fade(self, belief: np.ndarray) -> None:
        """Forget the old colours where the network sees glass, unless a body reaches in there."""
        belief[-2:] = 0  # Bodies come up from there.
        bodies = reached(shrunk(self._unlike & (belief < POSSIBLE), 1), self._changed)
        stale, freshness = self._unlike & (belief > LIKELY) & ~bodies, self._picture[..., 3]
        freshness -= np.minimum(freshness, FADING) * stale

    def _homography(self, grid: Grid, step: np.ndarray) -> np.ndarray:
        """Treat the view as a flat picture at its usual distance."""
        matrix, motion = grid.camera.matrix, step[:3, :3].copy()
        matrix[:2] /= grid.stride * SHRINK
        motion[:, 2] += step[:3, 3] / self._distance
        return matrix @ motion @ inverse(matrix)


def _sized(image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
