"""A checked input frame, thinned out so that geometry costs the same at every resolution."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from mirror3d_ros.core.algebra import cross, lengths
from mirror3d_ros.core.camera import Camera
from mirror3d_ros.core.depth import sides, to_metres, tolerance
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.errors import InputError

GRID_SIDE = 320
SHORTEST_SIDE, LONGEST_SIDE = 16, 8192
NEIGHBOURS = 3 * np.array([[0, 1], [0, -1], [1, 0], [-1, 0]])
"""The grid pixels round a point that give its surface's direction."""

Window = tuple[slice, slice]


class Sides(NamedTuple):
    """A window's readings that lie clearly behind a plane, clearly in front of it, and on it."""

    behind: np.ndarray
    in_front: np.ndarray
    on_plane: np.ndarray


@dataclass(frozen=True, eq=False)
class Grid:
    """Every `stride`th pixel of a frame."""

    colour: np.ndarray
    """At any size."""
    depth: np.ndarray
    """In the frame's own unit."""
    rays: np.ndarray
    camera: Camera
    stride: int

    @classmethod
    def of(cls, rgb: np.ndarray, depth: np.ndarray, camera: Camera) -> Grid:
        stride = grid_stride(depth.shape)
        return cls(rgb, thinned(depth, stride), camera.rays(depth.shape, stride), camera, stride)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.depth.shape

    @cached_property
    def metres(self) -> np.ndarray:
        return to_metres(self.depth.copy())  # Only contiguous pixels are converted in vectors.

    @cached_property
    def measured(self) -> np.ndarray:
        return self.metres > 0

    @cached_property
    def inpainted(self) -> bool:
        """Real depth has holes."""
        return bool(self.measured.all())

    @cached_property
    def rgb(self) -> np.ndarray:
        return cv2.resize(self.colour, self.shape[::-1])

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)

    @cached_property
    def frustum(self) -> np.ndarray:
        """The inward normals of planes through the camera that enclose its view."""
        x, y = 1.1 * np.abs(self.rays[[0, 0, -1, -1], [0, -1, 0, -1], :2]).max(0)
        return np.array([(0, 0, 1), (1, 0, x), (-1, 0, x), (0, 1, y), (0, -1, y)])

    def detached(self) -> Grid:
        """Return the grid, now safe to keep while the caller reuses the frame's arrays."""
        _ = self.rgb, self.metres
        return self

    def project(self, points: np.ndarray) -> np.ndarray:
        """Return the (column, row) of points ahead of the camera."""
        return (self.camera.project(points) - self.stride // 2) / self.stride

    def contains(self, pixels: np.ndarray) -> np.ndarray:
        columns, rows = pixels.T
        height, width = self.shape
        return (columns >= 0) & (columns <= width - 1) & (rows >= 0) & (rows <= height - 1)

    def depth_at(self, points: np.ndarray) -> np.ndarray:
        """Return the depth measured towards each point: 0 for a hole, or out of view."""
        if len(points) == 0:
            return np.empty(0, np.float32)
        ahead = points.astype(np.float32)
        np.maximum(ahead[:, 2], 1e-3, out=ahead[:, 2])
        return cv2.remap(self.metres, self.project(ahead)[None], None, cv2.INTER_NEAREST)[0]

    def sides(self, window: Window, plane: Plane) -> Sides:
        surface = plane.depth_towards(*self.camera.slopes(self.rays[window]))
        # The copy is contiguous, which repays itself over the comparisons.
        behind, in_front = sides(self.metres[window].copy(), surface)
        return Sides(behind, in_front, self.measured[window] & ~(behind | in_front))

    def surfaces(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return a point and a normal of the surface at each (row, column), and if it is flat."""
        # As one expression, NumPy's overloads keep mypy busy for minutes.
        around, last = pixels + NEIGHBOURS[:, None], np.subtract(self.shape, 1)
        around = np.abs(around)
        around = np.minimum(around, last)
        index = around[..., 0] * self.shape[1] + around[..., 1]
        right, left, below, above = points = self.points_at(index)
        metres = points[..., 2]
        normals = cross(right - left, below - above)
        normals /= lengths(normals)[:, None] + 1e-12
        twist = lengths(right + left - below - above)
        return (right + left) / 2, normals, metres.all(0) & (twist < tolerance(metres[0]))

    def points(self, window: Window, parts: list[np.ndarray], most: int) -> np.ndarray:
        """Return an even sample of the measured points in each of some parts of the window."""
        measured = self.measured[window]
        chosen = np.concatenate([_sample(part & measured, most) for part in parts])
        return self.points_at(self.indices(window, *np.divmod(chosen, measured.shape[1])))

    def indices(self, window: Window, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return the flat indices of pixels of a window."""
        width = self.shape[1]
        return rows * width + (columns + (window[0].start * width + window[1].start))

    def points_at(self, indices: np.ndarray) -> np.ndarray:
        """Return the point at each flat index. A hole gives zeros."""
        # Transposed, the rays are contiguous. Otherwise `take` would copy them all.
        return (self.rays.reshape(-1, 3).T.take(indices.T, 1) * self.metres.take(indices.T)).T


def _sample(pixels: np.ndarray, most: int) -> np.ndarray:
    chosen = pixels.ravel().nonzero()[0]
    if len(chosen) <= most:
        return chosen
    return chosen.take(np.arange(most) * (len(chosen) - 1) // (most - 1))


def grid_stride(shape: tuple[int, ...]) -> int:
    return max(1, min(round(max(shape) / GRID_SIDE), min(shape) // SHORTEST_SIDE))


def thinned(image: np.ndarray, stride: int) -> np.ndarray:
    return image[stride // 2 :: stride, stride // 2 :: stride]


def check_frame(rgb: np.ndarray, depth: np.ndarray, camera: Camera) -> None:
    if not isinstance(camera, Camera):
        raise InputError("the intrinsics are missing: pass Camera(fx=..., fy=..., cx=..., cy=...)")
    if not _is_array(rgb, 3, np.uint8) or rgb.shape[2] != 3:
        raise InputError(f"colour must be uint8 of shape (height, width, 3), not {_describe(rgb)}")
    if not _is_array(depth, 2, np.uint16, np.float32):
        raise InputError(
            "depth must be uint16 millimetres or float32 metres of shape (height, width), "
            f"not {_describe(depth)}"
        )
    height, width = depth.shape
    if rgb.shape[:2] != depth.shape:
        raise InputError(
            f"colour is {rgb.shape[1]}x{rgb.shape[0]} but depth is {width}x{height}: "
            "use depth that is registered (aligned) to the colour image"
        )
    if min(depth.shape) < SHORTEST_SIDE or max(depth.shape) > LONGEST_SIDE:
        raise InputError(
            f"the images are {width}x{height}, "
            f"but each side must have {SHORTEST_SIDE} to {LONGEST_SIDE} pixels"
        )
    if min(camera.fx, camera.fy) < width / 20 or not (
        0 < camera.cx < width and 0 < camera.cy < height
    ):
        raise InputError(
            f"the intrinsics fx={camera.fx:g} fy={camera.fy:g} cx={camera.cx:g} cy={camera.cy:g} "
            f"do not suit a {width}x{height} image: give them in pixels, for this resolution"
        )


def _is_array(value: object, dimensions: int, *dtypes: type) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == dimensions and value.dtype in dtypes


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} of shape {value.shape}"
    return type(value).__name__
