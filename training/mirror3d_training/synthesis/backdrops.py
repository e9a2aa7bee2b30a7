"""What shows inside an inserted mirror or opening, as colour and depth over the whole image."""

import cv2
import numpy as np
from numpy.random import Generator

from mirror3d_ros.core.plane import Plane
from mirror3d_training.data.frame import Frame
from mirror3d_training.synthesis.layout import Layout

Layer = tuple[np.ndarray, np.ndarray]


def borrowed_view(donor: Frame, region: np.ndarray, zoom: float, rng: Generator) -> Layer:
    """Return a random part of another frame, laid under `region`."""
    height, width = region.shape
    left, top, across, down = cv2.boundingRect(region.view(np.uint8))
    room = np.array(donor.depth.shape[::-1], float)
    scale = min(room[0] / width / zoom, *(room / (across, down)))
    corner = (room - scale * np.array([across, down])) * (rng.random(), rng.random() ** 1.5)
    matrix = np.column_stack([np.eye(2) * scale, corner - scale * np.array([left, top])])
    if rng.random() < 0.5:
        matrix[0] = (-scale, 0, room[0] - 1 - matrix[0, 2])
    rgb, depth = (
        cv2.warpAffine(image, matrix, (width, height), None, mode, cv2.BORDER_REPLICATE)
        for image, mode in (
            (donor.rgb, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP),
            (donor.depth, cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP),
        )
    )
    return rgb, depth


def room_beyond(
    frame: Frame,
    layout: Layout,
    donor: Frame,
    region: np.ndarray,
    surface: np.ndarray,
    rng: Generator,
) -> Layer:
    """Return another frame's room, pushed behind the `surface` depth and stood on this floor."""
    rgb, depth = borrowed_view(donor, region, rng.uniform(0.5, 1.3), rng)
    depth = np.where(depth > 0, depth, donor.depth.max() + 1)
    # Scaling keeps the donor's planes flat, where adding a distance would bend them.
    nearest = np.percentile((depth / surface)[region], 5)
    depth = np.maximum(depth * float(rng.uniform(1.05, 1.9) / nearest), surface * 1.02)
    depth = np.minimum(depth, surface + rng.uniform(2, 7))

    cast = _mean_colour(frame.rgb) / _mean_colour(donor.rgb)
    rgb = cv2.transform(rgb, np.diag(cast ** rng.uniform(0.5, 1) * rng.uniform(0.7, 1.1)))
    rays = frame.camera.rays(region.shape)
    floor = Plane(layout.up, layout.camera_height).depth_along(rays)
    on_floor = region & (floor < depth)
    if on_floor.any():
        lowest = donor.rgb[-8:] if rng.random() < 0.3 else frame.rgb[-8:]
        shade = 0.85 * _mean_colour(lowest)
        rgb[on_floor] = shade + 0.15 * rgb[on_floor]
        depth[on_floor] = np.maximum(floor, surface)[on_floor]
    return rgb, depth


def with_reflection(layer: Layer, frame: Frame, mirror: Plane) -> Layer:
    """Draw the true reflection of whatever the frame shows in front of the mirror."""
    points = frame.points.reshape(-1, 3)
    source = np.flatnonzero((mirror.distance(points) > 0.07) & (points[:, 2] > 0))
    images = mirror.reflect(points.take(source, axis=0))
    height, width = frame.depth.shape
    depth = np.maximum(images[:, 2], 1e-3)
    column, row = np.rint(frame.camera.matrix[:2].astype(np.float32) @ images.T / depth).astype(int)
    seen = (depth > 0.1) & (column >= 0) & (column < width) & (row >= 0) & (row < height)
    # Depth and source pixel share one number, so a single minimum finds the nearest of both.
    keys = np.full(height * width, np.inf)
    packed = np.rint(depth[seen] * 1000).astype(float) * keys.size + source[seen]
    np.minimum.at(keys, row[seen] * width + column[seen], packed)
    keys = cv2.erode(keys.reshape(height, width), np.ones((3, 3), np.uint8))
    nearer = keys < layer[1] * (1000.0 * keys.size)
    millimetres, pixel = np.divmod(keys[nearer].astype(int), keys.size)
    layer[0][nearer] = frame.rgb.reshape(-1, 3).take(pixel, axis=0) * 0.9
    layer[1][nearer] = millimetres / 1000
    return layer


def _mean_colour(rgb: np.ndarray) -> np.ndarray:
    return np.array(cv2.mean(rgb)[:3]) + 1
