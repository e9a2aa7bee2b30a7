"""The plane fit and the fill, behind a model file that gives a known answer."""

import numpy as np
import pytest

from helpers import FixedAnswer, degrees_between, save_model
from mirror3d_ros import Camera, Corrector
from mirror3d_ros.core import reflection
from mirror3d_ros.core.plane import Plane
from mirror3d_ros.simulation.render import render
from mirror3d_ros.simulation.rooms import random_bathroom
from mirror3d_ros.simulation.scene import turn
from mirror3d_ros.simulation.tour import camera_for

SHAPE = (480, 640)
CAMERA = Camera(fx=520, fy=500, cx=350, cy=215)
WALL = Plane.through(np.array([0, 0, 2.0]), np.array([0.4, 0.1, -1]))
GREY = np.full((*SHAPE, 3), 160, np.uint8)


def rectangle(top, bottom, left, right):
    pixels = np.zeros(SHAPE, bool)
    pixels[top:bottom, left:right] = True
    return pixels


GLASS = rectangle(100, 320, 200, 440)


def wall_depth(plane=WALL, camera=CAMERA):
    return plane.depth_along(camera.rays(SHAPE))


def reading(glass, plane=WALL, camera=CAMERA):
    noise = np.random.default_rng(0).normal(0, 0.004, SHAPE)
    return (wall_depth(plane, camera) * np.where(glass, 2.5, 1) + noise).astype(np.float32)


@pytest.fixture
def correct(tmp_path):
    def run(depth, masks, normals=None, rgb=GREY, camera=CAMERA):
        answer = FixedAnswer(masks, normals or [WALL.normal] * len(masks))
        return Corrector(save_model(tmp_path / "m.pt", answer), "cpu").correct(rgb, depth, camera)

    return run


def assert_on_wall(mirror, plane=WALL, degrees=1.0, metres=0.02):
    assert degrees_between(mirror.normal, plane.normal) < degrees
    assert abs(plane.distance(mirror.centre)) < metres
    assert np.abs(mirror.outline @ mirror.normal + mirror.offset).max() < 1e-3


@pytest.mark.parametrize("seed", range(12))
def test_recovers_any_plane_despite_holes_and_a_poor_prior(correct, seed):
    rng = np.random.default_rng(seed)
    plane = Plane.through(
        np.array([0, 0, rng.uniform(0.8, 4)]), np.r_[rng.uniform(-0.6, 0.6, 2), -1]
    )
    top, left = rng.integers(0, 250, 2)
    glass = rectangle(top, top + rng.integers(100, 300), left, left + rng.integers(100, 380))
    depth = reading(glass, plane)
    depth[rng.random(SHAPE) < 0.3] = np.nan
    prior = Plane.through(np.array([0, 0, 1]), plane.normal + rng.normal(0, 0.15, 3)).normal
    result = correct(depth, [glass], [prior])
    (mirror,) = result.mirrors
    assert_on_wall(mirror, plane, degrees=1.5)
    assert (np.abs(result.depth - wall_depth(plane))[glass] < 0.03).mean() > 0.99


def test_a_mirror_that_is_all_holes_is_filled(correct):
    depth = np.where(GLASS, np.float32(0), reading(GLASS))
    assert (np.abs(correct(depth, [GLASS]).depth - wall_depth())[GLASS] < 0.02).mean() > 0.99


def test_an_obstacle_stays_and_does_not_tilt_the_plane(correct):
    body, depth = rectangle(150, 480, 150, 300), reading(GLASS)
    depth[body] = 1.1
    result = correct(depth, [GLASS])
    assert_on_wall(result.mirrors[0])
    assert (result.depth[body] == depth[body]).all()
    assert not result.mask[body].any()


@pytest.mark.parametrize(("shade", "unread"), [(15, 0), (15, np.nan), (230, 0), (160, -np.inf)])
def test_a_body_that_reads_as_a_hole_is_not_painted_over(correct, shade, unread):
    body, depth, rgb = rectangle(150, 480, 280, 370), reading(GLASS), GREY.copy()
    depth[body], rgb[body] = unread, shade
    result = correct(depth, [GLASS], rgb=rgb)
    np.testing.assert_array_equal(result.depth[body], depth[body])
    assert (result.mask[GLASS & ~body] == 1).mean() > 0.97


