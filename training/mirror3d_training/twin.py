"""Translates the realtime network to ONNX, for the twin that a model file carries for CPUs."""

import io
import warnings
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mirror3d_ros.core.twin import INPUTS
from mirror3d_training.networks import RealtimeNet

OPSET = 17


def onnx_twin(network: RealtimeNet, example: tuple[Tensor, ...]) -> bytes:
    network = deepcopy(network)
    network.mask_head = _strided(network.mask_head[0])
    _fold_contrast(network)
    torch.onnx.register_custom_op_symbolic("aten::cummin", _running_minimum, OPSET)
    graph: Any = io.BytesIO()
    with warnings.catch_warnings():
        # They say that this exporter is deprecated along with TorchScript.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network, example, graph, input_names=INPUTS, opset_version=OPSET, dynamo=False
        )
    return graph.getvalue()


def _fold_contrast(network: Any) -> None:
    """Scale the stem's filters, and not the colours. The mean must stay, for the padding's sake."""
    network.stem[0].weight.data[:, :3] /= network.std
    network.standardised = lambda colour: colour - network.mean


def _strided(logits: nn.Module) -> nn.Sequential:
    """Return the same mask head with 16 filters at stride 2, since AVX-512 pads 4 filters to 16."""
    weight, bias = (logits.get_parameter(name).unflatten(0, (2, 2)) for name in ("weight", "bias"))
    rows = [torch.cat([F.pad(weight, (x, 1 - x, y, 1 - y)) for x in (0, 1)], 1) for y in (0, 1)]
    strided = nn.Conv2d(weight.shape[2], 16, 4, stride=2, padding=1)
    strided.weight.data = torch.cat(rows).flatten(0, 1)
    strided.bias = nn.Parameter(bias.repeat(2, 2).flatten())
    return nn.Sequential(strided, nn.PixelShuffle(4))


def _running_minimum(graph: Any, image: Any, dimension: Any) -> tuple[Any, Any]:
    """ONNX lacks it, but can pool over a window that reaches back to the image's edge."""
    axis, window = dimension.node().t("value").item(), [1, 1]
    window[axis - 2] = image.type().sizes()[axis]
    padding = [side - 1 for side in window] + [0, 0]
    # Pooling is vectorised over channels, so the other axis takes the place of the only one.
    swap = [0, 3, 2, 1] if axis == 2 else [0, 2, 1, 3]
    lines = graph.op("Transpose", graph.op("Neg", image), perm_i=swap)
    pooled = graph.op("MaxPool", lines, kernel_shape_i=window, pads_i=padding)
    unused_indices = pooled
    return graph.op("Neg", graph.op("Transpose", pooled, perm_i=swap)), unused_indices
