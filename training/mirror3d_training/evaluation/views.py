"""Slightly different views of one frame. Their mean owes less to luck at the edge of a score."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from mirror3d_training.data.frame import Frame

CROPS = (
    (0, 0, 0, 0),
    (0, 6, 0, 6),
    (0, 6, 6, 0),
    (6, 0, 0, 6),
    (6, 0, 6, 0),
    (0, 12, 6, 6),
    (2, 2, 2, 2),
)
"""Percentages cut from the top, bottom, left and right. Every second view is flipped too."""
FLIP = np.diag(np.array([-1, 1, 1], np.float32))


def other_views(frame: Frame, truth: np.ndarray) -> Iterator[tuple[Frame, np.ndarray]]:
    """Yield each view with its part of the true depth. No pixel is resampled."""
    height, width = truth.shape
    for index, crop in enumerate(CROPS):
        top, bottom, left, right = np.multiply(crop, (height, height, width, width)) // 100
        window, flipped = np.s_[top : height - bottom, left : width - right], index % 2 == 0
        images = frame.rgb, frame.depth, frame.mask, frame.labels, truth
        rgb, depth, mask, labels, seen = map(partial(_cut, window, flipped), images)
        cx = width - right - 1 - frame.camera.cx if flipped else frame.camera.cx - left
        camera = replace(frame.camera, cx=cx, cy=frame.camera.cy - top)
        planes = tuple(p.rotated(FLIP) if p and flipped else p for p in frame.planes)
        yield Frame(rgb, depth, camera, mask, labels, planes), seen


def _cut(window: tuple[slice, slice], flipped: bool, image: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(image[window][:, :: -1 if flipped else 1])
