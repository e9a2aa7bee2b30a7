"""A frame's full-size depth and mask, and the painting of a plane into them.

`stroke` runs on NumPy windows for a CPU, and on whole tensors, as one CUDA graph, for a GPU.
"""

from types import ModuleType

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from mirror3d_ros.core.camera import Camera
from mirror3d_ros.core.cuda_graph import Replayed
from mirror3d_ros.core.depth import Image, from_metres, sides, to_metres
from mirror3d_ros.core.device import downloaded, unsigned, uploaded
from mirror3d_ros.core.frame import Window, grid_stride
from mirror3d_ros.core.pixels import grown
from mirror3d_ros.core.plane import Plane

FARTHEST_GLASS = 20.0
"""Metres. Farther along a plane, a ray only grazes it."""
RIM = 2
"""Grid pixels by which the mirror may reach past the mask."""


def stroke(
    depth: Image, mask: Image, glass: Image, surface: Image, stride: int, xp: ModuleType
) -> tuple[Image, Image, Image]:
    """Return the mirror's pixels, those of them that move, and their depth on the `surface`.

    No branch may depend on a pixel.
    """
    metres = to_metres(depth, xp)
    behind, in_front = sides(metres, surface)
    # Even a rim of one pixel would put a ghost in the map, so creep out to the step in depth.
    reachable = glass | behind
    for _ in range(RIM):
        glass = (grown if xp is np else _grown_tensor)(glass, stride) & reachable
    glass = glass & ~in_front & (mask == 0) & (surface < FARTHEST_GLASS)
    filled = from_metres(surface.clip(0, FARTHEST_GLASS), depth.dtype, xp)
    return glass, glass & ((metres == 0) | (filled < depth)), filled


def _grown_tensor(pixels: Tensor, steps: int) -> Tensor:
    return F.max_pool2d(pixels[None].float(), 2 * steps + 1, stride=1, padding=steps)[0].bool()


class HostCanvas:
    def begin(self, depth: np.ndarray, camera: Camera) -> None:
        self._depth, self._mask = depth.copy(), np.zeros(depth.shape, np.uint8)
        self._camera, self._rays = camera, camera.rays(depth.shape)
        self._stride = grid_stride(depth.shape)

    def paint(self, label: int, area: Window, glass: np.ndarray, plane: Plane) -> None:
        surface = plane.depth_towards(*self._camera.slopes(self._rays[area]))
        depth, mask = self._depth[area], self._mask[area]
        glass, moved, filled = stroke(depth, mask, glass, surface, self._stride, np)
        cv2.copyTo(filled, moved.view(np.uint8), depth)
        mask += glass.view(np.uint8) * np.uint8(label)

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        return self._depth, self._mask


class DeviceCanvas:
    """Keeps its buffers, and so its graph, for as long as the camera stays the same."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._layout: tuple[Camera, tuple[int, ...], np.dtype] | None = None

    def begin(self, depth: np.ndarray, camera: Camera) -> None:
        fresh = unsigned(uploaded(depth, self._device))
        if self._layout != (camera, depth.shape, depth.dtype):
            self._layout, self._dtype = (camera, depth.shape, depth.dtype), depth.dtype
            self._rays = uploaded(camera.rays(depth.shape), self._device)
            self._depth, self._mask, self._glass = (
                torch.empty_like(fresh, dtype=each)
                for each in (fresh.dtype, torch.uint8, torch.bool)
            )
            self._replay = Replayed(self._paint, self._device)
        self._depth.copy_(fresh)
        self._mask.zero_()

    def paint(self, label: int, area: Window, glass: np.ndarray, plane: Plane) -> None:
        self._glass.zero_()[area].copy_(uploaded(glass, self._device))
        self._replay(uploaded(np.array([*plane.vector, label], np.float32), self._device))

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        narrowed = self._depth if self._dtype == np.float32 else self._depth.short()
        depth, mask = downloaded([narrowed, self._mask], self._device)
        return depth.view(self._dtype).copy(), mask.copy()

    def _paint(self, order: Tensor) -> tuple[Tensor]:
        surface = 1 / (self._rays * order[:3]).sum(2).clamp(min=1e-9)
        stride = grid_stride(self._mask.shape)
        glass, moved, filled = stroke(self._depth, self._mask, self._glass, surface, stride, torch)
        self._depth.copy_(filled.where(moved, self._depth))
        self._mask += glass * order[3].byte()
        return (self._mask,)


Canvas = HostCanvas | DeviceCanvas


def canvas_for(device: torch.device) -> Canvas:
    return HostCanvas() if device.type == "cpu" else DeviceCanvas(device)
