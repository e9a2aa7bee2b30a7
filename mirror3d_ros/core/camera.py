"""The camera model: which way each pixel looks."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from mirror3d_ros.errors import InputError

DISTORTION_LENGTHS = (4, 5, 8, 12, 14)
LENS_REACH = 1.3
"""In half-widths of the image."""


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels. `distortion` is in OpenCV's order, and only for unrectified images."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        # A tuple keeps the camera hashable, whichever sequence the caller had.
        lens = () if self.distortion is None else tuple(map(float, np.ravel(self.distortion)))
        object.__setattr__(self, "distortion", lens if any(lens) else ())
        values = (self.fx, self.fy, self.cx, self.cy, *lens)
        if not all(map(math.isfinite, values)) or min(self.fx, self.fy) <= 0:
            raise InputError(
                "the intrinsics must be finite, with positive focal lengths, but are "
                f"fx={self.fx:g} fy={self.fy:g} cx={self.cx:g} cy={self.cy:g}"
            )
        if self.distortion and len(lens) not in DISTORTION_LENGTHS:
            raise InputError(f"distortion needs 4, 5, 8, 12 or 14 coefficients, not {len(lens)}")

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)

    def resized(self, old_shape: tuple[int, ...], new_shape: tuple[int, ...]) -> Camera:
        """Return the camera of the same image at another (height, width)."""
        x, y = new_shape[1] / old_shape[1], new_shape[0] / old_shape[0]
        cx, cy = (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5
        return replace(self, fx=self.fx * x, fy=self.fy * y, cx=cx, cy=cy)

    def rays(self, shape: tuple[int, ...], stride: int = 1) -> np.ndarray:
        """Return every `stride`th pixel's point at depth 1, as a shared, read-only image."""
        return _rays(self, shape[0], shape[1], stride)

    def slopes(self, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the x and y of a window of `rays`. Without a lens, a row and a column serve."""
        return (rays[..., 0], rays[..., 1]) if self.distortion else (rays[:1, :, 0], rays[:, :1, 1])

    def project(self, points: np.ndarray) -> np.ndarray:
        """Return the (column, row) of (count, 3) points ahead of the camera."""
        if not (self.distortion and len(points)):
            scaled = self.matrix.astype(points.dtype) @ points.T
            return (scaled[:2] / scaled[2]).T
        focal, centre = np.array([[self.fx, self.fy], [self.cx, self.cy]], points.dtype)
        ideal = points[:, :2] / points[:, 2:]
        # Far outside the image, the lens's polynomial may fold back into it.
        near = ideal.clip(-LENS_REACH * centre / focal, LENS_REACH * centre / focal)
        rays, rest = cv2.convertPointsToHomogeneous(near), np.zeros(3)
        pixels, _ = cv2.projectPoints(rays, rest, rest, self.matrix, np.array(self.distortion))
        return pixels.reshape(ideal.shape) + (ideal - near) * focal


@lru_cache(maxsize=8)
def _rays(camera: Camera, height: int, width: int, stride: int) -> np.ndarray:
    columns, rows = (np.arange(stride // 2, n, stride, dtype=np.float32) for n in (width, height))
    # Arithmetic is several times faster where x, y and z are not interleaved.
    rays = np.ones((3, len(rows), len(columns)), np.float32).transpose(1, 2, 0)
    if camera.distortion:
        pixels = np.dstack(np.meshgrid(columns, rows)).reshape(-1, 1, 2)
        ideal = cv2.undistortPoints(pixels, camera.matrix, np.array(camera.distortion))
        rays[..., :2] = ideal.reshape(len(rows), len(columns), 2)
    else:
        rays[..., 0] = (columns - camera.cx) / camera.fx
        rays[..., 1] = (rows[:, None] - camera.cy) / camera.fy
    rays.flags.writeable = False
    return rays
