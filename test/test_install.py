"""The runtime, installed away from the checkout and from ROS."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from helpers import ROOT, write_folder
from mirror3d_ros.io.files import read_image

ROS = ("rclpy", "ros_", "mirror3d", "__editable__", "sensor_msgs", "ament")
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*words, cwd=None):
    return subprocess.run(words, cwd=cwd, env=CLEAN, check=True, capture_output=True, text=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    copy = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "mirror3d_ros", copy / "mirror3d_ros")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "a", cwd=copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_correct_works_without_ros(repository, tmp_path, shot, source):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    # Linking the other packages saves downloading torch again.
    packages = next(venv.glob("lib/*/site-packages"))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith(ROS) and entry.suffix != ".pth":
            (packages / entry.name).symlink_to(entry)
    target = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "-o", tmp_path, repository)
        target = next(tmp_path.glob("*.whl"))
    run(venv / "bin/python", "-m", "pip", "install", "--no-deps", target, cwd=tmp_path)

    write_folder(tmp_path / "in", [shot])
    run(venv / "bin/mirror3d", "correct", "in", "-o", "out", cwd=tmp_path)
    assert read_image(tmp_path / "out/mask/0.png").any()
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        run(venv / "bin/mirror3d", "node", cwd=tmp_path)
    assert "needs ROS 2" in refusal.value.stderr
