"""Splits the network's masks into separate candidate mirrors."""

from dataclasses import dataclass

import cv2
import numpy as np

from mirror3d_ros.core.frame import Window
from mirror3d_ros.core.network import Prediction

LIKELY = 0.5
SMALLEST_SHARE = 0.0005
MOST_REGIONS = 16
MARGIN = 24
"""Grid pixels kept round each region, for its border and for growing it."""


@dataclass(frozen=True, eq=False)
class Region:
    window: Window
    """The part of the grid that `pixels` and `probability` cover."""
    pixels: np.ndarray
    probability: np.ndarray
    score: float
    normal: np.ndarray


def find_regions(
    predictions: list[Prediction], shape: tuple[int, ...], min_score: float
) -> list[Region]:
    """Return the regions on a grid of this shape, surest first."""
    regions = []
    for prediction in predictions:
        if prediction.score * prediction.probability.max() < min_score:
            continue
        probability = cv2.resize(prediction.probability, shape[::-1])
        likely = (probability > LIKELY).view(np.uint8)
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(likely)
        for label, (left, top, width, height, area) in enumerate(boxes[1:].tolist(), 1):
            if area < SMALLEST_SHARE * labels.size:
                continue
            window = (
                slice(max(top - MARGIN, 0), min(top + height + MARGIN, shape[0])),
                slice(max(left - MARGIN, 0), min(left + width + MARGIN, shape[1])),
            )
            pixels = labels[window] == label
            score = prediction.score * float(probability[window][pixels].mean())
            if score >= min_score:
                normal = _mean_normal(prediction.normals, labels == label)
                regions.append(Region(window, pixels, probability[window], score, normal))
    return sorted(regions, key=lambda region: -region.score)[:MOST_REGIONS]


def _mean_normal(normals: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    weights = cv2.resize(
        pixels.astype(np.float32), normals.shape[1::-1], None, 0, 0, cv2.INTER_AREA
    )
    total = np.tensordot(weights, normals, 2)
    return total / max(float(np.linalg.norm(total)), 1e-9)
