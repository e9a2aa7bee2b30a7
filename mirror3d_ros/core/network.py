"""Runs a TorchScript Mirror3DNet."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from mirror3d_ros.core.cuda_graph import WARM_UP_CALLS
from mirror3d_ros.core.device import choose_device
from mirror3d_ros.core.model_file import load_model
from mirror3d_ros.core.shrinking import shrunk_arrays, shrunk_tensors
from mirror3d_ros.errors import ModelError

Inputs = tuple[np.ndarray | torch.Tensor, ...]


@dataclass(frozen=True, eq=False)
class Prediction:
    """One of a network's masks. It may cover several mirrors."""

    probability: np.ndarray
    """Over the whole image, at a resolution of the network's choosing."""
    score: float
    normals: np.ndarray
    """Likewise, as (rows, columns, 3). One row and column give one normal for the whole mask."""


class Network:
    def __init__(self, path: Path, device: str, precision: str) -> None:
        self.path, self.device = path, choose_device(device)
        self._model = load_model(path, self.device, half=precision == "float16")
        on_cpu = self.device.type == "cpu"
        self._shrunk = shrunk_arrays if on_cpu else partial(shrunk_tensors, device=self.device)
        _keep_buffers_mapped()
        # This checks the signature, and keeps the slow first calls away from the first frames.
        shape = self._model.input_shape
        for call in range(WARM_UP_CALLS + 1):
            blank = self.inputs(np.zeros((*shape, 3), np.uint8), np.ones(shape, np.float32))
            self.predict(blank, beside=call % 2 == 1)

    def inputs(self, rgb: np.ndarray, depth: np.ndarray) -> Inputs:
        return self._shrunk(rgb, depth, self._model.input_shape)

    def predict(self, inputs: Inputs, beside: bool = False) -> list[Prediction]:
        """With `beside`, leave a core for another thread."""
        run = self._model.run_beside if beside else self._model.run
        try:
            masks, scores, normals = run(*inputs)
            if (masks.ndim, scores.ndim, normals.ndim) != (3, 1, 4) or normals.shape[1] != 3:
                raise ValueError("its outputs are not masks, scores and normals")
            if not np.isfinite(masks.sum() + scores.sum() + normals.sum()):
                raise ValueError("its outputs are not finite")
            parts = zip(masks, scores.tolist(), normals.transpose(0, 2, 3, 1), strict=True)
            return [Prediction(*part) for part in parts]
        except (RuntimeError, ValueError, TypeError, AttributeError, torch.jit.Error) as error:
            cause = str(error).strip().splitlines()[-1]
            raise ModelError(f"the model {self.path} failed on {self.device}: {cause}") from error


def _keep_buffers_mapped() -> None:
    """Free one large block. glibc then stops unmapping smaller ones, which costs 2 ms a frame."""
    np.empty(30 * 2**20, np.uint8)
