"""A network, with all that it takes to make one step on it."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from mirror3d_ros.core.cuda_graph import Replayed
from mirror3d_training.checkpoint import Checkpoint
from mirror3d_training.data.batches import Batch
from mirror3d_training.data.folder import Record
from mirror3d_training.data.instances import Epochs, Instances
from mirror3d_training.data.samples import Sample, Samples
from mirror3d_training.distillation import Distillation, Lesson
from mirror3d_training.fine_tuning import adopt
from mirror3d_training.networks import Network, PaperNet, RealtimeNet, create, restore
from mirror3d_training.networks.anchors import cluster_normals
from mirror3d_training.optimizer import Adam, Muon
from mirror3d_training.recipe import Recipe
from mirror3d_training.team import Team

FRAMES_AT_ONCE = 4
"""The paper's network adds up a batch's gradients over parts this large, to bound its memory."""


@dataclass(frozen=True)
class Course:
    """What is to be learnt, and from what."""

    recipe: Recipe
    records: list[Record]
    teacher: Checkpoint | None = None
    start: Checkpoint | None = None


class Learner:
    def __init__(
        self, course: Course, earlier: Checkpoint | None, team: Team, precision: str
    ) -> None:
        """Continue from `earlier`, or else from the course's start."""
        self._recipe, self._team = recipe, _ = course.recipe, team
        torch.manual_seed(recipe.seed)
        self.samples = (
            Epochs(course.records, recipe)
            if recipe.variant
            else Samples(
                course.records,
                RealtimeNet.input_shape,
                recipe.seed,
                recipe.without,
                recipe.mirror_share,
            )
        )
        self.network = create(recipe, recipe.pretrained and not (earlier or course.start))
        teacher = course.teacher
        self._distillation = Distillation(teacher.recipe.dino) if teacher else nn.Module()
        if earlier:
            self.network.load_state_dict(earlier.network)
            self._distillation.load_state_dict(earlier.distillation)
        elif course.start:
            adopt(self.network, recipe, course.start, self.samples)
        else:
            anchors = cluster_normals(course.records, recipe.anchors, recipe.seed)
            self.network.normal_head.anchors.copy_(anchors)

        self.network.train(not recipe.fixed_norms)
        if recipe.frozen_stem and isinstance(self.network, RealtimeNet):
            self.network.freeze_stem()
        losses = _Losses(self.network, self._distillation)
        losses.to(team.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._losses: Any = DistributedDataParallel(losses) if team.size > 1 else losses
        self._optimizer = Adam(losses) if recipe.variant else Muon(losses)
        if earlier:
            self._optimizer.load_state_dict(earlier.optimizer)
        self._teacher: Any = teacher and restore(teacher).to(team.device)
        self._precision = _autocast(team.device, precision)
        # A CUDA graph can hold neither shapes that vary nor the exchange of gradients.
        replayable = team.size == 1 and not recipe.variant
        self._step = Replayed(self._learn, team.device) if replayable else self._learn
        self._loss_names: list[str] = []

    def ask_teacher(self, sample: Sample) -> Batch:
        with self._precision:
            return Lesson.of(self._teacher, sample) if self._teacher else ()

    def rate(self, step: int) -> float:
        progress = step / (self._recipe.steps + 1)
        return self._recipe.learning_rate * self._optimizer.schedule(progress)

    def learn(self, step: int, batch: Batch) -> Tensor:
        """Make this step. Return its losses, which `named` labels, without waiting for a GPU."""
        self._optimizer.set_rate(self.rate(step))
        if self._recipe.variant:
            # Proposals are sampled at random, and a resumed run must draw the same ones.
            torch.manual_seed(hash((self._recipe.seed, step, self._team.rank)))
        return self._step(*batch)[0]

    def named(self, losses: Tensor) -> dict[str, float]:
        return dict(zip(self._loss_names, losses.tolist(), strict=True))

    def state(self) -> list[dict]:
        return [part.state_dict() for part in (self.network, self._optimizer, self._distillation)]

    def _learn(self, *batch: Tensor) -> tuple[Tensor]:
        frames, shares = len(batch[0]), []
        at_once = FRAMES_AT_ONCE if self._recipe.variant else frames
        for first in range(0, frames, at_once):
            part = [each[first : first + at_once] for each in batch]
            more_to_share = first + at_once < frames and self._team.size > 1
            with self._losses.no_sync() if more_to_share else nullcontext():
                with self._precision:
                    losses = self._losses(*part)
                share = torch.stack(list(losses.values())) * (len(part[0]) / frames)
                share.sum().backward()
            shares.append(share.detach())
        self._loss_names = list(losses)
        self._optimizer.advance()
        return (torch.stack(shares).sum(0),)


class _Losses(nn.Module):
    """All that is trained, as the one module whose gradients the processes share."""

    def __init__(self, network: Network, distillation: nn.Module) -> None:
        super().__init__()
        self.network, self.distillation = network, distillation

    def forward(self, *batch: Tensor) -> dict[str, Tensor]:
        if isinstance(self.network, PaperNet):
            return self.network.losses(Instances(*batch))
        sample, lesson = Sample(*batch[: len(Sample._fields)]), batch[len(Sample._fields) :]
        decoded = self.network.decode(*sample.inputs())
        losses = self.network.losses(decoded, sample)
        if isinstance(self.distillation, Distillation):
            losses |= self.distillation.losses(decoded, Lesson(*lesson))
        return losses


def _autocast(device: torch.device, precision: str) -> torch.autocast:
    # GPUs before Ampere, and most CPUs, only emulate bfloat16.
    native = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
    mixed = precision == "bf16" or (precision == "auto" and native)
    return torch.autocast(device.type, torch.bfloat16, enabled=mixed, cache_enabled=False)
