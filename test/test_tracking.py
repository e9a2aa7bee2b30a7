"""Mirrors that last: simulated drives through `Corrector`, with and without poses."""

import csv
import subprocess
import sys
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from helpers import FixedAnswer, degrees_between, save_model
from mirror3d_ros import Camera, Corrector, InputError, Mirror
from mirror3d_ros.core import products
from mirror3d_ros.core.motion import moved
from mirror3d_ros.io.files import read_depth, read_rgb
from mirror3d_ros.simulation import drives, furniture, materials
from mirror3d_ros.simulation.render import render
from mirror3d_ros.simulation.scene import Pose, box, turn
from mirror3d_ros.simulation.sensors import SENSORS
from mirror3d_ros.simulation.tour import Shot, camera_for
from mirror3d_training.data.folder import read_split

SHAPE = (240, 320)
CAMERA = camera_for(SHAPE)
DRIVE = drives.approach(np.random.default_rng(7))
PANE = np.array([[1.65, 0.015, 0.6], [2.95, 0.015, 0.6], [2.95, 0.015, 1.9], [1.65, 0.015, 1.9]])
STORED = Mirror(5, 1.0, np.array([0.0, 1, 0]), -0.015, PANE)
FACING = Pose.looking_at((2.5, 2.4, 1.25), (2.3, 0, 1.2))
with_and_without_poses = pytest.mark.parametrize("posed", [True, False])


@cache
def approach():
    return list(DRIVE.views(SHAPE))


def look(pose, scene=DRIVE.scene, camera=CAMERA):
    return pose, render(scene, camera, pose, SHAPE)


class Robot:
    """Feeds views to a corrector at 30 Hz."""

    def __init__(self, posed=True, sensor="structured_light", camera=CAMERA, **options):
        self.corrector, self.stamp = Corrector(device="cpu", **options), 100.0
        self.posed, self.sensor, self.camera = posed, sensor, camera
        self.rng = np.random.default_rng(0)

    def see(self, pose, view, frames=1, spoil=lambda rgb, depth: (rgb, depth)):
        for _ in range(frames):
            self.stamp += 1 / 30
            rgb, self.raw = spoil(view.rgb, Shot.of(view, self.sensor, self.rng).depth)
            matrix = pose.matrix if self.posed else None
            result = self.corrector.correct(rgb, self.raw, self.camera, self.stamp, matrix)
            assert np.array_equal(result.depth[result.mask == 0], self.raw[result.mask == 0])
            assert (result.depth <= self.raw)[self.raw > 0].all()
        return result


def on_glass(result, view, within=0.05):
    return np.mean(np.abs(result.depth / 1000 - view.true_depth)[view.mask > 0] < within)


@with_and_without_poses
@pytest.mark.parametrize("sensor", SENSORS)
def test_a_mirror_is_held_until_it_fills_the_view(posed, sensor):
    robot = Robot(posed, sensor)
    results = [robot.see(*frame) for frame in approach()]
    shares = [on_glass(result, view) for result, (_, view) in zip(results, approach(), strict=True)]
    assert approach()[-1][1].mask.all()
    assert min(shares[2:]) >= 0.9
    assert {mirror.id for result in results for mirror in result.mirrors} == {1}


def test_a_mirror_that_returns_almost_nothing_is_held_too(monkeypatch):
    monkeypatch.setitem(SENSORS, "blind", replace(SENSORS["time_of_flight"], mirror_loss=0.99))
    robot = Robot(sensor="blind")
    shares = [on_glass(robot.see(pose, view), view) for pose, view in approach()]
    assert np.mean(shares) > 0.9
    assert min(shares[2:]) > 0.75


@with_and_without_poses
def test_a_mirror_is_corrected_while_the_network_misses_it(posed):
    robot, frame = Robot(posed), look(FACING)
    robot.see(*frame, frames=10)
    robot.corrector.min_score = 1
    assert on_glass(robot.see(*frame, frames=30), frame[1]) > 0.95


class Switched(FixedAnswer):
    """Answers only while the first pixels are not black."""

    def forward(self, colour, depth):
        masks, scores, normals = super().forward(colour, depth)
        return masks * (colour[0, 0, 0, 0] > 0), scores, normals


def blinding(rgb, depth):
    rgb = rgb.copy()
    rgb[:12, :12] = 0
    return rgb, depth


