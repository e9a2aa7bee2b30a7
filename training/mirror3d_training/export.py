"""Writes a trained network as the TorchScript file that the runtime loads."""

import io
import json
import warnings
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval

from mirror3d_ros.core import torchscript
from mirror3d_ros.core.model_file import (
    FORMAT_VERSION,
    METADATA_FILE,
    checked_metadata,
)
from mirror3d_ros.core.twin import TWIN_FILE
from mirror3d_ros.errors import ModelError
from mirror3d_ros.io.files import replacing
from mirror3d_training.checkpoint import Checkpoint
from mirror3d_training.networks import RealtimeNet, restore
from mirror3d_training.recipe import Recipe
from mirror3d_training.twin import onnx_twin


def export(trained: Checkpoint, path: Path, with_twin: bool = True) -> None:
    network = restore(trained)
    height, width = network.input_shape
    metadata = {
        "format": FORMAT_VERSION,
        "input_height": height,
        "input_width": width,
        **({"requires": ["torchvision"]} if trained.recipe.variant else {"fixed_shapes": True}),
        "recipe": asdict(trained.recipe),
        "steps_done": trained.step,
    }
    extras: dict[str, str | bytes] = {METADATA_FILE: json.dumps(metadata)}
    with torchscript.quiet(), torch.no_grad(), replacing(path) as draft:
        if isinstance(network, RealtimeNet):
            del network.label_head
            _fold_norms(network)
            example = torch.rand(1, 3, height, width), torch.rand(1, 1, height, width)
            # The teacher is large, and meant for GPUs.
            if with_twin and trained.recipe.arch == "realtime":
                extras[TWIN_FILE] = onnx_twin(network, example)
            module = _traced(_with_matrix_products(network), example)
        else:
            # How many mirrors it finds depends on the frame, so it cannot be traced.
            module = torchscript.script(network)
        draft.write_bytes(_archived(module, extras))


def read_model(path: Path) -> Checkpoint:
    """Return what `export` wrote. A traced network's norms are folded into its convolutions."""
    try:
        metadata = checked_metadata(path)
        with torchscript.quiet():
            weights = torchscript.load(path, "cpu").state_dict()
        return Checkpoint(
            Recipe.from_dict(metadata["recipe"]), "", metadata["steps_done"], weights, {}
        )
    except (RuntimeError, ValueError, LookupError, TypeError, BadZipFile) as error:
        raise ModelError(
            f"{path} is damaged, or is neither a run's folder nor a model from this release's "
            "`export` or `import`"
        ) from error


def normed_convolutions(module: nn.Module) -> list[tuple[str, str]]:
    """Return the name of each convolution that a batch norm follows, with that of the norm."""
    return [
        (name, next_name)
        for (name, layer), (next_name, norm) in pairwise(module.named_modules())
        if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
    ]


def _traced(network: nn.Module, example: tuple[Tensor, ...]) -> torch.jit.ScriptModule:
    with warnings.catch_warnings():
        # It is about timm's checks of the input's size, which is fixed.
        warnings.simplefilter("ignore", torch.jit.TracerWarning)
        return torchscript.trace(network, example)


class _Pointwise(nn.Module):
    """A 1x1 convolution as a matrix product, which CPUs do nearly twice as fast at these sizes."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(convolution.weight.flatten(1)), convolution.bias

    def forward(self, features: Tensor) -> Tensor:
        return F.linear(features.permute(0, 2, 3, 1), self.weight, self.bias).permute(0, 3, 1, 2)


def _fold_norms(network: nn.Module) -> None:
    layers: dict[str, Any] = dict(network.named_modules())
    for convolution, norm in normed_convolutions(network):
        network.set_submodule(convolution, fuse_conv_bn_eval(layers[convolution], layers[norm]))
        # timm's norms carry their activation.
        network.set_submodule(norm, getattr(layers[norm], "act", nn.Identity()))


def _with_matrix_products(network: nn.Module) -> nn.Module:
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Conv2d) and layer.kernel_size == layer.stride == (1, 1):
            network.set_submodule(name, _Pointwise(layer))
    return network


def _archived(module: torch.jit.ScriptModule, extras: dict[str, str | bytes]) -> bytes:
    """Leave out the debug records, which hold paths from the machine that exported the model."""
    whole, kept = io.BytesIO(module.save_to_buffer(extras)), io.BytesIO()
    with ZipFile(whole) as source, ZipFile(kept, "w") as target:
        for entry in source.namelist():
            if not entry.endswith(".debug_pkl"):
                target.writestr(entry, source.read(entry))
    return kept.getvalue()
