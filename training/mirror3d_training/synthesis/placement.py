"""Chooses where in a real room a mirror, or something that resembles one, goes."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.random import Generator

from mirror3d_ros.core.plane import Plane
from mirror3d_ros.simulation.scene import turn
from mirror3d_training.data.frame import Frame
from mirror3d_training.synthesis.layout import Layout, wall_tolerance

ATTEMPTS = 8
COARSE = (slice(None, None, 4), slice(None, None, 4))
FARTHEST = 30.0
CLOSET_SHARE = 0.3
"""Of mirrored walls, those that reach the floor."""


class Kind(Enum):
    MIRROR = "mirror"
    MIRRORED_WALL = "mirrored wall"
    DOORWAY = "doorway"
    GAP = "gap above a partition"
    WINDOW = "window"
    NICHE = "niche"
    PICTURE = "picture"
    SCREEN = "screen"
    STAND = "empty frame"


MIRRORS = (Kind.MIRROR, Kind.MIRRORED_WALL)
FREE_STANDING_SHARES = {Kind.MIRROR: 0.12, Kind.PICTURE: 0.15, Kind.SCREEN: 0.5, Kind.STAND: 1}


@dataclass(frozen=True, eq=False)
class Placement:
    """A rectangle on a plane, with corners that may be rounded as far as an ellipse."""

    plane: Plane
    axes: np.ndarray
    centre: np.ndarray
    half_size: np.ndarray
    corner_radius: float
    free_standing: bool = False

    def outside(self, rays: np.ndarray, setback: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """Return how far outside the shape each ray passes, and at what depth."""
        plane = Plane(self.plane.normal, self.plane.offset + setback)
        depth = np.minimum(plane.depth_along(rays), FARTHEST)
        straight = self.half_size - self.corner_radius
        x, y = (
            np.abs((rays.reshape(-1, 3) @ axis).reshape(depth.shape) * depth - axis @ self.centre)
            - reach
            for axis, reach in zip(self.axes, straight, strict=True)
        )
        if self.corner_radius == 0:
            return np.maximum(x, y), depth
        return np.hypot(np.maximum(x, 0), np.maximum(y, 0)) - self.corner_radius, depth

    def unhidden(self, frame: Frame, surface: np.ndarray) -> np.ndarray:
        """Return the pixels with no mirror, and nothing in front of the plane's `surface` depth."""
        return (frame.depth > surface - 1.5 * wall_tolerance(surface)) & (frame.mask == 0)


def place(
    frame: Frame, layout: Layout, kind: Kind, rng: Generator, size: np.ndarray | None = None
) -> Placement | None:
    """Return a placement that is in view, if one turns up. `size` is a width and a height."""
    rays, depth = frame.rays[COARSE], frame.depth[COARSE]
    points = rays * depth[..., None]
    if rng.random() < FREE_STANDING_SHARES.get(kind, 0):
        return _free_standing(points, layout, rng, size)
    # Small things fit more easily, so the first attempts hold out for a large one.
    wanted = (0.2, 0.04) if kind is Kind.MIRRORED_WALL else (0.1 * rng.random() ** 2 + 0.004, 0.004)
    for smallest in np.geomspace(*wanted, ATTEMPTS if layout.walls else 0):
        wall = layout.walls[rng.integers(len(layout.walls))]
        gap = wall.distance(points) / wall_tolerance(depth)
        on_wall = (np.abs(gap) < 1) & (depth > 0)
        if not on_wall.any():
            continue
        placement = _propose(wall, rng.choice(points[on_wall]), points, layout, kind, rng, size)
        inside = placement.outside(rays)[0] < 0
        visible = inside & (gap < 1)
        if kind in (Kind.GAP, Kind.MIRRORED_WALL):
            # It ends wherever another wall or a cupboard comes in front.
            inside = visible
        if kind is Kind.GAP:
            on_wall = np.ones_like(on_wall)
        if (
            visible.mean() > smallest
            and visible.sum() > 0.5 * inside.sum()
            and on_wall[visible].mean() > 0.8
            and not frame.mask[COARSE][inside].any()
        ):
            return placement
    return None


