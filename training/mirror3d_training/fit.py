"""The training loop."""

import hashlib
import math
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader
from tqdm import tqdm

from mirror3d_ros.core.network import choose_device
from mirror3d_ros.errors import InputError
from mirror3d_training import checkpoint
from mirror3d_training.checkpoint import Checkpoint, Recipe
from mirror3d_training.data.folder import Record
from mirror3d_training.data.samples import Sample, Samples
from mirror3d_training.networks import ARCHITECTURES
from mirror3d_training.networks.anchors import cluster_normals
from mirror3d_training.optimizer import Optimizer

CHECKPOINT_STEPS = 100
WARM_UP_SHARE = 0.03
COOL_DOWN_SHARE = 0.6


def fit(records: list[Record], recipe: Recipe, run: Path, device_name: str, workers: int) -> None:
    """Train into the folder `run`, carrying on from its checkpoint if it has one."""
    frames = hashlib.sha256("\n".join(record.name for record in records).encode()).hexdigest()
    earlier = checkpoint.load(run) if (run / checkpoint.FILE_NAME).exists() else None
    if earlier and (earlier.recipe, earlier.frames) != (recipe, frames):
        raise InputError(
            f"{run} holds a run with other frames or settings ({earlier.recipe}): "
            "repeat its command to resume it, or choose another -o"
        )
    torch.manual_seed(recipe.seed)
    device = choose_device(device_name)
    network = ARCHITECTURES[recipe.arch](pretrained=recipe.pretrained and not earlier)
    network.normal_head.anchors.copy_(cluster_normals(_normals(records), recipe.seed))
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = Optimizer(network)
    if earlier:
        network.load_state_dict(earlier.network)
        optimizer.load_state_dict(earlier.optimizer)

    done = earlier.step if earlier else 0
    batches = DataLoader(
        Samples(records, network.input_shape, recipe.seed),
        batch_size=recipe.batch_size,
        sampler=range(done * recipe.batch_size, recipe.steps * recipe.batch_size),
        num_workers=workers,
        pin_memory=device.type == "cuda",
    )
    progress = tqdm(batches, initial=done, total=recipe.steps, unit="step", mininterval=1)
    recent: dict[str, float] = {}
    for step, batch in enumerate(progress, done + 1):
        losses = network.losses(Sample(*(part.to(device, non_blocking=True) for part in batch)))
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, error_if_nonfinite=True)
        optimizer.advance(recipe.learning_rate * _schedule(step / (recipe.steps + 1)))
        for name, loss in losses.items():
            recent[name] = 0.98 * recent.get(name, loss.item()) + 0.02 * loss.item()
        progress.set_postfix(recent, refresh=False)
        if step % CHECKPOINT_STEPS == 0 or step == recipe.steps:
            state = Checkpoint(recipe, frames, step, network.state_dict(), optimizer.state_dict())
            checkpoint.save(run, state)


def _normals(records: list[Record]) -> np.ndarray:
    """Return the labelled normals and their flips, with a fan of upright ones for tiny sets."""
    angles = np.linspace(-1.2, 1.2, 12)
    fan = np.column_stack([np.sin(angles), np.zeros_like(angles), -np.cos(angles)])
    labelled = np.reshape([n for record in records for n in record.normals().values()], (-1, 3))
    return np.vstack([labelled, labelled * (-1, 1, 1), fan])


def _schedule(progress: float) -> float:
    cooling = math.sin(math.pi / 2 * min(1, (1 - progress) / COOL_DOWN_SHARE)) ** 2
    return min(progress / WARM_UP_SHARE, cooling)
