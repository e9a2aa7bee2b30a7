"""Feeds a GPU that outruns the synthesis, by showing it each batch several times."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import cv2
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from mirror3d_training.data.samples import Sample
from mirror3d_training.recipe import Recipe
from mirror3d_training.team import Team

LAG = 20
"""Fresh batches between two showings of one batch, so that it is not still remembered."""

Batch = tuple[Tensor, ...]
"""A sample's fields, then any maps that were made from it, with columns as their last dimension."""


def batches(
    samples: Dataset,
    recipe: Recipe,
    done: int,
    workers: int,
    team: Team,
    annotate: Callable[[Any], Batch],
) -> Iterator[Batch]:
    """Yield this process's share of each step after `done`. Every second showing is flipped."""
    memory, size = LAG * (recipe.reuse - 1), recipe.batch_size
    first, last = max(done // recipe.reuse - memory, 0), -(-recipe.steps // recipe.reuse)
    if workers:
        # Done in a forked worker, this would wait for ever on threads that it did not inherit.
        cv2.setNumThreads(1)
    shares = (list(team.share(range(n * size, (n + 1) * size))) for n in range(first, last))
    loader = DataLoader(
        samples,
        batch_sampler=shares,
        num_workers=workers,
        pin_memory=team.device.type == "cuda",
        # Python 3.14's default would import torch in each worker, and forget OpenCV's threads.
        multiprocessing_context="fork" if workers else None,
    )

    def showings() -> Iterator[Batch]:
        recent: deque[Batch] = deque(maxlen=memory + 1)
        for fresh in loader:
            sample = fresh._make(part.to(team.device, non_blocking=True) for part in fresh)
            recent.appendleft((*sample, *annotate(sample)))
            for showing in range(recipe.reuse):
                batch = recent[showing * LAG % len(recent)]
                yield _flipped(batch) if showing % 2 else batch

    return islice(showings(), done - first * recipe.reuse, recipe.steps - first * recipe.reuse)


def _flipped(batch: Batch) -> Batch:
    size = len(Sample._fields)
    sample = Sample(*(part.flip(2) for part in batch[:size]))
    sample.normals[..., 0].neg_()
    return (*sample, *(part.flip(-1) for part in batch[size:]))
