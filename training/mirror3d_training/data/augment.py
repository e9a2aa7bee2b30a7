"""Random changes of viewpoint and lighting that keep a frame's geometry true."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from mirror3d_ros import Camera
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.simulation.materials import smooth_noise
from mirror3d_ros.simulation.scene import turn
from mirror3d_training.data.frame import Frame

STEEPEST_TILT = 0.5
"""Per metre. It leans a wall at 2 m by 45°."""
MID_GREYS = (110, 170)
CARELESS_SHARE = 0.1
"""Of views that are rolled as far as a hand-held camera gets, and of those that it blurs."""


def random_view(frame: Frame, shape: tuple[int, int], rng: Generator) -> tuple[Frame, np.ndarray]:
    """Crop, stretch, roll and perhaps flip. Also return the matrix that this applies to points."""
    size, old_size = np.array(shape[::-1]), np.array(frame.depth.shape[::-1])
    roll = rng.normal(0, 0.4 if rng.random() < CARELESS_SHARE else 0.08)
    # Zooming in keeps the rolled corners within the picture.
    zoom = max(1 + rng.random() ** 2 * (1.0 if frame.mask.any() else 0.6), 0.9 + abs(roll))
    # A 16:9 image reaches the network squeezed sideways.
    window = old_size / zoom * (1, rng.uniform(0.72, 1) if rng.random() < 0.35 else 1)
    corner = rng.random(2) * (old_size - window)
    if frame.mask.any() and rng.random() < 0.7:
        glass = rng.choice(np.argwhere(frame.mask))[::-1]
        corner = np.clip(glass - rng.uniform(0.1, 0.9, 2) * window, 0, old_size - window)
    old, scale = frame.camera, size / window
    cx, cy = (np.array([old.cx, old.cy]) - corner + 0.5) * scale - 0.5
    rotation = turn(z=roll).astype(np.float32)
    if rng.random() < 0.5:
        rotation[0], cx = -rotation[0], size[0] - 1 - cx
    camera = Camera(old.fx * scale[0], old.fy * scale[1], cx, cy)
    matrix = (camera.matrix @ rotation @ np.linalg.inv(old.matrix))[:2]

    def warp(image: np.ndarray, mode: int = cv2.INTER_NEAREST) -> np.ndarray:
        return cv2.warpAffine(image, matrix, shape[::-1], None, mode, cv2.BORDER_REPLICATE)

    rgb = warp(frame.rgb, cv2.INTER_LINEAR)
    planes = tuple(plane and plane.rotated(rotation) for plane in frame.planes)
    view = Frame(rgb, warp(frame.depth), camera, warp(frame.mask), warp(frame.labels), planes)
    return view, rotation


def random_tilt(frame: Frame, rng: Generator) -> Frame:
    """Bring the top nearer, as looking down does. Planes stay planes, since 1/depth is linear."""
    lowest = frame.rays[-1, 0, 1]
    shear = np.array([0, -1, lowest], np.float32) * np.float32(rng.uniform(0, STEEPEST_TILT))
    depth = frame.depth / (1 + frame.depth * (frame.rays @ shear))
    planes = tuple(plane and Plane.from_vector(plane.vector + shear) for plane in frame.planes)
    return replace(frame, depth=depth, planes=planes)


def random_lighting(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    saturation = 0 if rng.random() < 0.05 else rng.uniform(0.5, 1.5)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.2:
        # With so few rooms, their colours would be learnt by heart.
        mixing = turn(*[rng.uniform(-1, 1)] * 3) @ mixing
    # Recent cameras expose more brightly than the Kinect of NYUv2, and lack its pink cast.
    means = np.array(cv2.mean(rgb)[:3]) + 1
    exposure = (rng.uniform(*MID_GREYS) / means.mean()) ** rng.uniform(-0.1, 0.9)
    mixing = mixing * (means.mean() / means) ** max(rng.uniform(-1, 1), 0)
    cast = np.exp(rng.normal(0, 0.06, (3, 1)) + rng.normal(0, 0.15))
    rgb = cv2.transform(rgb, exposure * cast * mixing)
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(-0.05, 0.25))
    rgb = cv2.LUT(rgb, curve.astype(np.uint8))
    if rng.random() < 0.3:
        rgb = cv2.GaussianBlur(rgb, (3, 3), rng.uniform(0.3, 1))
    elif rng.random() < CARELESS_SHARE:
        tip = rng.integers(7, size=2)
        streak = cv2.line(np.zeros((7, 7), np.float32), tip.tolist(), (6 - tip).tolist(), 1)
        rgb = cv2.filter2D(rgb, -1, streak / streak.sum())
    shape = rgb.shape[:2]
    gain = (
        1 + 0.1 * smooth_noise(rng, shape, 3) + 0.03 * rng.random() * smooth_noise(rng, shape, 160)
    )
    return cv2.multiply(rgb, cv2.merge([gain] * 3), dtype=cv2.CV_8U)
