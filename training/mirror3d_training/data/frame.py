"""A labelled RGB-D frame in memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mirror3d_ros import Camera

UNLABELLED = 0
CLASSES = 41
"""NYUv2's forty classes, and `UNLABELLED`."""
WINDOW, CEILING, TELEVISION = 9, 22, 25


@dataclass(frozen=True, eq=False)
class Frame:
    rgb: np.ndarray
    depth: np.ndarray
    """Metres as the camera read them, so reflections lie behind the glass. 0 is a hole."""
    camera: Camera
    mask: np.ndarray
    """0 = no mirror, k = the mirror with normals[k - 1]."""
    labels: np.ndarray
    normals: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.float32))
    """Facing the camera; NaN where a mirror's plane is unknown."""

    @cached_property
    def points(self) -> np.ndarray:
        return self.camera.rays(self.depth.shape) * self.depth[..., None]
