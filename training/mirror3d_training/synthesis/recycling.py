"""Recombines real parts: new glass in a real frame, and a real pane on another room's wall."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from mirror3d_ros import Camera
from mirror3d_ros.core.pixels import grown
from mirror3d_training.data.frame import PICTURE, TELEVISION, UNLABELLED, Frame
from mirror3d_training.synthesis import backdrops
from mirror3d_training.synthesis.layout import Layout
from mirror3d_training.synthesis.panes import Pane, lookalike_panes, mirror_panes
from mirror3d_training.synthesis.placement import COARSE, FARTHEST, Kind, Placement, place

UP = np.array([0, -1, 0], np.float32)
REPAINTED_SHARE = 0.3
GLOSSY_SHARE = 0.8
"""Of real televisions, which then reflect the depth camera's light but look as they did."""


def reglaze(frame: Frame, layout: Layout, donor: Frame, rng: Generator) -> Frame:
    """Give a real mirror another reflection, or a real picture a reflection or other artwork."""
    panes = mirror_panes(frame) or lookalike_panes(frame)
    if not panes:
        return frame
    pane = panes[rng.integers(len(panes))]
    # A picture's label includes its frame, which stays.
    glass = pane.pixels if pane.is_mirror else ~grown(~pane.pixels, int(rng.integers(1, 4)))
    if not glass.any():
        return frame
    if not pane.is_mirror and rng.random() < REPAINTED_SHARE:
        return frame.covered(glass, (backdrops.artwork(donor, glass, rng), frame.depth), PICTURE)
    layer = backdrops.reflection(frame, layout, donor, glass, pane.plane, rng)
    if np.median(frame.labels[glass]) == TELEVISION and rng.random() < GLOSSY_SHARE:
        return replace(frame, depth=np.where(glass, layer[1], frame.depth))
    return frame.covered(glass, layer, UNLABELLED).with_mirror(glass, pane.plane)


def transplant(frame: Frame, layout: Layout, donor: Frame, rng: Generator) -> Frame:
    """Hang one of the donor's mirrors, or else one of its pictures, with its rim and its depth."""
    panes = mirror_panes(donor) or lookalike_panes(donor)
    if not panes:
        return frame
    pane = panes[rng.integers(len(panes))]
    source = _bounds(donor, pane)
    size = 2 * source.half_size * np.exp(rng.normal(0, 0.25) + rng.normal(0, 0.15, 2))
    target = place(frame, layout, Kind.MIRROR, rng, size)
    if target is None:
        return frame
    flip = np.diag([rng.choice([-1, 1]), 1, 1])
    matrix = _to_image(target, frame.camera) @ flip @ np.linalg.inv(_to_image(source, donor.camera))

    def warp(image: np.ndarray, mode: int = cv2.INTER_NEAREST) -> np.ndarray:
        return cv2.warpPerspective(image, matrix, frame.depth.shape[::-1], flags=mode)

    # Depth travels as a multiple of the pane's own, so that it suits any distance.
    relief = donor.depth / np.minimum(pane.plane.depth_along(donor.rays), FARTHEST)
    rim = grown(pane.pixels, int(rng.integers(1, 9))) & (np.abs(relief - 1) < 0.1)
    parts = warp(np.where(pane.pixels, np.uint8(2), rim.view(np.uint8)))
    surface = np.minimum(target.plane.depth_along(frame.rays), FARTHEST)
    parts *= target.unhidden(frame, surface) & (surface < FARTHEST)
    cast = backdrops.colour_cast(frame.rgb, donor.rgb, rng)
    layer = cv2.transform(warp(donor.rgb, cv2.INTER_LINEAR), cast), warp(relief) * surface
    frame = frame.covered(parts > 0, layer, warp(donor.labels))
    return frame.with_mirror(parts == 2, target.plane) if pane.is_mirror else frame


def redecorate(frame: Frame, donor: Frame, rng: Generator) -> Frame:
    """Show another room in place of all that is far away, and leave the real openings as they are.

    Otherwise a view that does not match its room would give a mirror away, as no real one does.
    """
    distance = np.percentile(frame.depth[COARSE], rng.uniform(55, 92))
    far = (frame.depth > distance) & (frame.mask == 0)
    if not far.any():
        return frame
    rgb, depth = backdrops.borrowed_view(donor, far, np.exp(rng.uniform(-0.5, 0.5)), rng)
    rgb = cv2.transform(rgb, backdrops.colour_cast(frame.rgb, donor.rgb, rng))
    relief = depth / max(np.percentile(depth[far], 10), 0.1)
    depth = np.maximum(distance * np.minimum(relief, 3), frame.depth)
    return frame.covered(far, (rgb, depth if rng.random() < 0.6 else frame.depth), UNLABELLED)


def _bounds(frame: Frame, pane: Pane) -> Placement:
    """Return the upright rectangle round a pane."""
    rays, axes = frame.rays[pane.pixels], pane.plane.axes(UP)
    flat = rays * np.minimum(pane.plane.depth_along(rays), FARTHEST)[:, None] @ axes.T
    low, high = flat.min(0), flat.max(0)
    centre = (low + high) / 2 @ axes - pane.plane.normal * pane.plane.offset
    return Placement(pane.plane, axes, centre, (high - low) / 2 + 1e-3, 0)


def _to_image(rectangle: Placement, camera: Camera) -> np.ndarray:
    """Return the homography from the square that spans -1 to 1."""
    edges = rectangle.axes * rectangle.half_size[:, None]
    return camera.matrix @ np.column_stack([*edges, rectangle.centre])
