"""Accuracy on labelled recordings, which keeps the model card's figures from slipping."""

import pytest

from mirror3d_training.data.folder import read_split
from mirror3d_training.evaluation.scores import score, summarise


@pytest.mark.parametrize(
    ("recording", "at_most", "at_least"),
    [
        ("nyu", {"rmse.mirror": 0.38, "rmse.other": 0.03, "false_alarms": 0.005}, {"iou": 0.42}),
        ("raw", {"false_alarms": 0.02}, {"on_plane": 0.6}),
        ("walk", {"false_alarms": 0}, {}),
    ],
)
def test_accuracy(corrector, real_data, recording, at_most, at_least):
    scores = score(read_split(real_data / recording, "val"), corrector, in_paper=True)
    means = {name: figure.mean for name, figure in summarise(scores).items()}
    assert all(means[name] <= limit for name, limit in at_most.items()), means
    assert all(means[name] >= limit for name, limit in at_least.items()), means
