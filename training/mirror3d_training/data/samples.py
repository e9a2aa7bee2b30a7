"""The endless training set: real frames, real frames with things inserted, and simulated rooms."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from mirror3d_ros import Camera
from mirror3d_ros.simulation.render import render
from mirror3d_ros.simulation.rooms import random_room
from mirror3d_training.data.augment import random_lighting, random_view
from mirror3d_training.data.folder import Record
from mirror3d_training.data.frame import Frame
from mirror3d_training.synthesis.insertion import insert
from mirror3d_training.synthesis.layout import Layout, find_layout
from mirror3d_training.synthesis.occluders import occlude
from mirror3d_training.synthesis.placement import Kind
from mirror3d_training.synthesis.readings import random_reading

ROOM_SHARE = 0.12
REAL_MIRROR_SHARE = 0.2
OCCLUDED_SHARE = 0.08
INSERTION_CHANCES = {
    Kind.MIRROR: 0.62,
    Kind.DOORWAY: 0.22,
    Kind.GAP: 0.1,
    Kind.WINDOW: 0.07,
    Kind.NICHE: 0.06,
    Kind.PICTURE: 0.1,
    Kind.SCREEN: 0.07,
}
ROOMS = 2000
"""Rendering costs more than a training step does, so each room is seen many times."""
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


class Samples(torch.utils.data.Dataset[Sample]):
    """Sample `index` depends on the seed alone, so a resumed run sees what it would have."""

    def __init__(self, records: list[Record], shape: tuple[int, int], seed: int) -> None:
        self.records, self.shape, self.seed = records, shape, seed
        self.with_mirrors = [record for record in records if record.has_mirror] or records
        self.without_mirrors = [record for record in records if not record.has_mirror] or records
        self.groups = defaultdict(list)
        for record in self.without_mirrors:
            self.groups[record.group].append(record)

    def __getitem__(self, index: int) -> Sample:
        rng = np.random.default_rng([self.seed, index])
        frame = self.draw(rng)
        middles = (slice(NORMAL_STRIDE // 2, None, NORMAL_STRIDE),) * 2
        normals = np.vstack([np.full((1, 3), np.nan, np.float32), frame.normals])
        return Sample(
            rgb=torch.from_numpy(frame.rgb),
            depth=torch.from_numpy(frame.depth).float(),
            mirror=torch.from_numpy(frame.mask > 0),
            normals=torch.from_numpy(normals[frame.mask[middles]]).float(),
            labels=torch.from_numpy(frame.labels[middles].astype(np.int64)),
        )

    def draw(self, rng: Generator) -> Frame:
        source = rng.random()
        if source < ROOM_SHARE:
            frame, _ = random_view(_room(self.seed, int(rng.integers(ROOMS))), self.shape, rng)
            synthetic = frame.mask > 0
        else:
            real_mirror = source < ROOM_SHARE + REAL_MIRROR_SHARE
            record = _pick(self.with_mirrors if real_mirror else self.without_mirrors, rng)
            frame, synthetic = self._with_insertions(record, 0.3 if real_mirror else 1, rng)
        frame = replace(frame, depth=random_reading(frame, synthetic, rng))
        if rng.random() < OCCLUDED_SHARE:
            frame = occlude(frame, rng)
        scale = np.exp(rng.normal(0, 0.15)) * (rng.uniform(0.25, 1) if rng.random() < 0.08 else 1)
        return replace(frame, rgb=random_lighting(frame.rgb, rng), depth=frame.depth * float(scale))

    def _with_insertions(
        self, record: Record, eagerness: float, rng: Generator
    ) -> tuple[Frame, np.ndarray]:
        original, layout = _load(record)
        view, rotation = random_view(original, self.shape, rng)
        frame, layout = view, layout.transformed(rotation)
        kinds = [k for k, chance in INSERTION_CHANCES.items() if rng.random() < chance * eagerness]
        for index in rng.permutation(len(kinds)):
            same_room = self.groups.get(record.group) if rng.random() < 0.6 else None
            donor, _ = _load(_pick(same_room or self.without_mirrors, rng))
            frame = insert(frame, layout, kinds[index], donor, rng)
        return frame, frame.depth != view.depth


def _pick(records: list[Record], rng: Generator) -> Record:
    return records[rng.integers(len(records))]


@lru_cache(maxsize=2048)
def _load(record: Record) -> tuple[Frame, Layout]:
    frame = record.load(LOADED_WIDTH)
    return frame, find_layout(frame)


@lru_cache(maxsize=ROOMS)
def _room(seed: int, number: int) -> Frame:
    rng = np.random.default_rng([seed, number, 1])
    scene, pose = random_room(rng)
    focal = rng.uniform(170, 260)
    camera = Camera(focal, focal, 143.5, 107.5)
    view = render(scene, camera, pose, (216, 288))
    normals = np.array([plane.normal for plane in view.planes], np.float32).reshape(-1, 3)
    return Frame(
        view.rgb, view.apparent_depth, camera, view.mask, np.zeros_like(view.mask), normals
    )