def test_nor_is_one_before_a_mirror_that_runs_off_the_bottom_of_the_image(correct):
    glass, body = rectangle(100, 480, 200, 440), rectangle(200, 480, 280, 370)
    depth, rgb = reading(glass), GREY.copy()
    depth[body], rgb[body] = 0, 15
    result = correct(depth, [glass], rgb=rgb)
    assert not result.depth[body].any()
    assert result.mask[glass & ~body].all()


def test_a_dark_shirt_on_a_measured_body_is_not_painted_over(correct):
    body, shirt = rectangle(130, 480, 270, 380), rectangle(180, 280, 270, 380)
    depth, rgb = reading(GLASS), GREY.copy()
    depth[body] = 1.2
    depth[shirt], rgb[shirt] = 0, 10
    assert not correct(depth, [GLASS], rgb=rgb).depth[shirt].any()


def test_several_mirrors_each_get_their_own_plane(correct):
    other = Plane.through(np.array([0.4, 0, 1.5]), np.array([-0.5, 0, -1]))
    left, right = rectangle(80, 300, 40, 200), rectangle(200, 400, 420, 600)
    depth = np.where(rectangle(0, 480, 0, 330), reading(left), reading(right, other))
    result = correct(depth, [left, right], [WALL.normal, other.normal])
    assert len(result.mirrors) == 2
    assert_on_wall(result.mirrors[result.mask[200, 100] - 1])
    assert_on_wall(result.mirrors[result.mask[300, 500] - 1], other)


