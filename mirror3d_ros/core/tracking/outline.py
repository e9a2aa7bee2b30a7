"""A mirror's convex outline in space: where it falls on the grid, and how a view amends it."""

import cv2
import numpy as np

from mirror3d_ros.core.algebra import IDENTITY, lengths
from mirror3d_ros.core.canvas import FARTHEST_GLASS
from mirror3d_ros.core.frame import Grid, Window
from mirror3d_ros.core.motion import moved
from mirror3d_ros.core.pixels import hull
from mirror3d_ros.core.plane import Plane

APEX = np.array([0, 0, 0.002])
"""Just ahead of the camera, so that what is left of an outline can be projected."""
MOST_IN_VIEW = 32
SLACK = 0.008
"""Metres by which an outline may be simplified."""
SUBPIXEL_BITS = 4
LENS_STEPS = np.linspace(0, 1, 8, endpoint=False, dtype=np.float32)[:, None]


def perhaps_in_view(spheres: np.ndarray, to_camera: np.ndarray, grid: Grid) -> np.ndarray:
    """Return the indices of the nearest balls that reach into the view, in ascending order."""
    centres, radii = moved(spheres[:, :3], to_camera), spheres[:, 3]
    frustum, distances = grid.frustum, lengths(centres) - radii
    within = (centres @ frustum.T / lengths(frustum)).min(1) > -radii
    near = np.flatnonzero(within & (distances < FARTHEST_GLASS))
    return np.sort(near[distances[near].argsort()[:MOST_IN_VIEW]])


def drawn(outline: np.ndarray, grid: Grid) -> np.ndarray:
    """Return the grid's pixels inside an outline that is given in the camera's frame."""
    pixels = np.zeros(grid.shape, np.uint8)
    for side in grid.frustum[((outline - APEX) @ grid.frustum.T).min(0) <= 0]:
        outline = _clipped(outline, (outline - APEX) @ side)
    if len(outline) >= 3:
        if grid.camera.distortion:  # The lens bends straight edges.
            edges = np.roll(outline, -1, 0) - outline
            outline = (outline[:, None] + LENS_STEPS * edges[:, None]).reshape(-1, 3)
        corners = np.rint(grid.project(outline) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(pixels, [corners], (1,), shift=SUBPIXEL_BITS)
    return pixels.view(bool)


def corners_of(pixels: np.ndarray, window: Window, grid: Grid, plane: Plane) -> np.ndarray:
    """Return where the outermost of the window's pixels meet the plane."""
    columns, rows = hull(pixels).T
    rays = grid.rays[window][rows, columns]
    depths = plane.depth_along(rays)
    near = depths < FARTHEST_GLASS
    return rays[near] * depths[near, None]


def enclosing(points: np.ndarray, plane: Plane) -> np.ndarray:
    """Return the convex outline of the points, laid on the plane."""
    if len(points) < 3:
        return points
    axes = plane.axes(IDENTITY[np.abs(plane.normal).argmin()])
    corners = cv2.convexHull((points @ axes.T).astype(np.float32))
    return cv2.approxPolyDP(corners, SLACK, True)[:, 0] @ axes - plane.offset * plane.normal


def _clipped(outline: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Return the part of the outline whose height above some plane is positive."""
    inside = heights > 0
    if inside.all() or not inside.any():
        return outline[inside]
    corners = []
    for index, corner in enumerate(outline):
        if inside[index] != inside[index - 1]:
            share = heights[index] / (heights[index] - heights[index - 1])
            corners.append(corner + share * (outline[index - 1] - corner))
        if inside[index]:
            corners.append(corner)
    return np.array(corners)
