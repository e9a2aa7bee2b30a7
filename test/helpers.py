import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

from mirror3d_ros.core import torchscript
from mirror3d_ros.simulation.labelled import write_labelled
from mirror3d_ros.simulation.tour import camera_for

ROOT = Path(__file__).parents[1]
CAMERA = camera_for((480, 640))


def command(name, *arguments, **options):
    words = [Path(sys.executable).with_name(name), *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=600, **options)


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip(np.dot(a, b), -1, 1)))


def write_folder(root, shots, camera=CAMERA):
    return write_labelled(root, shots, camera)


class FixedAnswer(torch.nn.Module):
    def __init__(self, masks, normals):
        super().__init__()
        self.register_buffer("masks", torch.tensor(np.array(masks), dtype=torch.float32))
        self.register_buffer("normals", torch.tensor(np.array(normals), dtype=torch.float32))

    def forward(self, colour, depth):
        return self.masks, self.masks.amax((1, 2)), self.normals[:, :, None, None]


def save_model(path, module, version=1):
    metadata = json.dumps({"format": version, "input_height": 48, "input_width": 64})
    with torchscript.quiet():
        traced = torchscript.trace(module, (torch.rand(1, 3, 48, 64), torch.rand(1, 1, 48, 64)))
        traced.save(str(path), _extra_files={"mirror3d.json": metadata})
    return path
