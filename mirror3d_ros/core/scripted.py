"""Runs a network's TorchScript, on any device."""

from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor

from mirror3d_ros.core.cuda_graph import Replayed
from mirror3d_ros.core.device import downloaded


class Scripted:
    def __init__(
        self, module: torch.nn.Module, device: torch.device, half: bool, fixed_shapes: bool
    ) -> None:
        self._module, self._device = module, device
        self._arithmetic = (
            torch.autocast(device.type, torch.float16, cache_enabled=False)
            if half
            else nullcontext()
        )
        self._run = Replayed(self._forward, device) if fixed_shapes else self._forward

    @torch.inference_mode()
    def __call__(self, *images: np.ndarray | Tensor) -> list[np.ndarray]:
        return downloaded(self._run(*map(torch.as_tensor, images)), self._device)

    def _forward(self, colour: Tensor, metres: Tensor) -> list[Tensor]:
        with self._arithmetic:
            return [each.float() for each in self._module(colour, metres)]
