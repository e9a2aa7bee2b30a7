"""`mirror3d bench node`: from publishing a frame to receiving its depth, beside a bare relay."""

import argparse

import numpy as np

from mirror3d_ros.bench.clips import clips
from mirror3d_ros.ros.replay import node_command, replay
from mirror3d_ros.simulation.drives import RATE


def run(args: argparse.Namespace) -> None:
    commands = {
        "node": node_command(args.model, args.device, args.precision),
        "relay": ["mirror3d_ros.ros.relay"],
    }
    print(f"{f'At {RATE} Hz':18}{'size':>10} mirrors delivered median, ms  99%, ms start, s")
    for clip in clips(args.sizes, args.seed):
        for name, command in commands.items():
            if name == "relay" and clip.mirrors:
                continue
            pairs = clip.looped(3 * args.repeats)
            start, sent = replay(pairs, clip.camera, RATE, command, topics=("depth/image",))
            delays = [each.received - each.sent for each in sent if each.received]
            median, worst = 1000 * np.percentile(delays or [np.nan], [50, 99])
            figures = f"{len(delays) / len(sent):10.1%}{median:11.1f}{worst:9.1f}{start:9.1f}"
            print(f"{name:18}{clip.label}{figures}", flush=True)
    print()
