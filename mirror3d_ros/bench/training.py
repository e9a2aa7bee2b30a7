"""`mirror3d bench training`: the commands `mirror3d-train fit` and `evaluate`."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from mirror3d_ros.bench.clips import shots
from mirror3d_ros.bench.timing import model_options, rate_and_start, seconds_of_command
from mirror3d_ros.simulation.labelled import write_labelled
from mirror3d_ros.simulation.tour import camera_for

SHAPE = (480, 640)
BATCH_SIZE = 16


def run(args: argparse.Namespace) -> None:
    def command(name: str, frames: int, *words: object) -> float:
        with TemporaryDirectory() as scratch:
            clip = shots(SHAPE, 1, args.seed)
            looped = [clip[index % len(clip)] for index in range(frames)]
            data = write_labelled(Path(scratch, "data"), looped, camera_for(SHAPE))
            output = ("-o", Path(scratch, "run")) if name == "fit" else ()
            return seconds_of_command("mirror3d_training", name, data, *words, *output)

    def fit(frames: int) -> float:
        steps = ("--steps", -(-frames // BATCH_SIZE), "--batch-size", BATCH_SIZE)
        return command("fit", 4, *steps, "--no-pretrained", f"--device={args.device}")

    def evaluate(frames: int) -> float:
        return command("evaluate", frames, "--split=train", *model_options(args))

    print(f"{'mirror3d-train':36}  frames/s  start, s")
    print(f"{'fit':36}{rate_and_start(fit, BATCH_SIZE * -(-args.repeats // 4))}", flush=True)
    print(f"{'evaluate':36}{rate_and_start(evaluate, args.repeats)}\n")
