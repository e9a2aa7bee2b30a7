"""Random surface finishes."""

import cv2
import numpy as np
from numpy.random import Generator

from mirror3d_ros.simulation.scene import Material

TILE_PIXELS = 64


def smooth_noise(rng: Generator, shape: tuple[int, ...], cells: int) -> np.ndarray:
    """Return roughly standard normal noise that changes about `cells` times across the image."""
    coarse = rng.standard_normal((max(2, cells * shape[0] // shape[1]), cells), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def tint(rng: Generator, darkest: float, lightest: float, saturation: float) -> np.ndarray:
    hue = 1 + saturation * (rng.normal(0, 0.5, 3) + rng.random() * np.array([1, 0, -1]))
    return np.clip(rng.uniform(darkest, lightest) * hue, 0.01, 1)


def _mottled(rng: Generator, colour: np.ndarray, contrast: float, cells: int) -> np.ndarray:
    noise = smooth_noise(rng, (TILE_PIXELS, TILE_PIXELS), cells)
    return np.clip(colour * (1 + contrast * noise[..., None]), 0, 1).astype(np.float32)


def paint(rng: Generator) -> Material:
    return Material(_mottled(rng, tint(rng, 0.6, 0.92, 0.12), 0.008, 32))


def wood(rng: Generator) -> Material:
    grain = 1 + 0.09 * rng.standard_normal((1, TILE_PIXELS, 1), np.float32)
    colour = rng.uniform(0.15, 0.7) * np.array([1, rng.uniform(0.6, 0.8), rng.uniform(0.35, 0.55)])
    return Material(_mottled(rng, colour, 0.03, 16) * grain, rng.uniform(0.6, 2))


def tiles(rng: Generator) -> Material:
    texture = _mottled(rng, tint(rng, 0.45, 0.92, 0.12), 0.03, 8)
    texture[:3] *= 0.75
    texture[:, :3] *= 0.75
    return Material(texture, rng.uniform(0.15, 0.6))


def fabric(rng: Generator) -> Material:
    colour = tint(rng, 0.15, 0.8, 0.4)
    return Material(_mottled(rng, colour, rng.uniform(0.02, 0.15), 24), rng.uniform(0.3, 1.5))


def artwork(rng: Generator) -> Material:
    cells = int(rng.integers(3, 12))
    channels = [_mottled(rng, tint(rng, 0.3, 0.7, 0)[:1], 0.4, cells) for _ in "rgb"]
    return Material(np.dstack(channels), rng.uniform(0.8, 1.6))


def screen(rng: Generator) -> Material:
    return Material(_mottled(rng, tint(rng, 0.02, 0.1, 0.1), 0.2, 3), 2.0)


def light(rng: Generator) -> Material:
    return Material(_mottled(rng, tint(rng, 0.85, 1, 0.06), 0.08, 8), 4.0, glowing=True)


def silver(rng: Generator) -> Material:
    return Material(_mottled(rng, tint(rng, 0.8, 0.97, 0.03), 0, 2), mirror=True)


def any_finish(rng: Generator) -> Material:
    return (paint, wood, wood, fabric)[rng.integers(4)](rng)
