"""The arguments that `fit` and `ablate` share."""

import argparse
import os
from typing import Any

from mirror3d_ros.cli.common import add_device_option, count
from mirror3d_training.cli.common import fold
from mirror3d_training.cli.data_arguments import add_data_arguments
from mirror3d_training.recipe import DINO, DINO_CHANNELS, MIRROR_SHARE

SIDES = range(64, 2049, 32)


def add_fit_arguments(parser: argparse.ArgumentParser, arch: str) -> None:
    add_data_arguments(parser)
    parser.set_defaults(usual_arch=arch)
    add = parser.add_argument
    add("--arch", choices=["realtime", "teacher", "paper"], help=f"default: {arch}")
    add(
        "--start-from",
        metavar="RUN|FILE|default",
        help="fine-tune a run, a model file or the built-in model, whose architecture is kept",
    )
    add("--steps", type=count, help="default: 8000; 50000 for `paper`; 1000 from a model file")
    add("--batch-size", type=count, help="over all processes (default: 16; 32 for `paper`)")
    add(
        "--learning-rate",
        type=float,
        help="default: 0.002; 0.0003 from a model file; 0.0001 for `paper`",
    )
    add("--fold", type=fold, metavar="K/N", help="hold out this part of the groups")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--no-pretrained", action="store_true", help="do not fetch ImageNet weights")
    _add_realtime_options(parser.add_argument_group("for `realtime` and `teacher`"))
    _add_paper_options(parser.add_argument_group("for `paper`"))
    _add_conduct_options(parser)


def add_input_size(parser: Any) -> None:
    parser.add_argument(
        "--input-size",
        dest="shape",
        type=_shape,
        metavar="WIDTHxHEIGHT",
        help="that frames are stretched to (default: 640x480)",
    )


def add_dino(parser: Any) -> None:
    parser.add_argument(
        "--dino",
        choices=list(DINO_CHANNELS),
        help=f"the size of a new or built-in teacher's DINOv2 (default: {DINO})",
    )


def _add_realtime_options(group: Any) -> None:
    group.add_argument(
        "--teacher", metavar="RUN", help="distil this teacher's run, or `default`, the built-in one"
    )
    add_dino(group)
    group.add_argument(
        "--slim",
        action="store_true",
        help="give an older `realtime` network, from --start-from, today's fewer layers",
    )
    group.add_argument(
        "--freeze-stem",
        action="store_true",
        help="keep the first layers of --start-from as they are, which makes steps faster",
    )
    group.add_argument(
        "--mirror-share",
        type=float,
        metavar="SHARE",
        help=f"how often a real frame is one with a real mirror (default: {MIRROR_SHARE})",
    )
    group.add_argument(
        "--reuse",
        type=count,
        help="how often each batch is shown; about 6 keeps a GPU busy (default: 1)",
    )
    group.add_argument(
        "--without",
        choices=["synthesis", "sensors"],
        nargs="+",
        default=(),
        help="leave out inserted things and simulated rooms, or simulated holes, for an ablation",
    )


def _add_paper_options(group: Any) -> None:
    add = group.add_argument
    add("--input", choices=["rgb", "rgbd"], help="what the network sees (default: rgb)")
    add_input_size(group)
    add("--depth-decoder", choices=["refined", "raw"], help="also learn to estimate this depth")
    add(
        "--planercnn",
        action="store_true",
        help="the paper's baseline: a depth decoder, and no mirror class beside the anchors",
    )
    add("--all-frames", action="store_true", help="also learn from frames without a mirror")


def _add_conduct_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--validate-every",
        type=count,
        default=1000,
        metavar="STEPS",
        help="score the held-out fold, or else the split `val` (default: %(default)s)",
    )
    add(
        "--precision",
        choices=["auto", "bf16", "fp32"],
        default="auto",
        help="bf16 is mixed precision (default: bf16 on GPUs that have it)",
    )
    add(
        "--workers",
        type=int,
        default=min((os.cpu_count() or 1) // 3, 4),
        help="processes that prepare samples, in up to 3 GB each (default here: %(default)s)",
    )
    add_device_option(parser)


def _shape(text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    if not all(side.isdecimal() and int(side) in SIDES for side in (width, height)):
        raise argparse.ArgumentTypeError(
            f"must be like 640x480, in multiples of {SIDES.step} from {SIDES[0]} to {SIDES[-1]}"
        )
    return int(height), int(width)
