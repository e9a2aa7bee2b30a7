"""The frames that are timed: a short sideways move before a wall with some mirrors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from mirror3d_ros.core.camera import Camera
from mirror3d_ros.simulation.drives import gallery
from mirror3d_ros.simulation.tour import Shot, camera_for

HEIGHTS = {640: 480, 1280: 720, 2048: 1536}
MIRROR_COUNTS = (0, 1, 5)
Pair = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Clip:
    mirrors: int
    camera: Camera
    pairs: list[Pair]

    @property
    def label(self) -> str:
        height, width = self.pairs[0][1].shape
        return f"{f'{width}x{height}':>10}{self.mirrors:8}"

    def looped(self, count: int) -> list[Pair]:
        there_and_back = self.pairs + self.pairs[::-1]
        return [there_and_back[index % len(there_and_back)] for index in range(count)]


def clip(width: int, mirrors: int, seed: int) -> Clip:
    size = width, HEIGHTS[width]
    # Ray casting is slow, and enlarging costs the corrector no less.
    pairs = [
        (
            cv2.resize(shot.view.rgb, size),
            cv2.resize(shot.depth, size, None, 0, 0, cv2.INTER_NEAREST),
        )
        for shot in shots((size[1] * 640 // width, 640), mirrors, seed)
    ]
    return Clip(mirrors, camera_for(size[::-1]), pairs)


def clips(widths: list[int], seed: int) -> Iterator[Clip]:
    return (clip(width, mirrors, seed) for width in widths for mirrors in MIRROR_COUNTS)


@cache
def shots(shape: tuple[int, int], mirrors: int, seed: int) -> list[Shot]:
    rng = np.random.default_rng(seed)
    return [
        Shot.of(view, "structured_light", rng) for _, view in gallery(rng, mirrors).views(shape)
    ]