def test_a_mirror_outlasts_a_blind_network_and_a_false_one_does_not(tmp_path):
    pose, view = look(Pose.looking_at((3.1, 2.6, 1.25), (3.1, 0, 1.3)))
    points = moved(CAMERA.rays(SHAPE) * view.true_depth[..., None], pose.matrix)
    doorway = points[..., 1] < -0.2
    model = save_model(tmp_path / "m.pt", Switched([doorway | (view.mask > 0)], [(0, 0, -1)]))
    robot = Robot(model=model)
    assert len(robot.see(pose, view, frames=5).mirrors) == 2
    assert on_glass(robot.see(pose, view, frames=40, spoil=blinding), view) > 0.95
    assert not robot.see(pose, view, frames=25, spoil=blinding).mask[doorway].any()


def test_a_mirror_does_not_creep_into_a_doorway_at_the_edge_of_the_image(tmp_path):
    glass, depth = np.zeros(SHAPE), np.full(SHAPE, 2000, np.uint16)
    glass[60:180, 22:160] = 1
    depth[60:180, 22:160] = depth[50:190, :14] = 4000
    depth[100:104, 14:22] = 4000  # A thin frame is often missing from the depth in places.
    save_model(tmp_path / "model.pt", FixedAnswer([glass], [(0, 0, -1)]))
    corrector = Corrector(tmp_path / "model.pt", "cpu")
    for index in range(10):
        rgb = np.zeros((*SHAPE, 3), np.uint8)
        result = corrector.correct(rgb, depth, CAMERA, index / 30, np.eye(4))
        assert result.depth[120, 90] == pytest.approx(2000, abs=20)
        assert not result.mask[:, :14].any()


def test_a_mirror_seen_only_once_is_not_remembered():
    robot, frame = Robot(), look(FACING)
    assert robot.see(*frame).mirrors
    robot.corrector.detect = False
    assert not robot.see(*frame).mirrors
    assert not robot.corrector.known_mirrors()


def test_a_confirmed_mirror_stays_while_detection_is_off():
    robot, frame = Robot(), look(FACING)
    robot.see(*frame, frames=4)
    robot.corrector.detect = False
    assert on_glass(robot.see(*frame, frames=100), frame[1]) > 0.95


def test_a_robot_that_comes_back_finds_its_mirror_even_edge_on():
    robot = Robot()
    [first] = robot.see(*look(FACING), frames=10).mirrors
    assert not robot.see(*look(Pose.looking_at((2, 2, 1.2), (2, 4, 1))), frames=5).mirrors
    robot.stamp += 20
    robot.corrector.min_score = 1
    for place in ((2.3, 0.5, 1.3), (3.9, 0.35, 1.3)):
        pose, view = look(Pose.looking_at(place, (2.3, 0, 1.25)))
        result = robot.see(pose, view, frames=2)
        assert [mirror.id for mirror in result.mirrors] == [first.id]
        assert on_glass(result, view, within=0.2) > 0.85

    [known] = robot.corrector.known_mirrors()
    assert degrees_between(known.normal, STORED.normal) < 1
    assert np.abs(known.centre - STORED.centre).max() < 0.05


def test_a_remembered_mirror_does_not_show_through_a_wall():
    robot = Robot(detect=False)
    robot.corrector.remember([STORED])
    partition = box((0, 1, 0), (4.4, 1.1, 2.6), materials.paint(np.random.default_rng(0)))
    result = robot.see(*look(FACING, replace(DRIVE.scene, solids=[*DRIVE.scene.solids, partition])))
    assert np.array_equal(result.depth, robot.raw)


def wardrobe(angle):
    """A cupboard with a mirror on its door."""
    rng = np.random.default_rng(2)
    wood = materials.wood(rng)
    carcass = [
        box((1.4, 0, 0), (3.2, 0.1, 2.1), wood),
        *(box((x, 0, 0), (x + 0.35, 0.7, 2.1), wood) for x in (1.4, 2.85)),
        *(box((1.4, 0, z), (3.2, 0.7, z + 0.3), wood) for z in (0, 1.95)),
    ]
    door = furniture.panel(rng, 1.0, 0.35, 1.9, materials.silver(rng), bar=0.06)
    door = [part.moved(turn(), (0.55, 0, 0)).moved(turn(z=angle), (1.75, 0.7, 0)) for part in door]
    return replace(DRIVE.scene, solids=DRIVE.scene.solids + carcass + door)


