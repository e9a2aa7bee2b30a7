"""The paper's way to predict a normal: choose one of a few anchors, then add a residual."""

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor, nn
from torch.nn import functional as F

from mirror3d_ros.core.plane import Plane
from mirror3d_training.data.damage import skipping_damage
from mirror3d_training.data.folder import Record
from mirror3d_training.recipe import ANCHORS

RESIDUAL_SCALE = 0.1


def cluster_normals(records: list[Record], count: int, seed: int) -> Tensor:
    """Return unit normals, by k-means on the labelled ones, their flips, and a few upright ones."""
    planes = list[Plane]()
    for record in records:
        with skipping_damage():
            planes += record.planes().values()
    labelled = np.reshape([plane.normal for plane in planes], (-1, 3))
    # Without these, a tiny set would have fewer normals than clusters.
    angles = np.linspace(-1.2, 1.2, max(count, 12))
    fan = np.column_stack([np.sin(angles), np.zeros_like(angles), -np.cos(angles)])
    normals = np.vstack([labelled, labelled * (-1, 1, 1), fan])
    centres, _ = kmeans2(normals, count, minit="++", seed=seed)
    return F.normalize(torch.from_numpy(centres).float(), dim=1)


class AnchorNormalHead(nn.Module):
    """Works on feature vectors: the last dimension holds the channels."""

    anchors: Tensor

    def __init__(self, channels: int, count: int = ANCHORS) -> None:
        super().__init__()
        self.residual_scale = RESIDUAL_SCALE
        self.register_buffer("anchors", torch.zeros(count, 3))
        self.classes = nn.Linear(channels, count)
        self.residuals = nn.Linear(channels, count * 3)

    def forward(self, features: Tensor) -> Tensor:
        return F.normalize(self._normals(features, self.classes(features).argmax(-1)), dim=-1)

    def losses(self, features: Tensor, normals: Tensor) -> tuple[Tensor, Tensor]:
        """Return the class and residual losses, for (count, 3) normals or NaN."""
        known, normals = normals[:, 0].isfinite(), normals.nan_to_num()
        nearest = (normals @ self.anchors.T).argmax(-1)
        class_loss = F.cross_entropy(self.classes(features), nearest, reduction="none")
        predicted = self._normals(features, nearest)
        residual_loss = F.smooth_l1_loss(predicted, normals, beta=0.1, reduction="none").sum(1)
        weights = known / known.sum().clamp(min=1)
        return (class_loss * weights).sum(), (residual_loss * weights).sum()

    def _normals(self, features: Tensor, anchor: Tensor) -> Tensor:
        residuals = self.residuals(features).unflatten(-1, self.anchors.shape)
        candidates = self.anchors + self.residual_scale * residuals
        chosen = torch.stack([anchor] * 3, dim=-1).unsqueeze(-2)
        return candidates.gather(-2, chosen).squeeze(-2)
