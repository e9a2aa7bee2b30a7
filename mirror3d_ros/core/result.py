"""What a correction returns."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Mirror:
    """A pane in the optical frame, in metres: `normal . p + offset = 0`."""

    id: int
    score: float
    normal: np.ndarray
    """A unit vector that faces the camera."""
    offset: float
    outline: np.ndarray
    """The (count, 3) corners of the convex hull of the visible glass, in order round it."""

    @property
    def centre(self) -> np.ndarray:
        """The centroid of the outline's area."""
        first, fan = self.outline[0], self.outline[1:] - self.outline[0]
        areas = np.linalg.norm(np.cross(fan[:-1], fan[1:]), axis=1)
        return first + np.average(fan[:-1] + fan[1:], axis=0, weights=areas) / 3


@dataclass(frozen=True, eq=False)
class Result:
    depth: np.ndarray
    """In the dtype and unit of the input."""
    mask: np.ndarray
    """The visible glass, changed or not: 0 = no mirror, k = mirrors[k - 1]."""
    mirrors: list[Mirror]
