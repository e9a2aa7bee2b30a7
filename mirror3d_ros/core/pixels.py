"""Operations on boolean images."""

from functools import cache

import cv2
import numpy as np

HULL_SLACK = 0.004
"""Of its perimeter."""


@cache
def _square(radius: int) -> np.ndarray:
    return np.ones((2 * radius + 1,) * 2, np.uint8)


SQUARE = _square(1)


def grown(pixels: np.ndarray, steps: int) -> np.ndarray:
    return cv2.dilate(pixels.view(np.uint8), _square(steps)).view(bool)


def shrunk(pixels: np.ndarray, steps: int) -> np.ndarray:
    return cv2.erode(pixels.view(np.uint8), _square(steps)).view(bool)


def opened(pixels: np.ndarray, steps: int) -> np.ndarray:
    """Return the pixels less their specks and threads."""
    return cv2.morphologyEx(pixels.view(np.uint8), cv2.MORPH_OPEN, _square(steps)).view(bool)


def share(part: np.ndarray, whole: np.ndarray) -> float:
    return int(np.count_nonzero(part & whole)) / max(int(np.count_nonzero(whole)), 1)


def reached(seeds: np.ndarray, through: np.ndarray) -> np.ndarray:
    """Return the pieces of `through` that hold a seed."""
    # Flooding a few pieces is much faster than labelling every pixel.
    canvas, waiting = through.astype(np.uint8), np.flatnonzero(seeds & through)
    while len(waiting):
        row, column = divmod(int(waiting[len(waiting) // 2]), canvas.shape[1])
        cv2.floodFill(canvas, None, (column, row), (2,))
        waiting = waiting[canvas.take(waiting) == 1]
    return canvas == 2


def hull(pixels: np.ndarray) -> np.ndarray:
    """Return the (column, row) of the corners of the convex hull, a little simplified."""
    contours, _ = cv2.findContours(
        pixels.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if not contours:
        return np.empty((0, 2), int)
    hull = cv2.convexHull(np.concatenate(contours))
    return cv2.approxPolyDP(hull, HULL_SLACK * cv2.arcLength(hull, True), True)[:, 0]
