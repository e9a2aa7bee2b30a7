"""The processes that train one network together. `torchrun` starts them; alone, one is a team."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from mirror3d_ros.core.device import choose_device
from mirror3d_ros.errors import InputError, Mirror3DError

PATIENCE = timedelta(hours=2)
"""The others wait this long while the leader validates."""

T = TypeVar("T")


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader reads and writes the run's folder."""
        return self.rank == 0

    def from_leader(self, action: Callable[[], T]) -> T:
        """Have the leader act. Give every process its result, or its refusal."""
        outcome: list[Any] = [None]
        try:
            outcome[0] = action() if self.leads else None
        except (Mirror3DError, OSError) as error:
            outcome[0] = error
        if self.size > 1:
            distributed.broadcast_object_list(outcome)
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]

    def agrees_on(self, value: object) -> bool:
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return all(other == value for other in values)

    def mean(self, values: Tensor) -> Tensor:
        shares = values / self.size
        if self.size > 1:
            distributed.all_reduce(shares)
        return shares

    def share(self, samples: range) -> range:
        """Return this process's part of a batch."""
        return samples[self.rank * len(samples) // self.size :][: len(samples) // self.size]


@contextmanager
def assembled(device_name: str) -> Iterator[Team]:
    device = choose_device(device_name)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(device)
        return
    if device.index is not None:
        raise InputError("under torchrun, choose GPUs with CUDA_VISIBLE_DEVICES and not --device")
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        # Gloo's thread needs the GIL to free its last tensors, and torch 2.6 joins it while holding
        # the GIL. A barrier would wait for ever after an error in one process.
        time.sleep(0.2)
        distributed.destroy_process_group()
