"""How three kinds of depth camera spoil perfect depth: noise, range limits and holes."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from mirror3d_ros.simulation.materials import smooth_noise


@dataclass(frozen=True)
class Sensor:
    near: float
    far: float
    noise: float
    """The standard deviation at 1 m, in metres. It grows with depth to the `noise_power`."""
    noise_power: float
    baseline: float
    """Metres from projector to camera. It sets the width of the shadow beside each object."""
    edge_loss: float
    """The share of pixels lost on a step in depth."""
    darkness: float
    """The brightness, from 0 to 1, below which a surface may return nothing."""
    mirror_loss: float
    """The share of a mirror's pixels that return nothing."""
    field: float = np.inf
    """The radius that the depth field covers, in half-widths of the colour image."""


SENSORS = {
    "structured_light": Sensor(0.45, 9.0, 0.0015, 2, 0.075, 0.4, 0.05, 0.15),
    "active_stereo": Sensor(0.25, 10.0, 0.003, 2, 0.05, 0.2, 0.03, 0.1),
    "time_of_flight": Sensor(0.4, 7.0, 0.002, 1, 0.03, 0.9, 0.12, 0.7, field=1.15),
}


def measure(
    sensor: Sensor, rgb: np.ndarray, depth: np.ndarray, glass: np.ndarray, rng: Generator
) -> np.ndarray:
    """Return the sensor's reading of `depth`, in metres with 0 for a hole."""
    shape, width = depth.shape, depth.shape[1]
    speckle = smooth_noise(rng, shape, width // 2)
    patches = smooth_noise(rng, shape, 9) + 0.4 * smooth_noise(rng, shape, 40) + 0.2 * speckle
    chance = 1 / (1 + np.exp(-1.6 * patches))  # About uniform from 0 to 1, in patches.
    brightness = cv2.blur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (3, 3)) / np.float32(255)
    step = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    rows, columns = np.ogrid[: shape[0], :width]
    radius = np.hypot(columns - width / 2, rows - shape[0] / 2, dtype=np.float32) / (width / 2)
    lost = (
        (depth < sensor.near)
        | (depth > sensor.far * (1 + 0.05 * patches))
        | ((step > 0.06 * depth) & (chance < sensor.edge_loss))
        | (brightness < sensor.darkness * 1.5 * chance)
        | (glass & (chance > 1 - sensor.mirror_loss))
        | (radius > sensor.field * (1 + 0.02 * speckle))
        | _shadows(depth, sensor.baseline)
    )
    ripple = 0.7 * speckle + 0.7 * smooth_noise(rng, shape, 50)
    return np.where(lost, 0, depth + ripple * sensor.noise * depth**sensor.noise_power)


def _shadows(depth: np.ndarray, baseline: float) -> np.ndarray:
    """Return the pixels that something nearer hides from a projector beside the camera."""
    width = depth.shape[1]
    disparity = np.divide(0.85 * width * baseline, depth, np.zeros_like(depth), where=depth > 0.2)
    projector_column = np.arange(width, dtype=np.float32) + disparity
    return projector_column < np.maximum.accumulate(projector_column, axis=1) - 0.5
