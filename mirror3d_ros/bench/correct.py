"""`mirror3d bench correct`: a whole correction beside the forward pass of the paper's network."""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torchvision.models.detection import maskrcnn_resnet50_fpn

from mirror3d_ros import Corrector
from mirror3d_ros.bench.clips import Clip, clip, clips
from mirror3d_ros.bench.timing import seconds_of
from mirror3d_ros.simulation.drives import RATE

REPEATS_PER_PAPER_RUN = 25
WARM_UP = 5


def run(args: argparse.Namespace) -> None:
    corrector = partial(Corrector, args.model, args.device, precision=args.precision)
    device = corrector().device
    print(f"Median milliseconds on {device}, with {torch.get_num_threads()} threads.\n")
    if device != "cpu":
        _compare_with_cpu(corrector(), Corrector(args.model, "cpu"), clip(640, 5, args.seed))
    paper = _paper_network(device, clip(640, 1, args.seed).pairs[0][0])
    print(f"{'Corrector.correct':18}{'size':>10} mirrors   found network  planes    fill   whole")
    for each in clips(args.sizes, args.seed):
        for mode in ("alone", "tracked"):
            comparable = each.pairs[0][1].shape[1] == 640
            found, *seconds, baseline = _time(
                corrector(), each, mode, args.repeats, paper if comparable else lambda: None
            )
            line = f"{mode:18}{each.label}{found:8.0f}" + "".join(
                f"{1000 * s:8.1f}" for s in seconds
            )
            ratio = f"  {baseline / seconds[-1]:.0f} times faster than Mask R-CNN's"
            print(f"{line}{ratio} {1000 * baseline:.1f} ms" if comparable else line, flush=True)
    print()


def _time(
    corrector: Corrector, clip: Clip, mode: str, repeats: int, baseline: Callable[[], object]
) -> list[float]:
    """Return medians: of the mirrors found, and the seconds of stages, calls and the baseline.

    The baseline runs in between, so that a machine whose speed drifts treats both alike.
    """
    rows, baselines = [], []
    for index, (rgb, depth) in enumerate(clip.looped(WARM_UP + repeats)):
        if index % REPEATS_PER_PAPER_RUN == 0:
            baselines.append(seconds_of(baseline))
        start = time.perf_counter()
        result = corrector.correct(
            rgb, depth, clip.camera, index / RATE if mode == "tracked" else None
        )
        rows.append([len(result.mirrors), *result.seconds.values(), time.perf_counter() - start])
    return [*np.median(rows[WARM_UP:], axis=0), np.median(baselines)]


def _paper_network(device: str, rgb: np.ndarray) -> Callable[[], object]:
    """Return it at its cheapest: not enlarged to 800 pixels, and with no detection to mask."""
    torch.manual_seed(0)
    network = maskrcnn_resnet50_fpn(
        weights=None,
        weights_backbone=None,
        num_classes=2,
        min_size=480,
        max_size=640,
        box_score_thresh=1,
    )
    network.eval().to(device)
    image = torch.from_numpy(rgb).to(device).permute(2, 0, 1) / 255
    forward = torch.inference_mode()(lambda: network([image])[0]["scores"].cpu())
    forward()
    return forward


def _compare_with_cpu(corrector: Corrector, reference: Corrector, frames: Clip) -> None:
    shares = []
    for pair in frames.pairs:
        ours, theirs = (each.correct(*pair, frames.camera) for each in (corrector, reference))
        shares.append(np.mean(np.abs(ours.depth.astype(int) - theirs.depth) <= 10))
    print(f"Within 1 cm of the CPU's result: {min(shares):.2%} of pixels in the worst frame.")
    held = torch.cuda.max_memory_reserved(corrector.device) >> 20
    print(f"GPU memory: {held} MiB, and the CUDA context.\n")
