"""Puts a run's weights, or an exported model's, into a network that is to be trained further."""

from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import Dataset, default_collate

from mirror3d_ros.core import defaults
from mirror3d_training import checkpoint
from mirror3d_training.checkpoint import Checkpoint
from mirror3d_training.export import normed_convolutions, read_model
from mirror3d_training.networks import Network, RealtimeNet, create, load_weights
from mirror3d_training.recipe import Recipe

CALIBRATION_SAMPLES = 48
FORMER_DEFAULTS = ("e9d9ec7ad174fb86719d9531987ec389ad23db2ef327696f5fbe86d703f87a1e",)
"""The digests of what "default" named in earlier releases, whose runs must still resume."""


def read_weights(source: str) -> Checkpoint:
    """Read "default", a model file or a run's folder."""
    path = Path(source).expanduser()
    if source == "default" and not path.exists():
        return read_model(Path(defaults.MODEL))
    is_run = path.is_dir() or path.name == checkpoint.FILE_NAME
    return checkpoint.load(path) if is_run else read_model(path)


def adopt(network: Network, recipe: Recipe, start: Checkpoint, samples: Dataset) -> None:
    if recipe.slim and not start.recipe.slim:
        adopt(full := create(start.recipe), start.recipe, start, samples)
        network.load_state_dict(full.state_dict(), strict=False)
    elif isinstance(network, RealtimeNet) and start.is_model:
        batch = default_collate([samples[index] for index in range(CALIBRATION_SAMPLES)])
        _unfold(network, start.network, batch.inputs())
    else:
        load_weights(network, start)


@torch.no_grad()
def _unfold(network: RealtimeNet, folded: dict[str, Tensor], inputs: tuple[Tensor, ...]) -> None:
    """Take an export's weights, and give back to each convolution a norm that changes nothing.

    With the statistics of `inputs`, the norms put all weights on the scale that they learn best at.
    """
    for name, weight in network.state_dict().items():
        if name in folded:
            weight.copy_(folded[name].reshape(weight.shape))
    # Exports lack this head. Starting from zero, it sends no noise into the trained layers.
    network.label_head.weight.zero_()

    layers: dict[str, Any] = dict(network.named_modules())
    hooks = []
    for convolution, norm in normed_convolutions(network):
        # Muon's steps have a fixed size, which suits filters of about unit length.
        filters = layers[convolution].weight
        lengths = filters.flatten(1).norm(dim=1).clamp(min=1e-12)
        filters /= lengths[:, None, None, None]
        calibrate = partial(_calibrate, lengths, folded[f"{convolution}.bias"])
        hooks.append(layers[norm].register_forward_pre_hook(calibrate))
    network.eval().decode(*inputs)
    for hook in hooks:
        hook.remove()


def _calibrate(scale: Tensor, bias: Tensor, norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
    """Make the norm compute `scale * input + bias`."""
    variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
    norm.running_var, norm.running_mean = variance, mean
    norm.weight.copy_(scale * (variance + norm.eps).sqrt())
    norm.bias.copy_(scale * mean + bias)