@with_and_without_poses
def test_an_opened_door_leaves_no_mirror_behind(posed):
    robot, pose = Robot(posed), Pose.looking_at((2.6, 3.2, 1.2), (2.3, 0, 1.15))
    assert robot.see(*look(pose, wardrobe(0)), frames=30).mirrors
    for angle in np.linspace(0, 2, 30):
        robot.see(*look(pose, wardrobe(angle)))
    result = robot.see(*look(pose, wardrobe(2)), frames=12)
    assert not result.mirrors
    assert not robot.corrector.known_mirrors()


def test_a_stored_mirror_is_set_aside_while_its_door_is_open():
    robot, pose = Robot(detect=False), Pose.looking_at((2.6, 3.2, 1.2), (2.3, 0, 1.15))
    corners = np.array(
        [[1.8, 0.715, 0.35], [2.8, 0.715, 0.35], [2.8, 0.715, 1.9], [1.8, 0.715, 1.9]]
    )
    stored = replace(STORED, offset=-0.715, outline=corners)
    robot.corrector.remember([stored])
    counts = [
        len(robot.see(*look(pose, wardrobe(angle)), frames=12).mirrors) for angle in (0, 2, 0)
    ]
    assert counts == [1, 0, 1]
    assert robot.corrector.known_mirrors() == [stored]


@pytest.mark.parametrize("stop", [40, 119], ids=["border in view", "filling the view"])
@pytest.mark.parametrize(("patterned", "speed"), [(False, 12), (True, 4), (False, 300)])
def test_a_person_who_reads_as_a_hole_is_not_painted_over(stop, patterned, speed):
    robot, rng = Robot(), np.random.default_rng(1)
    for frame in approach()[: stop + 1 : 2]:
        robot.see(*frame)
    robot.see(*approach()[stop])
    cloth = rng.uniform(40, 220, (20, 20, 3)) if patterned else rng.normal(18, 3, (*SHAPE, 3))
    cloth = cv2.resize(cloth.astype(np.uint8), SHAPE[::-1], interpolation=cv2.INTER_NEAREST)
    pose, view = approach()[stop]
    for x in [*range(0, 160, speed), *[160] * 20]:
        body = cv2.ellipse(np.zeros(SHAPE, np.uint8), (x, 210), (38, 110), 0, 0, 360, 1, -1)
        body = cv2.circle(body, (x, 88), 16, 1, -1) > 0
        rgb = np.where(body[..., None], np.roll(cloth, x, 1), view.rgb)
        result = robot.see(pose, view, spoil=lambda _, depth: (rgb, depth * ~body))  # noqa: B023
        assert np.mean(result.depth[body] > 0) < 0.03
    [mirror] = result.mirrors
    assert np.ptp(mirror.outline, axis=0).max() < 1.45  # It has not spread over the body.
    assert on_glass(result, replace(view, mask=view.mask * ~body)) > 0.9


@with_and_without_poses
@pytest.mark.parametrize("jump", [-5, 1000])
def test_a_jump_in_time_starts_afresh(posed, jump):
    robot, frame = Robot(posed), look(FACING)
    robot.see(*frame, frames=5)
    robot.stamp += jump
    robot.corrector.detect = False
    assert not robot.see(*frame).mirrors
    robot.corrector.detect = True
    assert [mirror.id for mirror in robot.see(*frame, frames=3).mirrors] == [2]


def test_odometry_bridges_a_gap_in_the_poses():
    robot = Robot()
    for index, (pose, view) in enumerate(approach()):
        robot.posed = not 50 < index < 110
        result = robot.see(pose, view)
        assert index < 2 or on_glass(result, view) > 0.9
    assert [mirror.id for mirror in robot.corrector.known_mirrors()] == [1]


def test_an_unrelated_frame_gets_no_mirror_and_costs_no_memory():
    robot = Robot(posed=False)
    for frame in approach():
        robot.see(*frame)
    for target in ((2, 4, 1), (0, 2, 1), (4.4, 3, 0.5)):
        assert not robot.see(*look(Pose.looking_at((2, 1.5, 1.2), target))).mirrors
    assert on_glass(robot.see(*approach()[-1]), approach()[-1][1]) > 0.9


