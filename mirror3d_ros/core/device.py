"""Chooses the device, and carries arrays to it and back. On a CPU, nothing is copied."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from mirror3d_ros.errors import InputError


def choose_device(name: str) -> torch.device:
    gpus = [
        f"cuda:{index}" for index in range(torch.cuda.device_count() * torch.cuda.is_available())
    ]
    choices = ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]
    if name not in choices:
        raise InputError(f"device {name!r} is not available: choose from {', '.join(choices)}")
    return torch.device(("cuda" if gpus else "cpu") if name == "auto" else name)


def uploaded(array: np.ndarray, device: torch.device) -> Tensor:
    """Does not wait for a GPU. uint16, which torch barely supports, travels as int16."""
    array = np.require(array, requirements=("C_CONTIGUOUS", "ALIGNED", "WRITEABLE"))
    tensor = torch.from_numpy(array.view(np.int16) if array.dtype == np.uint16 else array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def unsigned(depth: Tensor) -> Tensor:
    """Return uploaded depth with its millimetres as int32, or its metres as they are."""
    return depth if depth.is_floating_point() else depth.int() & 0xFFFF


def downloaded(tensors: Sequence[Tensor], device: torch.device) -> list[np.ndarray]:
    """Waits for a GPU once. The arrays are then in pinned memory, so do not keep many."""
    arriving = [each.to("cpu", non_blocking=True) for each in tensors]
    if device.type == "cuda":
        torch.cuda.current_stream(device).synchronize()
    return [each.numpy() for each in arriving]
