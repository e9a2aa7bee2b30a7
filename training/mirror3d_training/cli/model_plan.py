"""Turns the arguments of `fit` into what is to be learnt, and refuses those that conflict."""

import argparse
import math
from dataclasses import replace

from mirror3d_ros.errors import InputError
from mirror3d_training.checkpoint import Checkpoint
from mirror3d_training.cli.data_commands import read_sets
from mirror3d_training.data.folder import digest, select, split_fold
from mirror3d_training.fine_tuning import read_weights
from mirror3d_training.fit import Conduct
from mirror3d_training.learner import Course
from mirror3d_training.recipe import ANCHORS, DINO, MIRROR_SHARE, Recipe, Variant
from mirror3d_training.teacher_head import read_teacher

PAPER, REALTIME = (50_000, 32, 1e-4), (8000, 16, 2e-3)
"""Steps, batch size and learning rate."""
TUNING_STEPS, TUNING_RATE = 1000, 3e-4
PAPER_OPTIONS = {
    "input": "--input",
    "shape": "--input-size",
    "depth_decoder": "--depth-decoder",
    "planercnn": "--planercnn",
    "all_frames": "--all-frames",
}
REALTIME_OPTIONS = {
    "teacher": "--teacher",
    "reuse": "--reuse",
    "without": "--without",
    "freeze_stem": "--freeze-stem",
    "mirror_share": "--mirror-share",
}


def plan(args: argparse.Namespace, anchors: int | None) -> tuple[Course, Conduct]:
    if args.seed < 0 or args.workers < 0:
        raise InputError("--seed and --workers must be 0 or more")
    teacher = read_teacher(args.teacher, args.dino) if args.teacher else None
    start = read_weights(args.start_from) if args.start_from else None
    recipe = _recipe(args, anchors, teacher, start)
    sets = read_sets(args)
    records = select(sets, "train")
    if args.fold:
        records, held_out = split_fold(records, *args.fold)
        runs = [other for other in (teacher, start) if other and not other.is_model]
        if any(run.frames != digest(records) for run in runs):
            raise InputError("with --fold, --teacher and --start-from need runs of the same fold")
    else:
        held_out = [record for index in sets for record in index.records if record.split == "val"]
    conduct = Conduct(args.workers, args.precision, held_out, args.validate_every)
    return Course(recipe, records, teacher, start), conduct


def _recipe(
    args: argparse.Namespace,
    anchors: int | None,
    teacher: Checkpoint | None,
    start: Checkpoint | None,
) -> Recipe:
    arch = args.arch or (start.recipe.arch if start else args.usual_arch)
    if start and start.recipe.arch != arch:
        raise InputError(f"{args.start_from} is a network of `--arch {start.recipe.arch}`")
    if start and anchors not in (None, start.recipe.anchors):
        raise InputError(f"{args.start_from} has {start.recipe.anchors} anchors, which are kept")
    if teacher and (teacher.recipe.arch, arch) != ("teacher", "realtime"):
        raise InputError("--teacher takes a run of `--arch teacher`, and teaches `--arch realtime`")
    for name, option in (REALTIME_OPTIONS if arch == "paper" else PAPER_OPTIONS).items():
        if getattr(args, name):
            raise InputError(f"{option} does not apply to `--arch {arch}`")
    if args.freeze_stem and not start:
        raise InputError("--freeze-stem needs trained layers to keep: give --start-from")
    if args.slim and arch != "realtime":
        raise InputError(f"--slim does not apply to `--arch {arch}`")
    if args.dino and not (teacher or arch == "teacher"):
        raise InputError("--dino needs `--arch teacher` or `--teacher default`")
    if (given := teacher or start) and args.dino not in (None, given.recipe.dino):
        source = args.teacher or args.start_from
        raise InputError(f"{source} has DINOv2-{given.recipe.dino}, which is kept: drop --dino")
    if args.mirror_share is not None and not 0 < args.mirror_share < 1:
        raise InputError("--mirror-share must lie between 0 and 1")
    if args.learning_rate is not None and not 0 < args.learning_rate < math.inf:
        raise InputError("--learning-rate must be above 0")

    steps, batch_size, learning_rate = PAPER if arch == "paper" else REALTIME
    slim = arch == "realtime" and (args.slim or not start or start.recipe.slim)
    # For a student, --dino names its teacher's backbone and not its own.
    dino = args.dino if arch == "teacher" and args.dino else DINO
    # A network that has just lost layers needs a whole run, and new statistics.
    intact = start if start and start.recipe.slim == slim else None
    if intact and intact.is_model:
        steps, learning_rate = TUNING_STEPS, min(learning_rate, TUNING_RATE)
    variant = _variant(args, start.recipe.variant if start else None) if arch == "paper" else None
    return Recipe(
        arch=arch,
        steps=args.steps or steps,
        batch_size=args.batch_size or batch_size,
        learning_rate=args.learning_rate or learning_rate,
        pretrained=not args.no_pretrained,
        seed=args.seed,
        reuse=args.reuse or 1,
        without=tuple(sorted(set(args.without))),
        teacher=teacher.digest() if teacher else None,
        start=start.digest() if start else None,
        anchors=anchors or (start.recipe.anchors if start else ANCHORS),
        variant=variant,
        all_frames=args.all_frames,
        fixed_norms=bool(
            intact and arch != "paper" and (intact.is_model or intact.recipe.fixed_norms)
        ),
        slim=slim,
        frozen_stem=args.freeze_stem,
        mirror_share=args.mirror_share or MIRROR_SHARE,
        dino=start.recipe.dino if start else dino,
    )


def _variant(args: argparse.Namespace, start: Variant | None) -> Variant:
    usual = start or Variant(depth_decoder="refined" if args.planercnn else None)
    given = {name: value for name, value in vars(args).items() if name in vars(usual) and value}
    variant = replace(usual, **given)
    if start and _layers(variant) != _layers(start):
        raise InputError(
            f"{args.start_from} keeps its layers: drop --input, --depth-decoder and --planercnn"
        )
    return variant


def _layers(variant: Variant) -> tuple[str, bool, bool]:
    return variant.input, variant.depth_decoder is None, variant.planercnn
