"""What a correction returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mirror3d_ros.core.algebra import cross, lengths
from mirror3d_ros.core.plane import Plane


@dataclass(frozen=True, eq=False)
class Mirror:
    """A pane in the optical frame, in metres: `normal . p + offset = 0`."""

    id: int
    score: float
    normal: np.ndarray
    """A unit vector that faces the camera."""
    offset: float
    outline: np.ndarray
    """The (count, 3) corners of the convex hull of the glass seen so far, in order round it."""

    @property
    def centre(self) -> np.ndarray:
        """The centroid of the outline's area."""
        first, fan = self.outline[0], self.outline[1:] - self.outline[0]
        areas = lengths(cross(fan[:-1], fan[1:]))
        return first + areas @ (fan[:-1] + fan[1:]) / (3 * areas.sum())

    @cached_property
    def sphere(self) -> np.ndarray:
        """The x, y, z and radius of a ball that holds the outline."""
        middle = self.outline.mean(0)
        return np.append(middle, lengths(self.outline - middle).max())

    @cached_property
    def plane(self) -> Plane:
        return Plane(self.normal, self.offset)

    def moved(self, motion: np.ndarray) -> Mirror:
        """Return the mirror in another frame, given the 4x4 matrix that takes points there."""
        normal, shift = motion[:3, :3] @ self.normal, motion[:3, 3]
        outline = self.outline @ motion[:3, :3].T + shift
        return Mirror(self.id, self.score, normal, self.offset - normal @ shift, outline)


@dataclass(frozen=True, eq=False)
class Result:
    depth: np.ndarray
    """In the dtype and unit of the input."""
    mask: np.ndarray
    """The visible glass, changed or not: 0 = no mirror, k = mirrors[k - 1]."""
    mirrors: list[Mirror]
    seconds: dict[str, float] = field(default_factory=dict)
    """Spent on the network, the planes (with any tracking) and the fill."""
