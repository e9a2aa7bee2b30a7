"""A ray caster for boxes and ellipsoids. A mirror shows the view of a reflected camera."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from mirror3d_ros.core.camera import Camera
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.simulation.materials import TILE_PIXELS
from mirror3d_ros.simulation.scene import Pose, Scene, Solid

BOUNCES = 2
CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
NEAR = 1e-3


@dataclass(frozen=True, eq=False)
class View:
    rgb: np.ndarray
    apparent_depth: np.ndarray
    """Metres along the whole path of the light, as a depth camera measures; 0 = nothing hit."""
    true_depth: np.ndarray
    mask: np.ndarray
    """0 = no mirror, k = planes[k - 1]."""
    planes: list[Plane]


def render(scene: Scene, camera: Camera, pose: Pose, shape: tuple[int, int]) -> View:
    """Return what a perfect camera of this (height, width) sees."""
    start = np.full(shape, NEAR, np.float32)
    colour, apparent, true, mirrors = _trace(scene, camera, pose, start, BOUNCES)
    mask, planes = np.zeros(shape, np.uint8), []
    for plane, pixels in mirrors:
        planes.append(plane)
        mask[pixels] = len(planes)
    rgb = np.clip(colour * 255, 0, 255).astype(np.uint8)
    return View(rgb, np.nan_to_num(apparent, posinf=0), np.nan_to_num(true, posinf=0), mask, planes)


def _trace(
    scene: Scene, camera: Camera, pose: Pose, start: np.ndarray, bounces: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[tuple[Plane, np.ndarray]]]:
    """Follow each ray onwards from the depth `start`, where infinity switches a ray off."""
    rays = camera.rays(start.shape)
    depth = np.full(start.shape, np.inf, np.float32)
    nearest = np.full(start.shape, -1, np.int16)
    rows, columns = np.nonzero(np.isfinite(start))
    active = np.array([[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]])
    seen = []
    for index, solid in enumerate(scene.solids):
        window = _window(solid, camera, pose, active)
        if depth[window].size == 0:
            continue
        origin, to_solid = _in_unit_solid(solid, pose)
        hit = _intersect(solid, origin, np.tensordot(to_solid, rays[window], (1, 2)))
        closer = (hit > start[window]) & (hit < depth[window])
        np.copyto(depth[window], hit, where=closer)
        np.copyto(nearest[window], index, where=closer)
        seen.append((index, solid, window))

    colour, apparent, mirrors = np.zeros_like(rays, order="C"), depth.copy(), []
    for index, solid, window in seen:
        pixels = nearest[window] == index
        if not pixels.any():
            continue
        points = rays[window][pixels] * depth[window][pixels][:, None]
        colour[window][pixels] = _shade(scene, solid, pose, points)
        origin, _ = _in_unit_solid(solid, pose)
        if solid.material.mirror and bounces and origin[1] > 1:
            plane, reflected_pose = _reflection(solid, pose)
            glass = nearest == index
            beyond = np.where(glass, plane.depth_along(rays) + NEAR, np.inf).astype(np.float32)
            image, path, _, _ = _trace(scene, camera, reflected_pose, beyond, bounces - 1)
            colour[glass] = image[glass] * solid.material.texture[0, 0]
            apparent[glass] = path[glass]
            mirrors.append((plane, glass))
    return colour, apparent, depth, mirrors


def _window(solid: Solid, camera: Camera, pose: Pose, active: np.ndarray) -> tuple[slice, slice]:
    """Return the part of the `active` rectangle in which the solid can appear."""
    corners = (CORNERS * solid.half_size) @ solid.rotation.T + solid.centre - pose.position
    corners = corners @ pose.rotation
    ahead, behind = corners[corners[:, 2] >= NEAR], corners[corners[:, 2] < NEAR]
    if len(ahead) == 0:
        return slice(0), slice(0)
    # Where the solid passes the camera, its cut with the near plane bounds it.
    chords = behind[:, None] - ahead
    cuts = ahead + chords * (NEAR - ahead[:, 2:]) / chords[..., 2:]
    pixels = camera.project(np.vstack([ahead, cuts.reshape(-1, 3)]))
    low, high = np.clip([pixels.min(0), pixels.max(0) + 1], *active).astype(int)
    return slice(low[1], high[1]), slice(low[0], high[0])


def _in_unit_solid(solid: Solid, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
    """Return the camera's origin and axes in coordinates where the solid spans -1 to 1."""
    to_solid = solid.rotation.T / solid.half_size[:, None]
    origin, axes = to_solid @ (pose.position - solid.centre), to_solid @ pose.rotation
    return origin.astype(np.float32), axes.astype(np.float32)


@np.errstate(divide="ignore", invalid="ignore")
def _intersect(solid: Solid, origin: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Return the depth at which each of the (3, height, width) rays enters, or NaN."""
    if solid.rounded:
        square, along = (directions**2).sum(0), np.tensordot(origin, directions, 1)
        return (-along - np.sqrt(along**2 - square * (origin @ origin - 1))) / square
    middle, half_span = -origin[:, None, None] / directions, 1 / np.abs(directions)
    enters, leaves = (middle - half_span).max(0), (middle + half_span).min(0)
    return np.where(enters <= leaves, enters, np.nan)


def _shade(scene: Scene, solid: Solid, pose: Pose, points: np.ndarray) -> np.ndarray:
    origin, to_solid = _in_unit_solid(solid, pose)
    unit = to_solid @ points.T + origin[:, None]
    half_size = solid.half_size.astype(np.float32)[:, None]
    local, face = unit * half_size, np.abs(unit).argmax(0)
    across, along = np.where(face == 0, local[1], local[0]), np.where(face == 2, local[1], local[2])
    material = solid.material
    texel = np.floor(np.stack([along, across]) * (TILE_PIXELS / material.tile_size)).astype(int)
    row, column = (texel + TILE_PIXELS // 2) % TILE_PIXELS
    albedo = material.texture.reshape(-1, 3).take(row * TILE_PIXELS + column, axis=0)
    if material.glowing:
        return albedo
    normals = unit / half_size * (1 if solid.rounded else np.arange(3)[:, None] == face)
    to_lamp = ((scene.lamp - solid.centre) @ solid.rotation).astype(np.float32)[:, None] - local
    range_squared = (to_lamp**2).sum(0)
    facing = (normals * to_lamp).sum(0) / np.sqrt(range_squared * (normals**2).sum(0))
    return albedo * (0.45 + (0.5 + 0.4 * facing) / (1 + 0.07 * range_squared))[:, None]


def _reflection(mirror: Solid, pose: Pose) -> tuple[Plane, Pose]:
    """Return the mirror's plane as the camera sees it, and the camera's image behind it."""
    normal = mirror.rotation[:, 1]
    to_glass = mirror.centre + normal * mirror.half_size[1] - pose.position
    plane = Plane.through(to_glass @ pose.rotation, normal @ pose.rotation)
    flip = np.eye(3) - 2 * np.outer(normal, normal)
    return plane, Pose(pose.position - 2 * plane.offset * normal, flip @ pose.rotation)
