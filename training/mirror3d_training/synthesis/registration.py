"""What depth suffers on its way into the colour image: it lands a little off, and leaves gaps."""

import cv2
import numpy as np
from numpy.random import Generator

from mirror3d_ros.simulation.materials import smooth_noise

MARGINS = np.array([0.16, 0.12, 0.12, 0.04])
"""The widest blank strips left, right, above and below, in heights."""
MARGIN_CHANCE, HEXAGON_CHANCE, CRACK_CHANCE = 0.3, 0.15, 0.15


def random_gaps(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Return the colour pixels that no depth pixel lands on."""
    gaps = np.zeros(shape, bool)
    if rng.random() < MARGIN_CHANCE:
        left, right, top, bottom = 1 + (rng.random(4) ** 2 * MARGINS * shape[0]).astype(int)
        gaps[:, :left] = gaps[:, -right:] = gaps[:top] = gaps[-bottom:] = True
    y, x = np.ix_(*(np.linspace(-1, 1, side) + rng.normal(0, 0.06) for side in shape))
    if rng.random() < HEXAGON_CHANCE:  # The narrow field of an Azure Kinect.
        gaps |= np.abs(x) + rng.uniform(0.1, 0.45) * np.abs(y) > rng.uniform(0.6, 1)
    if rng.random() < CRACK_CHANCE:
        # Depth that is scattered pixel by pixel skips some lines of a finer image.
        density = rng.uniform(0.75, 1.02) - rng.uniform(0, 0.08) * (x**2 + y**2)
        fineness = rng.uniform(1, 3)
        for position, side in zip((y, x), shape, strict=True):
            gaps |= position * density * fineness * side / 2 % 1 > density
    return gaps


def misregistered(depth: np.ndarray, rng: Generator) -> np.ndarray:
    """Make depth edges ragged and slightly off the colour edges, as real ones are."""
    height, width = depth.shape
    wobble = rng.uniform(0, 0.004) * width
    columns, rows = (
        grid.astype(np.float32) + rng.normal(0, 0.6) + wobble * smooth_noise(rng, depth.shape, 50)
        for grid in np.ogrid[:height, :width][::-1]
    )
    return cv2.remap(depth, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
