"""The subcommands that make models."""

import argparse
from pathlib import Path

from mirror3d_ros.core.device import choose_device
from mirror3d_ros.errors import InputError
from mirror3d_training import checkpoint
from mirror3d_training.ablation import ablate
from mirror3d_training.cli.data_commands import read_scored
from mirror3d_training.cli.model_plan import plan
from mirror3d_training.detectron import import_checkpoint
from mirror3d_training.estimation import estimate
from mirror3d_training.export import export
from mirror3d_training.fine_tuning import read_weights
from mirror3d_training.fit import fit
from mirror3d_training.recipe import Variant
from mirror3d_training.teacher_head import built_in_head, with_backbone, without_backbone
from mirror3d_training.team import assembled


def run_fit(args: argparse.Namespace) -> None:
    course, conduct = plan(args, args.anchors)
    with assembled(args.device) as team:
        fit(course, args.output, team, conduct)
    if team.leads:
        print(f"Trained. `mirror3d-train export {args.output} -o FILE.pt` writes the model.")


def run_ablate(args: argparse.Namespace) -> None:
    course, conduct = plan(args, None)
    with assembled(args.device) as team:
        ablate(course, args.anchors, args.output, team, conduct)


def run_estimate(args: argparse.Namespace) -> None:
    records = read_scored(args)
    estimate(read_weights(args.model), records, args.output, choose_device(args.device))
    print(f"Wrote {args.output}. Score it with `evaluate --input-depth {args.output}`.")


def run_import(args: argparse.Namespace) -> None:
    _keep(args.output, args.checkpoint, args.anchor_normals)
    imported = import_checkpoint(args.checkpoint, args.anchor_normals, args.shape or Variant.shape)
    export(imported, args.output)
    variant = imported.recipe.variant or Variant()
    kind = "PlaneRCNN" if variant.planercnn else "Mirror3DNet"
    print(
        f"Wrote {args.output}: {kind} with{'' if variant.depth_decoder else 'out'} a depth decoder."
    )


def run_export(args: argparse.Namespace) -> None:
    _keep(args.output, *map(checkpoint.file_of, args.runs))
    runs = [checkpoint.load(run) for run in args.runs]
    trained = checkpoint.average(runs)
    if args.head:
        checkpoint.write(args.output, without_backbone(trained))
    else:
        export(trained, args.output)
    steps = " and ".join(f"{run.step} of {run.recipe.steps}" for run in runs)
    print(f"Wrote {args.output}, trained for {steps} steps.")


def run_teacher(args: argparse.Namespace) -> None:
    head = args.head or built_in_head(args.dino)
    _keep(args.output, head)
    export(with_backbone(checkpoint.read(head)), args.output)
    print(f"Wrote {args.output}. Give it to the node as `model`.")


def _keep(output: Path, *inputs: Path) -> None:
    if output.resolve() in [each.resolve() for each in inputs]:
        raise InputError(f"{output} is an input of this command: choose another -o")
    if output.is_dir() or (output.name == checkpoint.FILE_NAME and output.exists()):
        raise InputError(f"{output} is a folder or a run's checkpoint: give -o a FILE.pt")
