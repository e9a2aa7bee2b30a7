"""A plane in the camera's optical frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mirror3d_ros.core.algebra import cross, least_spread, length


@dataclass(frozen=True, eq=False)
class Plane:
    """The points with `normal . p + offset = 0`. The unit normal faces the camera."""

    normal: np.ndarray
    offset: float

    @classmethod
    def through(cls, point: np.ndarray, normal: np.ndarray) -> Plane:
        """Return the plane through `point`, whatever the length and sign of `normal`."""
        unit = normal / length(normal)
        offset = -float(unit @ point)
        return cls((unit if offset > 0 else -unit).astype(np.float32), abs(offset))

    @classmethod
    def fitted(cls, points: np.ndarray) -> Plane:
        """Return the least-squares plane of (count, 3) points."""
        centre = points.mean(0)
        offsets = points - centre
        return cls.through(centre, least_spread(offsets.T @ offsets))

    @classmethod
    def from_vector(cls, vector: np.ndarray) -> Plane:
        offset = 1 / length(vector)
        return cls((vector * -offset).astype(np.float32), offset)

    @property
    def vector(self) -> np.ndarray:
        """The `w` with `w . p = 1` on the plane."""
        return self.normal / -self.offset

    def distance(self, points: np.ndarray) -> np.ndarray:
        """Return how far each point lies in front of the plane; negative is behind it."""
        return points @ self.normal + self.offset

    def depth_along(self, rays: np.ndarray) -> np.ndarray:
        """Return the depth at which each ray (x, y, 1) meets the plane, or infinity."""
        return self.depth_towards(rays[..., 0], rays[..., 1])

    def depth_towards(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Likewise, for the x and y of rays, which may be a row and a column."""
        across, down, ahead = self.vector.tolist()
        # Adding 0 clears the sign of a zero, which would give minus infinity.
        approach = x * across + (y * down + (ahead + 0))
        with np.errstate(divide="ignore"):
            return np.reciprocal(approach.clip(0, np.inf))

    def reflect(self, points: np.ndarray) -> np.ndarray:
        return points - 2 * self.distance(points)[..., None] * self.normal

    def rotated(self, rotation: np.ndarray) -> Plane:
        return Plane(rotation @ self.normal, self.offset)

    def axes(self, up: np.ndarray) -> np.ndarray:
        """Return two rows that span the plane: one level, and one as near to `up` as can be."""
        level = cross(np.asarray(up), self.normal)
        level /= length(level)
        return np.array([level, cross(self.normal, level)], np.float32)
