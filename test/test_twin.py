"""The ONNX twin that x86 CPUs run in the place of a model's TorchScript."""

import os
import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import pytest
import torch

from helpers import CAMERA
from mirror3d_ros import Corrector, ModelError
from mirror3d_ros.core import defaults, torchscript
from mirror3d_ros.core.model_file import load_model
from mirror3d_ros.core.twin import TWIN_FILE, Twin, runs_twins
from mirror3d_training.networks.realtime import RealtimeNet

CPU = torch.device("cpu")
pytestmark = pytest.mark.skipif(not runs_twins(CPU), reason="needs ONNX Runtime")


def with_twin(path, graph):
    with ZipFile(defaults.MODEL) as source, ZipFile(path, "w") as target:
        for entry in source.namelist():
            if not entry.endswith(TWIN_FILE):
                target.writestr(entry, source.read(entry))
            elif graph:
                target.writestr(entry, graph)
    return path


@pytest.mark.parametrize("way", ["run", "run_beside"])
@pytest.mark.parametrize("holes", [0, 0.3, 1])
def test_the_twin_answers_as_the_torchscript_does(shot, holes, way):
    torch.manual_seed(0)
    colour, depth = (
        torch.nn.functional.interpolate(image.permute(2, 0, 1)[None], RealtimeNet.input_shape)
        for image in (torch.tensor(shot.view.rgb) / 255, torch.tensor(shot.depth)[..., None] / 1000)
    )
    inputs = colour.contiguous(), depth * (torch.rand_like(depth) >= holes)
    twin = getattr(load_model(defaults.MODEL, CPU, half=False), way)
    assert isinstance(twin, Twin)
    with torchscript.quiet(), torch.no_grad():
        expected = torchscript.load(defaults.MODEL)(*inputs)
    for ours, theirs in zip(twin(*(each.numpy() for each in inputs)), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3, rtol=0)


@pytest.mark.parametrize("lacking", ["twin", "runtime"])
def test_a_frame_comes_out_the_same_without_it(corrector, shot, tmp_path, monkeypatch, lacking):
    if lacking == "runtime":
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    model = with_twin(tmp_path / "plain.pt", None) if lacking == "twin" else None
    ours, theirs = (
        each.correct(shot.view.rgb, shot.depth, CAMERA)
        for each in (Corrector(model, "cpu"), corrector)
    )
    assert ours.mirrors
    assert (np.abs(ours.depth.astype(int) - theirs.depth) <= 1).mean() > 0.9999


def test_a_damaged_twin_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"bad\.pt is damaged"):
        Corrector(with_twin(tmp_path / "bad.pt", b"not a graph"), "cpu")


def test_no_telemetry_is_gathered(tmp_path):
    """With it, ONNX Runtime would keep a device id and a queue of events in the cache folder."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    program = "from mirror3d_ros import Corrector; Corrector(device='cpu')"
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []
