"""Turns clean or inpainted depth into what some random depth camera might have read."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from mirror3d_ros.core.pixels import grown
from mirror3d_ros.simulation.materials import smooth_noise
from mirror3d_ros.simulation.sensors import SENSORS, Sensor, measure
from mirror3d_training.data import frame as classes
from mirror3d_training.data.frame import CLASSES, Frame
from mirror3d_training.synthesis.registration import misregistered, random_gaps

FAILURE_CHANCES = {
    classes.UNLABELLED: 0,
    classes.WALL: 0,
    classes.WINDOW: 0.7,
    classes.TELEVISION: 0.7,
    classes.CEILING: 0.4,
    classes.PICTURE: 0.08,
}
SENSOR_SHARES = {"structured_light": 0.33, "active_stereo": 0.22, "time_of_flight": 0.45}
MULTIPATH_CHANCE = 0.25
"""That light scattered by the glass makes a reflection read too near."""
WIDE_FIELD_CHANCE = 0.5
WELL_LIT = 150
BLIND_CHANCE = 0.1
"""That a whole mirror was inpainted from its wall, so that only its colours show it."""


def random_reading(
    frame: Frame, synthetic: np.ndarray, raw_share: float, rng: Generator
) -> np.ndarray:
    """Return the depth. The `synthetic` pixels are perfect so far, and must not stay so."""
    if rng.random() < raw_share:
        depth = misregistered(_raw(frame, rng), rng)
        return np.where(random_gaps(depth.shape, rng), 0, depth)
    depth, lost = frame.depth, np.zeros_like(synthetic)
    if frame.mask.any() and rng.random() < BLIND_CHANCE:
        lost = grown(frame.mask > 0, 2)
    elif synthetic.any():
        reach = np.ones((rng.integers(2, 8),) * 2, np.uint8)
        rim = cv2.morphologyEx(synthetic.view(np.uint8), cv2.MORPH_GRADIENT, reach) > 0
        noise = smooth_noise(rng, depth.shape, 10) + 0.5 * smooth_noise(rng, depth.shape, 50)
        lost = (rim & (noise > rng.normal())) | (synthetic & (noise > rng.normal(1.0, 1.3)))
    depth = _inpainted(np.where(lost, 0, depth)) if lost.any() else depth
    step = max(depth.max(), 1) / 256
    return misregistered(np.rint(depth / step) * step, rng)


def _raw(frame: Frame, rng: Generator) -> np.ndarray:
    kind = rng.choice(list(SENSOR_SHARES), p=list(SENSOR_SHARES.values()))
    if kind == "time_of_flight":
        depth = _time_of_flight(frame, rng)
    else:
        depth = measure(
            _varied(SENSORS[kind], frame, rng), frame.rgb, frame.depth, frame.mask > 0, rng
        )
    # Panes, screens, ceilings seen at a slant and some odd class of object fail as mirrors do.
    failing = rng.random(CLASSES) < 0.07
    failing[list(FAILURE_CHANCES)] = [rng.random() < p for p in FAILURE_CHANCES.values()]
    patches = smooth_noise(rng, depth.shape, 12) < rng.uniform(-0.5, 3)
    return np.where(failing.take(frame.labels, mode="clip") & patches, 0, depth)


def _time_of_flight(frame: Frame, rng: Generator) -> np.ndarray:
    depth, glass = frame.depth, frame.mask > 0
    sensor = _varied(SENSORS["time_of_flight"], frame, rng)
    if rng.random() < MULTIPATH_CHANCE:
        surface = frame.true_depth()
        depth = np.where(surface > 0, surface + rng.uniform(0.1, 0.8) * (depth - surface), depth)
    if rng.random() < WIDE_FIELD_CHANCE:
        sensor = replace(sensor, field=np.inf)
    depth = measure(sensor, frame.rgb, depth, glass, rng)
    # The return fades with distance and towards the corners, and is lost pixel by pixel.
    off_axis = np.hypot(*frame.rays[..., :2].transpose(2, 0, 1))
    fading = (off_axis / off_axis.max()) ** 2 * rng.uniform(0, 1.3) + depth * rng.uniform(0, 0.08)
    # So it is along dark lines, which are the steps of frames, drawers and mouldings.
    grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
    lines = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((4, 4), np.uint8))
    fading += lines * rng.uniform(0, 0.02)
    return np.where(fading + 0.1 * rng.standard_normal(depth.shape, np.float32) > 1, 0, depth)


def _varied(sensor: Sensor, frame: Frame, rng: Generator) -> Sensor:
    # A sensor brings its own light, so it loses black things but not a dim room.
    lighting = min(max(cv2.mean(frame.rgb)) / WELL_LIT, 1)
    return replace(
        sensor,
        near=sensor.near * rng.uniform(0.5, 1.3),
        far=sensor.far * rng.uniform(0.55, 1.3),
        noise=sensor.noise * rng.uniform(0.3, 1.5),
        baseline=sensor.baseline * rng.uniform(0.3, 1.3),
        darkness=sensor.darkness * lighting * rng.uniform(0.1, 1.7),
        mirror_loss=1 if rng.random() < 0.15 else sensor.mirror_loss * rng.uniform(0.2, 2.5),
        field=sensor.field * rng.uniform(0.55, 1.4),
    )


def _inpainted(depth: np.ndarray) -> np.ndarray:
    """Fill holes from ever coarser averages of what is known."""
    known = (depth > 0).astype(np.float32)
    if known.all() or min(depth.shape) < 3:
        return depth
    coarse = cv2.pyrDown(depth) / np.maximum(cv2.pyrDown(known), 1e-6)
    return np.where(known, depth, cv2.resize(_inpainted(coarse), depth.shape[::-1]))
