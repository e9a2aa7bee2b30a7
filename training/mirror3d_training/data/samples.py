"""The endless training set: real frames, real frames with things inserted, and simulated rooms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from mirror3d_ros import Camera
from mirror3d_ros.simulation.render import render
from mirror3d_ros.simulation.rooms import random_bathroom, random_room
from mirror3d_training.data.augment import random_lighting, random_tilt, random_view
from mirror3d_training.data.damage import undamaged
from mirror3d_training.data.folder import Record
from mirror3d_training.data.frame import Frame
from mirror3d_training.recipe import MIRROR_SHARE
from mirror3d_training.synthesis.insertion import insert
from mirror3d_training.synthesis.layout import Layout, find_layout
from mirror3d_training.synthesis.occluders import add_body, add_furniture
from mirror3d_training.synthesis.placement import Kind
from mirror3d_training.synthesis.readings import random_reading
from mirror3d_training.synthesis.recycling import redecorate, reglaze, transplant

ROOM_SHARE = 0.15
RAW_SHARE = 0.5
"""The rest has no holes, like NYUv2 or the output of a depth completer."""
REGLAZING_CHANCE = 0.45
REDECORATING_CHANCE = 0.15
TRANSPLANT_CHANCE = 0.15
INSERTION_CHANCES = {
    Kind.MIRRORED_WALL: 0.25,
    Kind.MIRROR: 0.4,
    Kind.DOORWAY: 0.22,
    Kind.GAP: 0.1,
    Kind.WINDOW: 0.07,
    Kind.NICHE: 0.06,
    Kind.PICTURE: 0.08,
    Kind.SCREEN: 0.12,
    Kind.STAND: 0.05,
}
FURNITURE_CHANCE = 0.25
BODY_CHANCE = 0.08
TILT_CHANCE = 0.15
SAMPLES_PER_ROOM = 32
"""Rendering is slow, so this many samples in a row share one simulated view."""
LOADED_WIDTH = 384
NORMAL_STRIDE = 8


class Sample(NamedTuple):
    rgb: torch.Tensor
    depth: torch.Tensor
    mirror: torch.Tensor
    normals: torch.Tensor
    """At every `NORMAL_STRIDE`th pixel; NaN off the mirrors and where unknown."""
    labels: torch.Tensor
    """At the same pixels."""

    def inputs(self) -> tuple[torch.Tensor, torch.Tensor]:
        return network_inputs(self.rgb, self.depth)


class Samples(torch.utils.data.Dataset[Sample]):
    """Sample `index` depends on the seed alone, so a resumed run sees what it would have.

    `without` may name "synthesis" and "sensors", to measure what they contribute.
    """

    def __init__(
        self,
        records: list[Record],
        shape: tuple[int, int],
        seed: int,
        without: Collection[str] = (),
        mirror_share: float = MIRROR_SHARE,
    ) -> None:
        self.shape, self.seed, self.mirror_share = shape, seed, mirror_share
        self.synthesises = "synthesis" not in without
        self.raw_share = 0 if "sensors" in without else RAW_SHARE
        self.with_mirrors = [record for record in records if record.has_mirror] or records
        self.without_mirrors = [record for record in records if not record.has_mirror] or records
        self.groups = defaultdict(list)
        for record in records:
            self.groups[record.group].append(record)

    def __getitem__(self, index: int) -> Sample:
        frame = undamaged(partial(self.draw, index))
        middles = (slice(NORMAL_STRIDE // 2, None, NORMAL_STRIDE),) * 2
        normals = [p.normal if p else np.full(3, np.nan) for p in (None, *frame.planes)]
        return Sample(
            rgb=torch.from_numpy(frame.rgb),
            depth=torch.from_numpy(frame.depth).float(),
            mirror=torch.from_numpy(frame.mask > 0),
            normals=torch.from_numpy(np.array(normals, np.float32)[frame.mask[middles]]),
            labels=torch.from_numpy(frame.labels[middles].astype(np.int64)),
        )

    def draw(self, index: int, attempt: int = 0) -> Frame:
        rng = np.random.default_rng([self.seed, index, attempt])
        if self.synthesises and rng.random() < ROOM_SHARE:
            frame, _ = random_view(_room(self.seed, index // SAMPLES_PER_ROOM), self.shape, rng)
            if rng.random() < 2 * FURNITURE_CHANCE:
                frame = add_furniture(frame, _load(_pick(self.without_mirrors, rng))[0], rng)
            synthetic = frame.mask > 0
        else:
            real_mirror = rng.random() < self.mirror_share
            record = _pick(self.with_mirrors if real_mirror else self.without_mirrors, rng)
            frame, synthetic = self._edited(record, rng)
        if rng.random() < TILT_CHANCE:
            frame = random_tilt(frame, rng)
        frame = replace(frame, depth=random_reading(frame, synthetic, self.raw_share, rng))
        if self.raw_share and rng.random() < BODY_CHANCE:
            frame = add_body(frame, rng)
        scale = np.exp(rng.normal(0, 0.15)) * (rng.uniform(0.25, 1) if rng.random() < 0.08 else 1)
        return replace(frame, rgb=random_lighting(frame.rgb, rng), depth=frame.depth * float(scale))

    def _edited(self, record: Record, rng: Generator) -> tuple[Frame, np.ndarray]:
        """Return a view of a real frame, and the pixels whose depth is too perfect to be real."""
        original, layout = _load(record)
        view, rotation = random_view(original, self.shape, rng)
        frame, layout = view, layout.transformed(rotation)
        if not self.synthesises:
            return view, np.zeros(self.shape, bool)

        def donor() -> Frame:
            same_room = [other for other in self.groups[record.group] if not other.has_mirror]
            return _load(_pick(same_room * (rng.random() < 0.6) or self.without_mirrors, rng))[0]

        eagerness = 0.3 if view.mask.any() else 1
        if rng.random() < REDECORATING_CHANCE * eagerness:
            frame = redecorate(frame, donor(), rng)
        if rng.random() < REGLAZING_CHANCE:
            frame = reglaze(frame, layout, donor(), rng)
        kinds = [k for k, chance in INSERTION_CHANCES.items() if rng.random() < chance * eagerness]
        for index in rng.permutation(len(kinds)):
            frame = insert(frame, layout, kinds[index], donor(), rng)
        synthetic = frame.depth != view.depth
        for records in (self.with_mirrors, self.without_mirrors):
            if rng.random() < TRANSPLANT_CHANCE * eagerness:
                frame = transplant(frame, layout, _load(_pick(records, rng))[0], rng)
        if rng.random() < FURNITURE_CHANCE:
            frame = add_furniture(frame, donor(), rng)
        return frame, synthetic


def network_inputs(rgb: torch.Tensor, depth: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return a batch's colour and depth as a network takes them."""
    return rgb.permute(0, 3, 1, 2) / 255, depth[:, None]


def _pick(records: list[Record], rng: Generator) -> Record:
    return records[rng.integers(len(records))]


@lru_cache(maxsize=2048)
def _load(record: Record) -> tuple[Frame, Layout]:
    frame = record.load(LOADED_WIDTH)
    return frame, find_layout(frame)


@lru_cache(maxsize=1)
def _room(seed: int, number: int) -> Frame:
    rng = np.random.default_rng([seed, number, 1])
    scene, pose = (random_bathroom if number % 2 else random_room)(rng)
    focal = rng.uniform(170, 260)
    camera = Camera(focal, focal, 143.5, 107.5)
    view = render(scene, camera, pose, (216, 288))
    labels = np.zeros_like(view.mask)
    return Frame(view.rgb, view.apparent_depth, camera, view.mask, labels, tuple(view.planes))
