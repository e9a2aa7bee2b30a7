"""Scores labelled frames after the same correction that the node makes."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, SupportsFloat

import cv2
import numpy as np
from tqdm import tqdm

from mirror3d_ros.cli.pipeline import AHEAD, ahead
from mirror3d_ros.core.result import Result
from mirror3d_ros.errors import InputError
from mirror3d_training.data.damage import skipping_damage
from mirror3d_training.data.frame import Frame
from mirror3d_training.data.record import Record
from mirror3d_training.evaluation.depth_metrics import depth_metrics
from mirror3d_training.evaluation.estimates import Estimates
from mirror3d_training.evaluation.precision import LIMITS, Matches, average_precision
from mirror3d_training.evaluation.views import other_views

if TYPE_CHECKING:
    from mirror3d_ros import Corrector

ALARM_METRES, ALARM_SHARE = 0.1, 0.005
"""A mirror-free frame is a false alarm if this share of its pixels moves this far."""
ON_PLANE_ERROR, ON_PLANE_SHARE = 0.1, 0.01
"""The relative error allowed, in frames with this share of mirror."""
PAPER_SIZE = (640, 480)


@dataclass(frozen=True)
class Row:
    """A line of the table: some input depth, and what corrects it."""

    corrector: Corrector | None
    estimates: Estimates | None = None
    input: str = "sensor-D"
    method: str = "*"

    def run(self, record: Record, frame: Frame) -> tuple[np.ndarray, Result]:
        """Return the input depth and the result."""
        depth = self.estimates.read(record, frame.depth.shape) if self.estimates else frame.depth
        if self.corrector is None:
            return depth, Result(depth, np.zeros_like(frame.mask), [])
        return depth, self.corrector.correct(frame.rgb, depth, frame.camera)


@dataclass(frozen=True)
class Protocol:
    in_paper: bool = False
    """Take the paper's figures on the paper's test frames alone."""
    raw_truth: bool = False
    paper_size: bool = False
    views: bool = False
    """Take each frame's figures as means over several views of it."""

    def as_paper(self, record: Record) -> bool:
        return record.in_paper or not self.in_paper

    def truth(self, record: Record, frame: Frame) -> np.ndarray:
        return frame.depth if self.raw_truth else record.refined_depth(frame)


class Measures(dict[str, float]):
    """One frame's figures, and its part in average precision."""

    matches: Matches | None = None


Scores = dict[Record, Measures]


@dataclass(frozen=True)
class Figure:
    mean: float
    standard_error: float | None
    frames: int

    @classmethod
    def of(cls, values: list[float]) -> Figure:
        spread = np.std(values) / max(len(values) - 1, 1) ** 0.5
        return cls(float(np.mean(values)), float(spread), len(values))


def score(records: list[Record], corrector: Corrector | None, in_paper: bool = False) -> Scores:
    return compare(records, [Row(corrector)], Protocol(in_paper))[0]


def compare(records: list[Record], rows: list[Row], protocol: Protocol) -> list[Scores]:
    """Score each row on the same frames. A frame that any of them cannot read is left out."""

    def read(record: Record) -> tuple[Frame, np.ndarray]:
        frame = record.load()
        return frame, protocol.truth(record, frame)

    measured, progress = {}, tqdm(records, unit="frame", disable=None, leave=False)
    with ThreadPoolExecutor(AHEAD) as pool:
        for record, reading in ahead(pool, read, progress):
            with skipping_damage(record.name):
                frame, truth = reading.result()
                measured[record] = [_measure(record, frame, truth, row, protocol) for row in rows]
    if not measured:
        raise InputError("no frame could be scored")
    return [dict(zip(measured, row, strict=True)) for row in zip(*measured.values(), strict=True)]


def summarise(scores: Scores) -> dict[str, Figure]:
    """Return each figure over the frames that it applies to."""
    frames = scores.values()
    names = sorted(set().union(*frames))
    figures = {n: Figure.of([each[n] for each in frames if n in each]) for n in names}
    matches = [each.matches for each in frames if each.matches]
    for name, limit in LIMITS.items():
        if (precision := average_precision(matches, limit)) is not None:
            figures[name] = Figure(precision, None, len(matches))
    return figures


def _measure(
    record: Record, frame: Frame, truth: np.ndarray, row: Row, protocol: Protocol
) -> Measures:
    before, result = row.run(record, frame)
    measures = _figures(record, frame, truth, before, result, protocol)
    if protocol.views:
        as_read, views = Row(row.corrector), [measures.copy()]
        for view, seen in other_views(replace(frame, depth=before), truth):
            views.append(_figures(record, view, seen, *as_read.run(record, view), protocol))
        for name in measures:
            measures[name] = float(np.mean([each[name] for each in views if name in each]))
    if protocol.as_paper(record) and measures and row.corrector:
        measures.matches = Matches.of(result, frame)
    return measures


def _figures(
    record: Record,
    frame: Frame,
    truth: np.ndarray,
    before: np.ndarray,
    result: Result,
    protocol: Protocol,
) -> Measures:
    glass = frame.mask > 0
    values: dict[str, SupportsFloat] = {}
    if glass.any():
        values.update(_on_mirrors(result, truth, glass, protocol))
    elif not record.glass_walls:
        moved = np.abs(result.depth - before) > ALARM_METRES
        values.update(false_alarms=moved.mean() > ALARM_SHARE, false_mirrors=result.mask.any())
    if protocol.as_paper(record) and truth[glass].any():
        depth, ids = result.depth, frame.mask
        if protocol.paper_size:
            # The authors' call asks for the nearest pixel in the wrong place, and so interpolates.
            depth, truth, ids = (cv2.resize(each, PAPER_SIZE) for each in (depth, truth, ids))
        values.update(depth_metrics(depth, truth, ids > 0))
    return Measures({name: float(value) for name, value in values.items()})


def _on_mirrors(
    result: Result, truth: np.ndarray, glass: np.ndarray, protocol: Protocol
) -> Iterator[tuple[str, SupportsFloat]]:
    found, inside = result.mask > 0, glass & (truth > 0)
    yield "iou", np.count_nonzero(found & glass) / np.count_nonzero(found | glass)
    if inside.mean() >= ON_PLANE_SHARE and not protocol.raw_truth:
        error = np.abs(result.depth[inside] - truth[inside])
        yield "on_plane", (error < ON_PLANE_ERROR * truth[inside]).mean()