@pytest.mark.parametrize("seed", range(24))
def test_a_neighbour_on_nearly_the_same_plane_changes_nothing(correct, seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(30, 160)
    left, right = rectangle(80, 300, 40, 200), rectangle(200, 200 + size, 420, 420 + size)
    middle = (CAMERA.rays(SHAPE) * wall_depth()[..., None])[right].mean(0)
    other = Plane.through(middle + rng.normal(0, 0.03, 3), WALL.normal + rng.normal(0, 0.15, 3))
    depth = np.where(rectangle(0, 480, 0, 330), reading(left), reading(right, other))
    (alone,) = correct(depth, [right]).mirrors
    result = correct(depth, [left, 0.99 * right])
    assert_on_wall(result.mirrors[0])
    assert_on_wall(result.mirrors[1], alone.plane, degrees=0.5, metres=0.003)


def test_one_mask_splits_into_its_separate_mirrors(correct):
    both = rectangle(80, 300, 40, 200) | rectangle(200, 400, 420, 600)
    result = correct(reading(both), [both])
    assert {result.mask[200, 100], result.mask[300, 500]} == {1, 2}


def test_a_mirror_cut_by_the_image_edge(correct):
    glass = rectangle(0, 300, 0, 350)
    assert_on_wall(correct(reading(glass), [glass]).mirrors[0])


def test_the_predicted_normal_decides_what_a_thin_border_cannot(correct):
    glass = rectangle(0, 480, 200, 440)
    depth = np.where(glass | rectangle(0, 480, 196, 200), reading(glass), np.float32(0))
    assert_on_wall(correct(depth, [glass]).mirrors[0], degrees=8, metres=0.08)


@pytest.mark.parametrize("glass", [GLASS, np.ones(SHAPE, bool)], ids=["unmeasured", "out of view"])
def test_without_a_border_the_depth_is_left_alone(correct, glass):
    depth = np.where(glass, reading(glass), np.float32(0))
    result = correct(depth, [glass])
    assert result.mirrors == []
    np.testing.assert_array_equal(result.depth, depth)


def test_a_rough_mask_leaves_no_ghost_rim(correct):
    result = correct(reading(GLASS), [rectangle(103, 317, 203, 437)])
    assert np.abs(result.depth - wall_depth()).max() < 0.05


def test_rays_follow_the_lens(correct):
    lens = Camera(520, 500, 350, 215, distortion=[-0.2, 0.05, 0, 0, 0])
    glass = rectangle(20, 200, 20, 240)
    result = correct(reading(glass, camera=lens), [glass], camera=lens)
    assert_on_wall(result.mirrors[0], degrees=0.5, metres=0.005)


@pytest.mark.parametrize("seam", [260, 320, 370])
def test_mirrors_that_meet_in_a_corner_get_a_plane_each(correct, seam):
    corner = CAMERA.rays(SHAPE)[0, seam] * 2.5
    walls = [Plane.through(corner, np.array([x, 0, -1])) for x in (0.9, -1.1)]
    truth, glass = np.minimum(*map(wall_depth, walls)), rectangle(100, 320, 130, 500)
    result = correct(np.where(glass, 2 * truth, truth), [glass], [(0, 0, -1)])
    assert len(result.mirrors) == 2
    for wall, column in zip(walls, (150, 480), strict=True):
        assert_on_wall(result.mirrors[result.mask[200, column] - 1], wall, degrees=2)
    assert (np.abs(result.depth - truth)[glass] < 0.03).mean() > 0.98


def test_a_mirror_that_ends_at_a_side_wall_stays_whole(correct):
    side = Plane.through(CAMERA.rays(SHAPE)[0, 440] * wall_depth()[0, 440], np.array([-1, 0, -0.4]))
    depth = np.where(rectangle(0, 480, 440, 640), wall_depth(side), reading(GLASS))
    (mirror,) = correct(depth, [GLASS]).mirrors
    assert_on_wall(mirror)


@pytest.mark.parametrize(("sill", "score", "mirrors"), [(0, 0.95, 0), (0.2, 0.95, 1), (0, 1, 1)])
def test_floor_that_runs_on_through_an_opening_keeps_it_open(correct, sill, score, mirrors):
    floor, wall, beyond = (
        Plane(np.array(normal, np.float32), offset)
        for normal, offset in (((0, -1, 0), 0.9), ((0, 0, -1), 2.5), ((0, 0, -1), 6))
    )
    height = floor.distance(CAMERA.rays(SHAPE) * wall_depth(wall)[..., None])
    opening = rectangle(20, 480, 250, 420) & (height > sill)
    depth = np.minimum(wall_depth(floor), np.where(opening, wall_depth(beyond), wall_depth(wall)))
    assert len(correct(depth, [score * opening], [wall.normal]).mirrors) == mirrors


@pytest.mark.parametrize("height", [0.3, 0.4, 0.6])
def test_so_it_does_for_a_low_camera_that_looks_down_at_the_threshold(correct, height):
    camera, pitch = Camera(680, 680, 320, 240), 0.6
    up, back = np.array([[0, -np.cos(pitch), -np.sin(pitch)], [0, np.sin(pitch), -np.cos(pitch)]])
    floor, wall = Plane(up, height), Plane(back, 1.4 * height)
    to_floor, to_wall = (wall_depth(each, camera) for each in (floor, wall))
    opening = rectangle(0, 480, 150, 490) & (to_floor > to_wall + 0.055)
    depth = np.minimum(to_floor, np.where(rectangle(0, 480, 150, 490), 5, to_wall))
    assert correct(depth, [0.99 * opening], [back], camera=camera).mirrors
    assert not correct(depth, [0.95 * opening], [back], camera=camera).mirrors


def test_a_reflection_that_would_fill_empty_space_is_no_reflection(correct):
    wall = Plane.through(np.array([0, 0, 2.0]), np.array([1.0, 0, -1]))
    opening = rectangle(150, 280, 200, 320)
    depth = wall_depth(wall).clip(max=8) * np.where(opening, 1.4, 1)
    depth[:, :8] = 0
    assert correct(depth.astype(np.float32), [opening], [wall.normal]).mirrors == []


def test_the_reflection_sharpens_planes(correct, monkeypatch):
    camera, views = camera_for((240, 320)), []
    for seed in range(40):
        scene, pose = random_bathroom(np.random.default_rng(seed))
        views.append(render(scene, camera, pose, (240, 320)))

    def measure_errors():
        errors = []
        for view in (view for view in views if view.mask.any()):
            normal, glass = view.planes[0].normal, view.mask == 1
            prior = turn(x=0.15, y=0.15) @ normal
            result = correct(view.apparent_depth, [glass], [prior], view.rgb, camera)
            errors += [degrees_between(mirror.normal, normal) for mirror in result.mirrors]
        return np.array(errors)

    sharpened = measure_errors()
    monkeypatch.setattr(reflection, "FEWEST_MATCHES", np.inf)
    gains = measure_errors() - sharpened
    assert (gains > 0.3).sum() > 2 * (gains < -0.3).sum()
    assert gains.mean() > 0.1
