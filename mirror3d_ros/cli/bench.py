"""`mirror3d bench`: a whole correction beside the forward pass of the paper's network."""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
from torchvision.models.detection import maskrcnn_resnet50_fpn

from mirror3d_ros import Corrector
from mirror3d_ros.simulation.tour import Shot, bedroom, camera_for, shoot

PAPER_SHAPE = (480, 640)
SHAPES = (PAPER_SHAPE, (720, 1280), (1536, 2048))
VIEWS = 3
REPEATS_PER_PAPER_RUN = 20


def run(args: argparse.Namespace) -> None:
    corrector, scene = Corrector(args.model, args.device), bedroom()
    shots = {
        shape: [shoot(scene, at, shape) for at in np.linspace(0, 1, VIEWS)] for shape in SHAPES
    }
    print(f"Medians on {corrector.device}, with {torch.get_num_threads()} threads.\n")
    paper_runs = max(1, args.repeats // REPEATS_PER_PAPER_RUN)
    paper = _time_paper_network(shots[PAPER_SHAPE][0].view.rgb, corrector.device, paper_runs)
    print(f"{'Mask R-CNN forward pass':26}{'640x480':>10}{1000 * paper:9.1f} ms")
    for shape, views in shots.items():
        seconds, mirrors = _time_correction(corrector, views, shape, args.repeats)
        size = f"{shape[1]}x{shape[0]}"
        line = f"{'Corrector.correct':26}{size:>10}{1000 * seconds:9.1f} ms  {mirrors:.1f} mirrors"
        print(line + (f"  {paper / seconds:.0f} times faster" if shape == PAPER_SHAPE else ""))
    if corrector.device != "cpu":
        _compare_with_cpu(corrector, Corrector(args.model, "cpu"), shots[PAPER_SHAPE])


def _median_seconds(work: Callable[[int], object], repeats: int) -> float:
    work(0)
    times = []
    for index in range(repeats):
        start = time.perf_counter()
        work(index)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _time_correction(
    corrector: Corrector, shots: list[Shot], shape: tuple[int, int], repeats: int
) -> tuple[float, float]:
    camera, found = camera_for(shape), []

    def correct(index: int) -> None:
        shot = shots[index % len(shots)]
        found.append(len(corrector.correct(shot.view.rgb, shot.depth, camera).mirrors))

    return _median_seconds(correct, repeats), statistics.mean(found)


@torch.inference_mode()
def _time_paper_network(rgb: np.ndarray, device: str, repeats: int) -> float:
    """Time it at its cheapest: not enlarged to 800 pixels, and with no detection to mask."""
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
    return _median_seconds(lambda _: network([image])[0]["scores"].cpu(), repeats)


def _compare_with_cpu(corrector: Corrector, reference: Corrector, shots: list[Shot]) -> None:
    camera, shares = camera_for(PAPER_SHAPE), []
    for shot in shots:
        ours, theirs = (
            c.correct(shot.view.rgb, shot.depth, camera) for c in (corrector, reference)
        )
        shares.append(np.mean(np.abs(ours.depth.astype(int) - theirs.depth) <= 10))
    print(f"\nWithin 1 cm of the CPU's result: {min(shares):.2%} of pixels in the worst frame.")
