"""Runs the ONNX twin of a network, which an x86 CPU does faster than its TorchScript."""

import os
from importlib.util import find_spec

import cv2
import numpy as np
import torch

TWIN_FILE = "twin.onnx"
INPUTS = ("colour", "depth")


def runs_twins(device: torch.device) -> bool:
    """ONNX Runtime is installed only on x86, so as to leave a Jetson's own build alone."""
    return device.type == "cpu" and find_spec("onnxruntime") is not None


class Twin:
    def __init__(self, graph: bytes, threads: int) -> None:
        # Unless this is set before the import, ONNX Runtime reports its use to its makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # A thread that wakes late then leaves its share to the others.
        options.add_session_config_entry("session.dynamic_block_base", "4")
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no narrower class.
            raise ValueError(error) from error

    def __call__(self, *images: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, dict(zip(INPUTS, images, strict=True)))


def twins(graph: bytes) -> tuple[Twin, Twin]:
    """Return one on all of torch's threads, and one that leaves a core free if they do not."""
    threads, spare_cores = torch.get_num_threads(), cv2.getNumberOfCPUs() - 1
    twin = Twin(graph, threads)
    return twin, Twin(graph, spare_cores) if 0 < spare_cores < threads else twin
