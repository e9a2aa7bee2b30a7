"""Inserts mirrors into real frames, and look-alikes in the same way, so the seam tells nothing."""

import cv2
import numpy as np
from numpy.random import Generator

from mirror3d_ros.simulation import materials
from mirror3d_training.data import frame as classes
from mirror3d_training.data.frame import Frame, Layer
from mirror3d_training.synthesis import backdrops
from mirror3d_training.synthesis.layout import Layout
from mirror3d_training.synthesis.placement import MIRRORS, Kind, Placement, place

REVEALS = {Kind.DOORWAY: (0.1, 0.25), Kind.WINDOW: (0.08, 0.3), Kind.NICHE: (0.15, 0.6)}
"""How thick the wall round an opening is, in metres."""
GLOSSY_SCREEN_SHARE = 0.5
FRAMED_SHARES = {Kind.GAP: 0.15, Kind.MIRRORED_WALL: 0.25}
LABELS = {
    Kind.GAP: classes.CEILING,
    Kind.PICTURE: classes.PICTURE,
    Kind.WINDOW: classes.WINDOW,
    Kind.SCREEN: classes.TELEVISION,
}


def insert(frame: Frame, layout: Layout, kind: Kind, donor: Frame, rng: Generator) -> Frame:
    """Return the frame with one more thing in it, or as it was if there is no room."""
    placement = place(frame, layout, kind, rng)
    if placement is None:
        return frame
    rays = frame.rays
    outside, surface = placement.outside(rays)
    framed = placement.free_standing or rng.random() < FRAMED_SHARES.get(kind, 0.68)
    bar = framed * np.exp(rng.uniform(np.log(0.015), np.log(0.18)))
    unoccluded = placement.unhidden(frame, surface)
    covered, opening = (outside < bar) & unoccluded, (outside < 0) & unoccluded
    if not opening.any():
        return frame

    rgb, depth = _interior(frame, layout, kind, donor, placement, opening, surface, rng)
    wall_colour = np.array(cv2.mean(frame.rgb, covered.view(np.uint8))[:3])
    trim = _trim_colour(wall_colour, rng)
    if kind in REVEALS:
        back_outside, back = placement.outside(rays, setback=rng.uniform(*REVEALS[kind]))
        if kind is Kind.NICHE:
            rgb, depth = cv2.convertScaleAbs(frame.rgb, alpha=rng.uniform(0.4, 0.9)), back.copy()
        reveal = opening & (back_outside > 0)
        share = outside[reveal] / (outside[reveal] - back_outside[reveal])
        depth[reveal] = surface[reveal] + share * (back - surface)[reveal]
        reveal_colour = (trim if bar else wall_colour) * rng.uniform(0.6, 1.1)
        rgb[reveal] = np.minimum(reveal_colour, 255)
    border = covered & ~opening
    moulding = 1 + rng.uniform(0, 0.25) * np.sin(outside[border] * rng.uniform(40, 150))
    grain = 1 + rng.uniform(0, 0.15) * rng.standard_normal(len(moulding))
    rgb[border] = np.clip(trim * (moulding * grain)[:, None], 0, 255)
    depth[border] = surface[border] - rng.uniform(0, 0.025)

    layer = cv2.GaussianBlur(rgb, (3, 3), 0.5), depth
    frame = frame.covered(covered, layer, opening * np.uint8(LABELS.get(kind, 0)))
    return frame.with_mirror(opening, placement.plane) if kind in MIRRORS else frame


def _interior(
    frame: Frame,
    layout: Layout,
    kind: Kind,
    donor: Frame,
    placement: Placement,
    opening: np.ndarray,
    surface: np.ndarray,
    rng: Generator,
) -> Layer:
    if kind in MIRRORS:
        return backdrops.reflection(frame, layout, donor, opening, placement.plane, rng)
    if kind is Kind.STAND:
        return frame.rgb.copy(), frame.depth.copy()
    if kind in (Kind.DOORWAY, Kind.GAP):
        room = backdrops.room_beyond(frame, layout, donor, opening, surface, rng)
        return cv2.convertScaleAbs(room[0], alpha=rng.uniform(0.5, 1.3)), room[1]
    if kind is Kind.SCREEN and rng.random() < GLOSSY_SCREEN_SHARE:
        rgb, depth = backdrops.reflection(frame, layout, donor, opening, placement.plane, rng)
        return cv2.convertScaleAbs(rgb, None, rng.uniform(0.03, 0.15), rng.uniform(0, 15)), depth
    rgb = backdrops.artwork(donor, opening, rng)
    if kind is Kind.WINDOW:
        daylight = cv2.convertScaleAbs(rgb, alpha=rng.uniform(0.5, 2), beta=rng.uniform(90, 220))
        return daylight, surface * rng.uniform(1.1, 2.5)
    if kind is Kind.SCREEN and rng.random() < 0.8:
        return cv2.convertScaleAbs(rgb, alpha=rng.uniform(0.02, 0.2)), surface.copy()
    return rgb, surface.copy()


def _trim_colour(wall_colour: np.ndarray, rng: Generator) -> np.ndarray:
    lighting = np.clip(wall_colour * 1.2, 50, 255)
    finish = (materials.paint, materials.wood, materials.wood, materials.screen)[rng.integers(4)]
    return lighting * finish(rng).texture[0, 0]
