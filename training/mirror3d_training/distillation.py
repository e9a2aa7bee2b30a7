"""What a student learns from a teacher: its masks, and what its backbone sees in each place."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mirror3d_training.data.samples import Sample
from mirror3d_training.networks.realtime import MEANING_CHANNELS, Decoded, RealtimeNet
from mirror3d_training.recipe import DINO_CHANNELS

TEMPERATURE = 2.0


class Lesson(NamedTuple):
    logits: Tensor
    meaning: Tensor

    @classmethod
    def of(cls, network: RealtimeNet, batch: Sample) -> "Lesson":
        with torch.no_grad():
            decoded = network.decode(*batch.inputs())
        return cls(decoded.logits, decoded.meaning)


class Distillation(nn.Module):
    def __init__(self, dino: str) -> None:
        super().__init__()
        self.translate = nn.Sequential(
            nn.Conv2d(MEANING_CHANNELS, 256, 1), nn.ReLU(), nn.Conv2d(256, DINO_CHANNELS[dino], 1)
        )

    def losses(self, student: Decoded, lesson: Lesson) -> dict[str, Tensor]:
        soft = (lesson.logits.float() / TEMPERATURE).sigmoid()
        imitation = F.binary_cross_entropy_with_logits(student.logits / TEMPERATURE, soft)
        # What all places share is trivial to predict, so it is taken out.
        meaning = lesson.meaning - lesson.meaning.mean((0, 2, 3), keepdim=True)
        likeness = F.cosine_similarity(self.translate(student.meaning), meaning)
        return {"imitation": 2 * TEMPERATURE**2 * imitation, "meaning": 1.5 * (1 - likeness.mean())}
