"""The arguments of the subcommands that make models."""

import argparse
from pathlib import Path
from typing import Any

from mirror3d_ros.cli.common import add_device_option, count
from mirror3d_training.cli.common import add_command
from mirror3d_training.cli.data_arguments import add_data_arguments, add_split_arguments
from mirror3d_training.cli.model_fit_arguments import add_dino, add_fit_arguments, add_input_size
from mirror3d_training.recipe import ANCHORS


def add_commands(commands: Any) -> None:
    def add(name: str, output: str, help: str) -> argparse.ArgumentParser:
        parser = add_command(commands, name, "model_commands", help)
        parser.add_argument("-o", "--output", type=Path, required=True, metavar=output)
        return parser

    fit = add("fit", "RUN", "train a network; repeat the command to resume")
    fit.add_argument("--anchors", type=count, help=f"anchor normals (default: {ANCHORS})")
    add_fit_arguments(fit, "realtime")

    ablate = add("ablate", "FOLDER", "train and score a network for each count of anchor normals")
    ablate.add_argument(
        "--anchors",
        type=count,
        nargs="+",
        default=[3, 5, 7, 10, 12],
        help="default: the paper's, %(default)s",
    )
    add_fit_arguments(ablate, "paper")

    export = add("export", "FILE.pt", "write a run's network as a model for the node")
    export.add_argument(
        "runs", type=Path, nargs="+", metavar="RUN", help="a run and its fine-tunings are averaged"
    )
    export.add_argument("--head", action="store_true", help="write a teacher's head, for `teacher`")

    teacher = add("teacher", "FILE.pt", "build the more accurate model for GPUs")
    head = teacher.add_mutually_exclusive_group()
    head.add_argument("--head", type=Path, metavar="FILE", help="default: a built-in one")
    add_dino(head)

    convert = add("import", "FILE.pt", "turn a checkpoint of the paper's authors into a model")
    convert.add_argument("checkpoint", type=Path, metavar="CHECKPOINT.pth")
    convert.add_argument(
        "--anchor-normals",
        type=Path,
        required=True,
        metavar="FILE.npy",
        help="mp3d_kmeans_normal_10.npy, from their repository: the checkpoints do not hold them",
    )
    add_input_size(convert)

    estimate = add("estimate", "FOLDER", "write the depth that a model's depth decoder estimates")
    add_data_arguments(estimate)
    estimate.add_argument("--model", required=True, metavar="FILE|RUN")
    add_split_arguments(estimate)
    add_device_option(estimate)
