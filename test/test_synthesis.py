"""The samples that training makes: whatever is changed, the labels must stay true."""

from dataclasses import replace

import numpy as np
import pytest

from mirror3d_training.data.augment import random_tilt, random_view
from mirror3d_training.data.folder import read_split
from mirror3d_training.data.frame import PICTURE
from mirror3d_training.data.samples import Samples
from mirror3d_training.synthesis.insertion import insert
from mirror3d_training.synthesis.layout import find_layout
from mirror3d_training.synthesis.occluders import add_furniture
from mirror3d_training.synthesis.placement import MIRRORS, Kind
from mirror3d_training.synthesis.recycling import redecorate, reglaze, transplant
from mirror3d_training.synthesis.registration import random_gaps

SHAPE = (192, 256)


@pytest.fixture(scope="module")
def mirrored(data):
    return read_split(data, "train")[1].load()


@pytest.fixture(scope="module")
def plain(mirrored):
    """The same room, with a picture where the mirror was."""
    labels, mask = (mirrored.mask > 0) * np.uint8(PICTURE), np.zeros_like(mirrored.mask)
    return replace(mirrored, depth=mirrored.true_depth(), mask=mask, labels=labels, planes=())


def edits(frame, edit):
    """Return those of twenty tries that changed the frame."""
    tries = [edit(np.random.default_rng(seed)) for seed in range(20)]
    changed = [each for each in tries if (each.rgb != frame.rgb).any()]
    assert changed
    return changed


def assert_reflections_lie_behind_the_glass(frame):
    measured = (frame.mask > 0) & (frame.depth > 0)
    assert (frame.depth[measured] > 0.98 * frame.true_depth()[measured]).mean() > 0.97


def test_samples_have_holes_in_mirrors_and_outside_them(data):
    samples = Samples(read_split(data, "train"), SHAPE, seed=0)
    drawn = [samples[index] for index in range(60)]
    assert all(sample.depth.isfinite().all() and sample.depth.min() >= 0 for sample in drawn)
    lost = [(s.depth[s.mirror] == 0).float().mean() for s in drawn if s.mirror.any()]
    assert max(lost) > 0.9
    assert min(lost) < 0.1
    assert any((sample.depth[~sample.mirror] == 0).float().mean() > 0.2 for sample in drawn)


def test_an_ablation_leaves_out_what_it_names(data):
    samples = Samples(read_split(data, "train"), SHAPE, 0, without=("synthesis", "sensors"))
    drawn = [samples.draw(index) for index in range(30)]
    assert all(len(frame.planes) == 1 and (frame.depth == 0).mean() < 0.15 for frame in drawn)


@pytest.mark.parametrize("seed", range(8))
def test_augmentation_keeps_the_geometry_true(mirrored, seed):
    layout = find_layout(mirrored)
    on_wall = np.abs(layout.walls[0].distance(mirrored.points)) < 0.02
    marked = replace(mirrored, labels=on_wall.view(np.uint8))
    view, rotation = random_view(marked, SHAPE, np.random.default_rng(seed))
    wall = layout.transformed(rotation).walls[0]
    assert wall.normal @ view.planes[0].normal > 0.995
    assert (np.abs(wall.distance(view.points[view.labels > 0])) < 0.04).mean() > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_a_tilt_moves_planes_with_their_points(mirrored, seed):
    tilted = random_tilt(
        replace(mirrored, depth=mirrored.true_depth()), np.random.default_rng(seed)
    )
    np.testing.assert_allclose(tilted.true_depth(), tilted.depth, rtol=1e-4)
    assert tilted.planes[0].normal[1] > mirrored.planes[0].normal[1]
    assert ((tilted.depth > 0) == (mirrored.true_depth() > 0)).all()


def test_registration_leaves_blank_sides_or_thin_cracks_but_spares_the_middle():
    gaps = [random_gaps(SHAPE, np.random.default_rng(seed)) for seed in range(100)]
    middles = [each[64:128, 96:160] for each in gaps]
    assert any(not each.any() for each in gaps)
    assert any(each[0, :40].all() and not each[96, 20:-20].any() for each in gaps)
    assert 0.1 < max(each.mean() for each in middles) < 0.5


@pytest.mark.parametrize("kind", Kind)
def test_only_inserted_mirrors_are_labelled(plain, kind):
    layout = find_layout(plain)
    for edit in edits(plain, lambda rng: insert(plain, layout, kind, plain, rng)):
        assert edit.mask.any() == bool(edit.planes) == (kind in MIRRORS)
        if kind in MIRRORS:
            assert_reflections_lie_behind_the_glass(edit)


def test_a_picture_becomes_a_mirror_or_another_picture(plain, mirrored):
    layout = find_layout(plain)
    changed = edits(plain, lambda rng: reglaze(plain, layout, plain, rng))
    assert {bool(edit.planes) for edit in changed} == {True, False}
    for edit in changed:
        assert not edit.mask[mirrored.mask == 0].any()
        if edit.planes:
            assert edit.planes[0].normal @ mirrored.planes[0].normal > 0.999
            assert_reflections_lie_behind_the_glass(edit)
        else:
            np.testing.assert_array_equal(edit.depth, plain.depth)


def test_a_transplant_is_a_mirror_only_if_it_was_one(plain, mirrored):
    layout = find_layout(plain)
    for edit in edits(plain, lambda rng: transplant(plain, layout, mirrored, rng)):
        assert_reflections_lie_behind_the_glass(edit)
    for edit in edits(plain, lambda rng: transplant(plain, layout, plain, rng)):
        assert not edit.mask.any()


def test_furniture_hides_glass_only_from_in_front(plain, mirrored):
    donor = replace(plain, labels=plain.labels * np.uint8(3))
    changed = edits(mirrored, lambda rng: add_furniture(mirrored, donor, rng))
    assert any((edit.mask != mirrored.mask).any() for edit in changed)
    for edit in changed:
        hidden = edit.mask != mirrored.mask
        assert (edit.depth[hidden] < mirrored.true_depth()[hidden]).all()


def test_redecorating_leaves_mirrors_and_near_things(plain, mirrored):
    for edit in edits(mirrored, lambda rng: redecorate(mirrored, plain, rng)):
        np.testing.assert_array_equal(edit.mask, mirrored.mask)
        assert (edit.depth >= mirrored.depth).all()


@pytest.mark.parametrize("share", [0.2, 0.8])
def test_real_mirrors_are_drawn_as_often_as_asked(data, share):
    record = read_split(data, "train")[1]
    records = [record, replace(record, has_mirror=False, mask=None)]
    samples = Samples(records, (48, 64), 0, ("synthesis", "sensors"), share)
    drawn = np.mean([samples.draw(index).mask.any() for index in range(200)])
    assert drawn == pytest.approx(share, abs=0.1)
