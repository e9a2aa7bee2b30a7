"""The arguments of the subcommands that read labelled data."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mirror3d_ros.cli.common import add_model_options, count
from mirror3d_ros.core.defaults import MIN_SCORE
from mirror3d_training.cli.common import add_command, fold
from mirror3d_training.cli.data_annotate_arguments import add_annotate


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    """Add what `data_commands.read_sets` reads."""
    parser.add_argument(
        "data",
        type=Path,
        nargs="+",
        metavar="DATA",
        help="a folder with frames.csv, a Mirror3D set, one of its COCO files, or NYUv2's .mat",
    )
    parser.add_argument("--masks", choices=["precise", "coarse"], help="default: precise")
    parser.add_argument(
        "--depth",
        choices=["sensor", "mesh"],
        default="sensor",
        help="Matterport3D's depth (default: %(default)s)",
    )


def add_split_arguments(parser: Any) -> None:
    """Add what `data_commands.read_scored` reads."""
    add = parser.add_argument
    add("--split", metavar="NAME", help="a split, or all (default: val, or else test)")
    add("--fold", type=fold, metavar="K/N", help="the part of `train` that fit held out")


def add_commands(commands: Any) -> None:
    _add_evaluate(commands)
    add_annotate(commands)

    check = add_command(commands, "check", "data_commands", "find faults in labelled data")
    add_data_arguments(check)
    check.add_argument(
        "--plot",
        type=_picture(".png", ".pdf", ".svg"),
        metavar="FILE.png",
        help="draw its statistics",
    )

    pack = add_command(
        commands, "pack", "data_commands", "make a small copy of a folder's train split"
    )
    add_data_arguments(pack)
    pack.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    pack.add_argument(
        "--width", type=count, default=384, help="default: %(default)s, which `realtime` reads"
    )


def _add_evaluate(commands: Any) -> None:
    evaluate = add_command(
        commands, "evaluate", "data_evaluate", "score a model on labelled frames"
    )
    add_data_arguments(evaluate)
    add_split_arguments(group := evaluate.add_argument_group("frames and truth"))
    add = group.add_argument
    add("--in-paper", action="store_true", help="take the paper's figures on its test frames")
    add("--truth", choices=["refined", "raw"], default="refined", help="default: %(default)s")
    add("--paper-size", action="store_true", help="measure at 640x480, as the authors' code does")
    add("--views", action="store_true", help="average over flips and crops of each frame")

    add_model_options(evaluate)
    add = evaluate.add_argument_group("what to score; each value gives rows").add_argument
    add("--uncorrected", action="store_true", help="only the input depth as it is")
    add("--method", choices=["geometry", "paper"], nargs="+", help="the fill (default: geometry)")
    add(
        "--border-width",
        type=count,
        nargs="+",
        default=[],
        metavar="PIXELS",
        help="of the paper's fill (default: 25)",
    )
    add("--min-score", type=float, default=MIN_SCORE, help="default: %(default)s, as in the node")
    add(
        "--input-depth",
        type=Path,
        nargs="+",
        default=[],
        metavar="FOLDER",
        help="another method's depth, in place of the sensor's",
    )
    add(
        "--input-scale",
        type=float,
        metavar="UNITS",
        help="its units per metre (default: the set's own, or 1 for floats)",
    )

    add = evaluate.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON in place of the tables")
    add("-o", "--output", type=Path, metavar="FOLDER", help="write scores.json and report.html")
    add("--pictures", type=count, default=24, metavar="N", help="frames in it (default: 24)")
    add("--worst", type=_picture(".png"), metavar="FILE.png", help="draw the worst frames")


def _picture(*suffixes: str) -> Callable[[str], Path]:
    def path(text: str) -> Path:
        if Path(text).suffix.lower() not in suffixes:
            raise argparse.ArgumentTypeError(f"must end in {' or '.join(suffixes)}")
        return Path(text)

    return path