def test_a_stored_mirror_fits_a_sideways_camera_with_a_distorting_lens():
    lens = Camera(260, 262, 158, 121, (-0.2, 0.05, 0.002, -0.001, 0))
    pose = Pose.looking_at((2.6, 1.4, 1.25), (2.3, 0, 1.25), roll=np.pi / 2)
    robot, (_, view) = Robot(camera=lens, rotation=90, detect=False), look(pose, camera=lens)
    robot.corrector.remember([STORED])
    result = robot.see(pose, view, frames=3)
    assert on_glass(result, view, within=0.01) > 0.93
    assert np.mean(view.mask[result.mask > 0] > 0) > 0.95


def test_the_products_put_the_glass_and_the_reflection_where_they_are():
    robot, (pose, view) = Robot(detect=False), look(FACING)
    robot.corrector.remember([STORED])
    result = robot.see(pose, view)
    assert np.array_equal(products.cleared(result), robot.raw * (result.mask == 0))
    glass = moved(products.mirror_points(result, CAMERA), pose.matrix)
    assert np.allclose(glass[:, 1], 0.015, atol=1e-3)
    folded = moved(products.reflected_points(result, robot.raw, CAMERA), pose.matrix)
    assert folded[:, 1].min() > 0
    assert np.percentile(folded[:, 1], 80) == pytest.approx(4.0, abs=0.1)  # The opposite wall.


@pytest.mark.parametrize(
    ("stamp", "pose"),
    [
        (np.nan, None),
        (None, np.eye(4)),
        (1, np.eye(3)),
        (1, 2 * np.eye(4)),
        (1, np.eye(4) * np.nan),
    ],
)
def test_a_wrong_stamp_or_pose_is_named(corrector, stamp, pose):
    with pytest.raises(InputError, match=r"stamp|pose"):
        corrector.correct(np.zeros((*SHAPE, 3), "u1"), np.ones(SHAPE, "u2"), CAMERA, stamp, pose)


@pytest.mark.parametrize("seed", range(4))
def test_the_promises_hold_through_any_muddle_of_frames(seed):
    rng, robot = np.random.default_rng(seed), Robot(sensor=list(SENSORS)[seed % 3])
    robot.corrector.remember([STORED])
    spoilers = [
        lambda rgb, depth: (rgb, depth),
        lambda rgb, depth: (rgb * 0, depth),
        lambda rgb, depth: (rgb, depth * 0),
        lambda rgb, depth: (rgb, depth * 0 + 700),
        lambda rgb, depth: (rgb, rng.integers(0, 2**16, SHAPE, np.uint16)),
        lambda rgb, depth: (rgb[:200, :300], depth[:200, :300]),
    ]
    for _ in range(30):
        robot.posed, robot.stamp = rng.random() < 0.5, robot.stamp + rng.choice([0, 0, 0, -1, 3])
        (_, view), (pose, _) = (approach()[index] for index in rng.integers(120, size=2))
        result = robot.see(pose, view, rng.integers(1, 4), spoilers[rng.integers(-3, 6).clip(0)])
        assert set(np.unique(result.mask)) - {0} == set(range(1, len(result.mirrors) + 1))
        assert all(np.isfinite(m.centre).all() and m.offset > 0 for m in result.mirrors)
    assert STORED.id in [mirror.id for mirror in robot.corrector.known_mirrors()]


TRACKING_PROGRAM = """
import multiprocessing, threading, torch
from mirror3d_ros import Corrector
from mirror3d_ros.simulation.tour import bedroom, camera_for, shoot

torch.set_num_threads(1)
corrector, shot = Corrector(device="cpu"), shoot(bedroom(), 0.5, (240, 320))

def track(first):
    for index in range(first, first + 3):
        result = corrector.correct(shot.view.rgb, shot.depth, camera_for((240, 320)), index / 30)
    print([mirror.id for mirror in result.mirrors], flush=True)

track(0)
"""
AFTER_MAIN = "threading.Thread(target=lambda: (threading.main_thread().join(), track(3))).start()"
AFTER_FORK = """
child = multiprocessing.get_context("fork").Process(target=track, args=[3], daemon=True)
child.start()
child.join(60)
"""


