"""Scoring, folds and packs, through `mirror3d-train`."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from downloads import succeed, train
from mirror3d_ros import InputError, Mirror, Result
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.io.files import read_rgb, write_png
from mirror3d_ros.simulation.tour import bedroom, shoot
from mirror3d_training.data.folder import read_split, split_fold
from mirror3d_training.data.frame import Frame
from mirror3d_training.evaluation.depth_metrics import depth_metrics
from mirror3d_training.evaluation.precision import Matches, average_precision
from mirror3d_training.evaluation.views import other_views


def figures(data, *options):
    return json.loads(succeed("evaluate", data, "--split", "train", "--json", *options))


def test_uncorrected_figures_are_those_of_the_simulator(data):
    shots = [shoot(bedroom(), at, (240, 320)) for at in (0, 0.5, 1)]
    errors = [(shot.depth / 1000 - shot.view.true_depth)[shot.view.mask > 0] for shot in shots]
    expected = np.mean([np.sqrt(np.mean(error**2)) for error in errors])
    scored = figures(data, "--uncorrected")
    assert scored["rmse"]["mirror"] == pytest.approx(expected, abs=1e-3)
    assert scored["rmse"]["other"] == scored["iou"] == 0


def test_depth_metrics_tell_a_wrong_scale_from_a_wrong_shape():
    truth = np.random.default_rng(0).uniform(1, 4, (40, 60))
    glass = np.arange(60) < np.full((40, 1), 20)
    scaled = dict(depth_metrics(1.08 * truth, truth, glass))
    assert scaled["s_rmse.all"] == pytest.approx(0, abs=1e-9)
    assert scaled["abs_rel.mirror"] == pytest.approx(0.08)
    assert (scaled["delta_1_05.other"], scaled["delta_1_10.other"]) == (0, 1)
    shuffled = dict(depth_metrics(np.where(glass, truth[::-1], truth), truth, glass))
    assert shuffled["ssim.mirror"] < 0.5
    assert shuffled["ssim.other"] == pytest.approx(1)


def test_the_table_and_the_worst_frames(data, tmp_path):
    worst = tmp_path / "worst.png"
    done = train("evaluate", data, "--split", "train", "--worst", worst)
    metrics, regions, before, after = (line.split() for line in done.stdout.splitlines()[:4])
    assert metrics == ["RMSE", "(m)", "SSIM"]
    assert regions == ["Input", "Method", *["Mirror", "Other", "All"] * 2, "Frames"]
    assert (before[:2], after[:2]) == (["sensor-D", "*"], ["sensor-D", "geometry"])
    assert float(after[2]) < float(before[2]) / 3
    assert read_rgb(worst).shape == (3 * (240 + 24), 4 * 320, 3)


def test_a_pack_scores_as_its_source_does(data, tmp_path):
    succeed("pack", data, "-o", tmp_path)
    packed = figures(tmp_path)
    assert packed["iou"] > 0.85
    assert packed["iou"] == pytest.approx(figures(data)["iou"], abs=0.03)
    assert "not empty" in train("pack", data, "-o", tmp_path).stderr


@pytest.mark.parametrize("seed", range(5))
def test_folds_cover_every_frame_once_and_share_no_group(data, seed):
    rng, model = np.random.default_rng(seed), read_split(data, "train")[0]
    records = [
        replace(model, name=str(n), group=str(rng.integers(15)), has_mirror=rng.random() < 0.2)
        for n in range(80)
    ]
    folds = [split_fold(records, fold, 3) for fold in (1, 2, 3)]
    assert sorted(int(record.name) for _, held in folds for record in held) == list(range(80))
    for kept, held in folds:
        assert not {record.group for record in kept} & {record.group for record in held}
        assert any(record.has_mirror for record in held)
    with pytest.raises(InputError, match="too few"):
        split_fold(records, 20, 20)


def test_a_fold_is_scored_on_the_training_frames_that_fit_held_out(data):
    scored = json.loads(succeed("evaluate", data, "--fold", "1/3", "--uncorrected", "--json"))
    assert scored["frames"]["iou"] == 1
    assert scored == figures(data, "--fold", "1/3", "--uncorrected")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--fold", "3/2"], "like 1/3"),
        (["--in-paper"], "in_paper"),
        (["--worst", "worst.jpg"], "end in .png"),
        (["--model", "."], "that `export` writes"),
        (["--split", "x"], "'x', only train"),
        (["--depth", "mesh"], "only Matterport3D"),
        (["--masks", "coarse"], "mirror_instance_mask_coarse"),
        (["--method", "geometry", "--border-width", "5"], "--method paper"),
        (["--uncorrected", "--method", "paper"], "not both"),
        (["--input-depth", "nowhere", "--uncorrected"], "such as 0.png"),
    ],
)
def test_unusable_options_are_named(data, options, cause):
    done = train("evaluate", data, "--split", "train", *options)
    assert done.returncode != 0
    assert cause in done.stderr


def test_raw_truth_flatters_the_uncorrected_depth(data):
    before, after = figures(data, "--truth", "raw")["rows"]
    assert before["rmse"]["mirror"] == 0
    assert after["rmse"]["mirror"] > 0.5


def test_every_view_keeps_its_mirror_on_its_plane(data):
    frame = read_split(data, "train")[0].load()
    frame = replace(frame, camera=replace(frame.camera, cx=140, cy=130))
    views = list(other_views(frame, frame.true_depth()))
    assert len({view.rgb.tobytes() for view, _ in views} - {frame.rgb.tobytes()}) == 7
    for view, truth in views:
        assert view.mask.any()
        np.testing.assert_allclose(view.true_depth(), truth, rtol=1e-5)


def test_views_are_averaged_within_each_frame(data, tmp_path):
    for record in read_split(data, "train"):
        np.save(tmp_path / f"{record.name}.npy", 2 * record.load().depth)
    once, averaged = (figures(data, "--input-depth", tmp_path, *more) for more in ([], ["--views"]))
    assert (averaged["frames"], averaged["seg_ap"]) == (once["frames"], once["seg_ap"])
    assert averaged["rmse"] != once["rmse"]
    # Every view is of the doubled depth.
    assert averaged["rows"][0]["abs_rel"]["other"] == pytest.approx(1)


def test_one_command_compares_fills_and_border_widths(data):
    scored = figures(data, "--method", "geometry", "paper", "--border-width", "5", "35")
    rows = {row["method"]: row for row in scored["rows"]}
    assert list(rows) == ["*", "geometry", "paper, 5 px", "paper, 35 px"]
    assert len({row["rmse"]["mirror"] for row in rows.values()}) == 4
    assert scored["rmse"] == rows["geometry"]["rmse"]
    assert scored["seg_ap"] >= scored["ap_30_degrees"] > 0.5


def test_other_methods_depth_is_read_in_any_size_and_unit(data, tmp_path):
    (tmp_path / "floats").mkdir()
    for record in read_split(data, "train"):
        estimate = 1.2 * record.load().true_depth()
        np.save(tmp_path / "floats" / record.name, estimate[None])
        doubled = np.rint(estimate * 1000).astype(np.uint16).repeat(2, 0).repeat(2, 1)
        write_png(tmp_path / "millimetres" / f"{record.name}.png", doubled)
    (tmp_path / "floats/2.npy").unlink()
    folders = tmp_path / "floats", tmp_path / "millimetres"
    scored = figures(data, "--uncorrected", "--input-depth", *folders)
    assert scored["skipped"] == ["2"]
    for row, folder in zip(scored["rows"], folders, strict=True):
        assert row["input"] == folder.name
        assert row["abs_rel"]["all"] == pytest.approx(0.2, abs=1e-3)
        assert row["s_rmse"]["all"] < 1e-3
    rescaled = figures(data, "--uncorrected", "--input-depth", folders[1], "--input-scale", "1200")
    assert rescaled["rmse"]["all"] < 1e-3


def test_floats_in_millimetres_are_refused_until_their_unit_is_given(data, tmp_path):
    for record in read_split(data, "train"):
        np.save(tmp_path / record.name, 1000 * record.load().true_depth())
    options = "--uncorrected", "--input-depth", tmp_path
    done = train("evaluate", data, "--split", "train", *options)
    assert done.returncode != 0
    assert "--input-scale" in done.stderr
    assert figures(data, *options, "--input-scale", "1000")["rmse"]["all"] < 1e-3


def test_the_report_puts_the_worst_first_and_outlives_a_damaged_frame(data, tmp_path):
    copy = shutil.copytree(data, tmp_path / "<b>set")
    (copy / "depth/1.png").write_bytes(b"")
    done = train("evaluate", copy, "--split", "train", "--uncorrected", "-o", tmp_path)
    assert done.returncode == 0
    assert "depth/1.png" in done.stderr
    assert "Frames skipped: 1" in done.stdout
    frames = json.loads((tmp_path / "scores.json").read_text())["rows"][0]["by_frame"]
    frames.sort(key=lambda frame: -frame["rmse.mirror"])
    page = (tmp_path / "report.html").read_text()
    worst, best = (page.index(f"<h2>&lt;b&gt;set/{frame['name']}:") for frame in frames)
    assert worst < best
    assert "<b>" not in page


def boxes(rng, count, jitter):
    ids = np.zeros((40, 120), np.uint8)
    for label in range(1, count + 1):
        top, left = np.array([8, 30 * label - 25]) + rng.integers(-jitter, jitter + 1, 2)
        ids[top : top + 24, left : left + 20] = label
    return ids


def matches(truth, found, scores, turn=0, known=True):
    normal = np.array([np.sin(np.radians(turn)), 0, -np.cos(np.radians(turn))])
    mirrors = [Mirror(0, score, normal, 1, np.eye(3)) for score in scores]
    planes = (Plane(np.array([0, 0, -1]), 1) if known else None,) * int(truth.max())
    return Matches.of(
        Result(found, found, mirrors), Frame(truth, truth, None, truth, truth, planes)
    )


@pytest.mark.parametrize("seed", range(3))
def test_seg_ap_is_what_coco_makes_of_the_same_masks(seed):
    def entries(ids, number):
        masks = (np.asfortranarray(ids == k, np.uint8) for k in range(1, ids.max() + 1))
        place = {"image_id": number, "category_id": 1, "iscrowd": 0, "area": 1}
        return [place | {"segmentation": coco_mask.encode(mask)} for mask in masks]

    rng, ours, labels, results = np.random.default_rng(seed), [], [], []
    for number in range(12):
        truth, found = boxes(rng, rng.integers(4), 0), boxes(rng, rng.integers(4), 3)
        scores = rng.random(found.max())
        ours.append(matches(truth, found, scores))
        labels += entries(truth, number)
        results += [e | {"score": s} for e, s in zip(entries(found, number), scores, strict=True)]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number, "height": 40, "width": 120} for number in range(12)],
        "annotations": [label | {"id": n} for n, label in enumerate(labels, 1)],
        "categories": [{"id": 1}],
        "info": {},
    }
    coco.createIndex()
    theirs = COCOeval(coco, coco.loadRes(results), "segm")
    for stage in (theirs.evaluate, theirs.accumulate, theirs.summarize):
        stage()
    assert average_precision(ours, None) == pytest.approx(theirs.stats[0])


def test_degree_ap_wants_the_normal_and_ignores_mirrors_without_a_plane():
    ids = boxes(np.random.default_rng(0), 1, 0)
    right, wrong = matches(ids, ids, [0.9], turn=29), matches(ids, ids, [0.8], turn=31)
    unknown = matches(ids, ids, [0.99], turn=80, known=False)
    assert average_precision([right, wrong], None) == pytest.approx(1)
    assert average_precision([right, wrong], 30) == pytest.approx(0.5, abs=0.01)
    assert average_precision([right, unknown], 30) == pytest.approx(1)
    assert average_precision([unknown], 30) is None


def test_uncorrected_error_on_the_papers_real_frames(real_data):
    options = "--split", "val", "--in-paper", "--uncorrected", "--json"
    scored = json.loads(succeed("evaluate", real_data / "nyu", *options))
    assert scored["rmse"]["mirror"] == pytest.approx(1.183, abs=5e-4)
