"""Translates the realtime network to ONNX, for the twin that a model file carries for CPUs."""

import io
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from mirror3d_ros.core.twin import INPUTS

OPSET = 17


def onnx_twin(network: nn.Module, example: tuple[Tensor, ...]) -> bytes:
    torch.onnx.register_custom_op_symbolic("aten::cummin", _running_minimum, OPSET)
    graph: Any = io.BytesIO()
    with warnings.catch_warnings():
        # They say that this exporter is deprecated along with TorchScript.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network, example, graph, input_names=INPUTS, opset_version=OPSET, dynamo=False
        )
    return graph.getvalue()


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