@pytest.mark.parametrize("ending", [AFTER_MAIN, AFTER_FORK], ids=["main has ended", "forked"])
def test_tracking_goes_on_where_its_second_thread_does_not(ending):
    words = [sys.executable, "-c", TRACKING_PROGRAM + ending]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.stdout == "[1]\n[1]\n", done.stderr


def test_a_caller_may_reuse_its_arrays_between_frames():
    fresh, reusing = Corrector(device="cpu"), Corrector(device="cpu")
    rgb, depth = np.empty((*SHAPE, 3), np.uint8), np.empty(SHAPE, np.uint16)
    empty = np.zeros_like(rgb), np.zeros_like(depth)
    rng = np.random.default_rng(0)
    shots = [(v.rgb, Shot.of(v, "structured_light", rng).depth) for _, v in approach()[:12]]
    for index, pair in enumerate([empty, *shots]):
        rgb[:], depth[:] = pair
        ours = reusing.correct(rgb, depth, CAMERA, index / 30)
        rgb[:] = depth[:] = 0
        assert np.array_equal(ours.depth, fresh.correct(*pair, CAMERA, index / 30).depth)
    assert ours.mirrors


def pan(frame, count=45):
    """Turn the camera on the spot, which warps colour and depth exactly, and add noise."""
    rng, matrix, rays = (
        np.random.default_rng(0),
        frame.camera.matrix,
        frame.camera.rays(frame.depth.shape),
    )
    true = np.zeros_like(frame.depth)
    for label, plane in enumerate(frame.planes, 1):
        if plane:
            true[frame.mask == label] = plane.depth_along(rays)[frame.mask == label]
    for index in range(count):
        rotation = turn(x=np.radians(np.sin(index / 9)), y=np.radians(3 * np.sin(index / 9.5)))
        warp, size = matrix @ rotation @ np.linalg.inv(matrix), frame.depth.shape[::-1]
        depth, glass = (
            cv2.warpPerspective(each * (rays @ rotation[2]), warp, size, flags=cv2.INTER_NEAREST)
            for each in (frame.depth, true)
        )
        depth += 0.0015 * depth**2 * rng.standard_normal(depth.shape, np.float32)
        rgb = cv2.warpPerspective(frame.rgb, warp, size) + 2 * rng.standard_normal(
            (*depth.shape, 3), "f"
        )
        yield rotation, rgb.clip(0, 255).astype(np.uint8), depth.astype(np.float32), glass


def test_real_mirrors_stay_put_in_a_pan(real_data):
    frames = [each.load() for each in read_split(real_data / "nyu", "val") if each.has_mirror]
    frames.sort(key=lambda f: -sum((f.mask == k).sum() for k, p in enumerate(f.planes, 1) if p))
    shares, turns = [], []
    for frame in frames[:10]:
        corrector, normals = Corrector(device="cpu"), []
        shares.append([])
        for index, (rotation, rgb, depth, true) in enumerate(pan(frame)):
            result = corrector.correct(rgb, depth, frame.camera, index / 30)
            if index >= 15:
                shares[-1].append(np.mean((np.abs(result.depth - true) < 0.1 * true)[true > 0]))
                normals.append({mirror.id: mirror.normal @ rotation for mirror in result.mirrors})
        assert len({tuple(sorted(each)) for each in normals}) == 1
        for number in normals[0]:
            turns += list(np.linalg.norm(np.diff([n[number] for n in normals], axis=0), axis=1))
    figures = (
        np.mean(shares),
        np.mean(np.abs(np.diff(shares)) > 0.2),
        np.degrees(np.percentile(turns, 95)),
    )
    print("on_plane {:.3f}, jumps {:.3f}, turn {:.2f} degrees".format(*figures))
    assert figures[0] >= 0.85 and figures[1] <= 0.01 and figures[2] <= 0.3


def test_a_real_walk_with_no_mirror_comes_out_unchanged(real_data):
    corrector, root = Corrector(device="cpu"), real_data / "walk"
    for row in csv.DictReader((root / "frames.csv").read_text().splitlines()):
        camera = Camera(*(float(row[key]) for key in ("fx", "fy", "cx", "cy")))
        rgb, depth = (
            read_rgb(root / f"color/{row['name']}.jpg"),
            read_depth(root / f"depth/{row['name']}.png"),
        )
        result = corrector.correct(rgb, depth, camera, float(row["depth_stamp"]))
        assert np.array_equal(result.depth, depth)
