"""The arguments of `mirror3d bench`, apart from its slow imports."""

import argparse
from pathlib import Path

from mirror3d_ros.cli.common import add_model_options, add_precision_option, count

SPEED_PARTS = ("correct", "node", "files", "training")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "part",
        nargs="?",
        default="correct",
        choices=[*SPEED_PARTS, "speed", "mapping"],
        help="an interface to time, speed for all four, or mapping (default: %(default)s)",
    )
    add_model_options(parser)
    add_precision_option(parser)
    parser.add_argument("--seed", type=count, default=100, help="of the simulated rooms")
    timing = parser.add_argument_group("timing")
    timing.add_argument("--repeats", type=count, default=100, help="default: %(default)s")
    timing.add_argument(
        "--sizes",
        type=count,
        nargs="+",
        metavar="WIDTH",
        choices=[640, 1280, 2048],
        default=[640, 1280, 2048],
        help="default: 640 1280 2048",
    )
    mapping = parser.add_argument_group("mapping")
    mapping.add_argument("--rooms", nargs="+", metavar="NAME", help="default: all")
    mapping.add_argument("--sensors", nargs="+", metavar="NAME", help="default: all")
    mapping.add_argument(
        "-o", "--output", type=Path, default="out/maps.png", help="default: %(default)s"
    )
