"""Accuracy on labelled recordings. `pytest -s` prints the figures of the model card."""

import json
from collections import defaultdict

import numpy as np
import pytest

from mirror3d_ros.io.files import read_depth, read_image, read_rgb
from mirror3d_ros.io.frame_table import read_frame_table


def true_depth(root, name, camera, depth):
    """Return metres with mirrors on their labelled planes (0 if unknown), and the mirror pixels."""
    ids, truth = read_image(root / f"mirror_instance_mask_precise/{name}.png"), depth / 1000
    for label in json.loads((root / f"mirror_plane/{name}.json").read_text()):
        *normal, offset = label["plane"]
        glass = ids == label["mask_id"]
        on_plane = -offset / 1000 / (camera.rays(depth.shape)[glass] @ normal)
        truth[glass] = on_plane if label["quality"] != "unknown" else 0
    return truth, ids > 0


def frame_figures(corrector, root, name, row):
    depth = read_depth(root / f"depth/{name}.png")
    result = corrector.correct(read_rgb(root / f"color/{name}.jpg"), depth, row.camera)
    if row.cells["mirrors"] == "0":
        if row.cells.get("glass") != "1":
            yield "false alarms", (np.abs(result.depth - depth.astype(int)) > 100).mean() > 0.005
        return
    truth, glass = true_depth(root, name, row.camera, depth)
    found, error = result.mask > 0, np.abs(result.depth / 1000 - truth)
    yield "IoU", (found & glass).sum() / (found | glass).sum()
    inside, outside = glass & (truth > 0), ~glass & (truth > 0)
    if inside.mean() >= 0.01:
        yield "on plane", (error[inside] < 0.1 * truth[inside]).mean()
    if inside.any() and row.cells.get("in_paper") == "1":
        yield "mirror RMSE", np.sqrt(np.mean(error[inside] ** 2))
        yield "other RMSE", np.sqrt(np.mean(error[outside] ** 2))


@pytest.mark.parametrize(
    ("recording", "at_most", "at_least"),
    [
        ("nyu", {"mirror RMSE": 0.55, "other RMSE": 0.05, "false alarms": 0.03}, {}),
        # These two are not goals: they keep the model card's figures from slipping.
        ("raw", {"false alarms": 0.025}, {"on plane": 0.45}),
        ("walk", {"false alarms": 0.07}, {}),
    ],
)
def test_accuracy(corrector, real_data, recording, at_most, at_least):
    root, values = real_data / recording, defaultdict(list)
    for name, row in read_frame_table(root / "frames.csv").items():
        if row.cells["split"] == "val":
            for figure, value in frame_figures(corrector, root, name, row):
                values[figure].append(value)
    means = {figure: float(np.mean(each)) for figure, each in values.items()}
    print(recording, {figure: round(mean, 3) for figure, mean in means.items()})
    assert all(means[figure] <= limit for figure, limit in at_most.items()), means
    assert all(means[figure] >= limit for figure, limit in at_least.items()), means