def _free_standing(
    points: np.ndarray, layout: Layout, rng: Generator, size: np.ndarray | None
) -> Placement | None:
    """Stand it a little in front of something, turned aside and leaning back."""
    spots = points[(points[..., 2] > 1) & (points @ layout.up + layout.camera_height < 1.6)]
    if len(spots) == 0:
        return None
    centre = rng.choice(spots) * np.float32(rng.uniform(0.7, 0.95))
    ahead = centre - layout.up * (centre @ layout.up)
    normal = turn(*layout.up * rng.uniform(-1, 1)) @ ahead / -np.linalg.norm(ahead)
    plane = Plane.through(centre, normal + layout.up * rng.uniform(0, 0.25))
    if size is None:
        size = np.exp(rng.uniform(np.log([0.25, 0.3]), np.log([0.9, 1.8])))
    return Placement(plane, plane.axes(layout.up), centre, (size / 2).astype(np.float32), 0, True)


def _propose(
    wall: Plane,
    spot: np.ndarray,
    points: np.ndarray,
    layout: Layout,
    kind: Kind,
    rng: Generator,
    size: np.ndarray | None,
) -> Placement:
    width, height = np.exp(rng.uniform(np.log([0.3, 0.4]), np.log([3.0, 1.6])))
    bottom = max(spot @ layout.up + layout.camera_height - rng.random() * height, 0.6)
    radius, plane = 0.0, wall
    if kind is Kind.DOORWAY:
        width, height, bottom = rng.uniform(0.6, 1.5), rng.uniform(2.2, 2.5), -0.2
    elif kind is Kind.GAP:
        width, height, bottom = 12.0, 4.0, max(bottom + height / 2, rng.uniform(1.9, 2.3))
    elif kind is Kind.MIRRORED_WALL and rng.random() < CLOSET_SHARE:
        width, height, bottom = rng.uniform((0.6, 1.9, 0.03), (3, 2.4, 0.12))
    elif kind is Kind.MIRRORED_WALL:
        width, height = rng.uniform((1.2, 0.9), (5, 2))
        bottom = _worktop(points, wall, layout, rng) + rng.choice([0, 0.1, rng.uniform(0, 0.3)])
    elif size is not None:
        width, height = size
    elif kind is Kind.MIRROR and rng.random() < 0.17:
        width, height, bottom = rng.uniform((0.3, 1.2, 0.1), (1.1, 1.9, 0.5))
    if kind in (Kind.MIRROR, Kind.PICTURE) and size is None and rng.random() < 0.2:
        width = min(width, 1.3 * height)
        radius = min(width, height) / 2 * rng.choice([0.3, 1, 1])
    centre = spot + layout.up * (bottom + height / 2 - layout.camera_height - spot @ layout.up)
    centre = centre - wall.normal * wall.distance(centre)
    if kind in (Kind.MIRROR, Kind.PICTURE, Kind.SCREEN):
        # Some stand clear of the wall: on a cabinet, leaning, or turned on a dresser.
        tilt = rng.normal(0, 0.1, 3) * (rng.random() < 0.2)
        clearance = rng.choice([0.01, 0.03, 0.12]) + np.linalg.norm(tilt) * max(width, height) / 2
        centre = centre + wall.normal * min(clearance, wall.offset / 2)
        plane = Plane.through(centre, wall.normal + tilt)
    half_size = np.array([width, height], np.float32) / 2
    return Placement(
        plane, plane.axes(layout.up), centre.astype(np.float32), half_size, float(radius)
    )


def _worktop(points: np.ndarray, wall: Plane, layout: Layout, rng: Generator) -> float:
    """Return the height of most of what stands against the wall, or else a likely one."""
    heights, gaps = points @ layout.up + layout.camera_height, wall.distance(points)
    against = heights[(gaps > 0.12) & (gaps < 0.45) & (heights < layout.camera_height - 0.2)]
    return float(np.percentile(against, 75)) if len(against) > 30 else rng.uniform(0.2, 1.1)
