"""Splits the network's masks into separate candidate mirrors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import cv2
import numpy as np

from mirror3d_ros.core.algebra import length
from mirror3d_ros.core.frame import Window
from mirror3d_ros.core.network import Prediction
from mirror3d_ros.core.pixels import grown

LIKELY = 0.5
SMALLEST_SHARE = 0.0005
MOST_REGIONS = 16
HALO = (3, 8)
"""Grid pixels from a region."""
CALIBRATION = 2 / 3
"""The power that puts scores on the scale of the default `min_score`."""
MARGIN = 24
"""Grid pixels kept round each region, for its border and for growing it."""


@dataclass(frozen=True, eq=False)
class Region:
    window: Window
    """The part of the grid that `pixels` and `probability` cover."""
    pixels: np.ndarray
    probability: np.ndarray
    normals: np.ndarray
    """Predicted over the same window, at the network's resolution."""
    mask_score: float

    @cached_property
    def score(self) -> float:
        """A mirror has an edge. Where the probability fades slowly, the network is guessing."""
        halo = grown(self.pixels, HALO[1]) & ~grown(self.pixels, HALO[0])
        inside, outside = (
            cv2.mean(self.probability, part.view(np.uint8))[0]
            for part in (self.pixels, halo & (self.probability <= LIKELY))
        )
        return self.mask_score * (inside * (1 - outside)) ** CALIBRATION

    @cached_property
    def normal(self) -> np.ndarray:
        weights = cv2.resize(
            self.pixels.astype(np.float32), self.normals.shape[1::-1], None, 0, 0, cv2.INTER_AREA
        )
        total = weights.ravel() @ self.normals.reshape(-1, 3)
        return total / max(length(total), 1e-9)

    def part(self, side: np.ndarray) -> Region:
        return replace(self, pixels=self.pixels & side, probability=self.probability * side)


def find_regions(
    predictions: list[Prediction], shape: tuple[int, ...], min_score: float
) -> list[Region]:
    """Return the regions on a grid of this shape, surest first."""
    regions = []
    for prediction in predictions:
        if prediction.score * prediction.probability.max() ** CALIBRATION < min_score:
            continue
        probability = cv2.resize(prediction.probability, shape[::-1])
        likely = probability > LIKELY
        for window, pixels in _pieces(likely):
            normals = _cropped(prediction.normals, window, shape)
            regions.append(Region(window, pixels, probability[window], normals, prediction.score))
    likely_enough = [region for region in regions if region.score >= min_score]
    return sorted(likely_enough, key=lambda region: -region.score)[:MOST_REGIONS]


def glass_belief(predictions: list[Prediction], shape: tuple[int, ...]) -> np.ndarray:
    """Return the probability of glass at each pixel of the grid, however unsure the network is."""
    layers = [cv2.resize(each.probability * each.score, shape[::-1]) for each in predictions]
    return reduce(np.maximum, layers) if layers else np.zeros(shape, np.float32)


def window_round(pixels: np.ndarray) -> Window:
    return _with_margin(cv2.boundingRect(pixels.view(np.uint8)), pixels.shape)


def _with_margin(box: Sequence[int], shape: tuple[int, ...]) -> Window:
    left, top, width, height = box
    return (
        slice(max(top - MARGIN, 0), min(top + height + MARGIN, shape[0])),
        slice(max(left - MARGIN, 0), min(left + width + MARGIN, shape[1])),
    )


def _pieces(likely: np.ndarray) -> Iterator[tuple[Window, np.ndarray]]:
    """Yield the connected pieces that are large enough. Labelling every pixel would be slower."""
    contours, family = cv2.findContours(
        likely.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    for index, contour in enumerate(contours):
        if family[0, index, 3] >= 0:  # It is a hole in another.
            continue
        rows, columns = window = _with_margin(cv2.boundingRect(contour), likely.shape)
        piece, seed = likely[window].astype(np.uint8), contour[0, 0] - (columns.start, rows.start)
        area, *_ = cv2.floodFill(piece, None, seed.tolist(), (2,), flags=8)
        if area >= SMALLEST_SHARE * likely.size:
            yield window, piece == 2


def _cropped(coarse: np.ndarray, window: Window, shape: tuple[int, ...]) -> np.ndarray:
    rows, columns = (
        slice(span.start * cells // side, -(-span.stop * cells // side))
        for span, cells, side in zip(window, coarse.shape, shape, strict=False)
    )
    return coarse[rows, columns]
