"""Writes a frame's mirrors into the full-size depth and mask."""

import cv2
import numpy as np

from mirror3d_ros.core.canvas import RIM, Canvas
from mirror3d_ros.core.frame import Grid, Window
from mirror3d_ros.core.pixels import hull
from mirror3d_ros.core.result import Mirror, Result
from mirror3d_ros.core.sightings import Sighting


def filled(depth: np.ndarray, grid: Grid, sightings: list[Sighting], canvas: Canvas) -> Result:
    """Move each mirror's glass onto its plane. Where two overlap, the first keeps the pixel."""
    if not sightings:
        return Result(depth.copy(), np.zeros(depth.shape, np.uint8), [])
    canvas.begin(depth, grid.camera)
    areas = []
    for label, seen in enumerate(sightings, 1):
        area, glass = _enlarged(seen, grid, depth.shape)
        canvas.paint(label, area, glass, seen.plane)
        areas.append(area)
    corrected, mask = canvas.finish()

    mirrors, rays = list[Mirror](), grid.camera.rays(depth.shape)
    for label, (seen, area) in enumerate(zip(sightings, areas, strict=True), 1):
        glass = mask[area] == label
        mirror = seen.known or _outlined(len(mirrors) + 1, seen, glass, rays[area])
        if mirror is None or not glass.any():
            corrected[area][glass], mask[area][glass] = depth[area][glass], 0
            continue
        mirrors.append(mirror)
        if label != len(mirrors):
            mask[area][glass] = len(mirrors)
    return Result(corrected, mask, mirrors)


def _outlined(number: int, seen: Sighting, glass: np.ndarray, rays: np.ndarray) -> Mirror | None:
    """Return the mirror that the glass shows, unless it has no area."""
    columns, rows = hull(glass).T
    if len(rows) < 3:
        return None
    plane, corners = seen.plane, rays[rows, columns]
    outline = corners * plane.depth_along(corners)[:, None]
    return Mirror(number, seen.score, plane.normal, plane.offset, outline)


def _enlarged(seen: Sighting, grid: Grid, shape: tuple[int, ...]) -> tuple[Window, np.ndarray]:
    """Return the part of the full image that the glass and its rim span, and its pixels there."""
    coarse, stride = seen.glass.view(np.uint8), grid.stride
    left, top, width, height = cv2.boundingRect(coarse)
    right, bottom = left + width + RIM, top + height + RIM
    left, top = max(left - RIM, 0), max(top - RIM, 0)
    # The grid may stop short of the image's last pixels, which the rim can reach.
    tight = cv2.copyMakeBorder(
        coarse[top:bottom, left:right] * 255, 0, 1, 0, 1, cv2.BORDER_REPLICATE
    )
    smooth = cv2.resize(tight, None, fx=stride, fy=stride, interpolation=cv2.INTER_LINEAR)
    row, column = (seen.window[0].start + top) * stride, (seen.window[1].start + left) * stride
    glass = smooth[: shape[0] - row, : shape[1] - column] > 127
    return (slice(row, row + glass.shape[0]), slice(column, column + glass.shape[1])), glass
