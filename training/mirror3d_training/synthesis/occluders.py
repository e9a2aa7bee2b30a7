"""Things in front. Many read as holes, and they leave gaps; neither must be taken for glass."""

import cv2
import numpy as np
from numpy.random import Generator

from mirror3d_ros.simulation.materials import smooth_noise, tint
from mirror3d_training.data import frame as classes
from mirror3d_training.data.frame import UNLABELLED, Frame
from mirror3d_training.synthesis.backdrops import colour_cast

FIXTURES = (
    *(UNLABELLED, classes.WALL, classes.FLOOR, classes.CEILING),
    *(classes.DOOR, classes.WINDOW, classes.PICTURE, classes.MIRROR),
)


def add_body(frame: Frame, rng: Generator) -> Frame:
    """Return the frame with a figure or a slab over part of a mirror, or anywhere without one."""
    height, width = shape = frame.depth.shape
    row, column = _focus(frame, rng)
    girth = int(rng.uniform(0.03, 0.15) * width)
    body = np.zeros(shape, np.uint8)
    foot = (int(column + rng.normal(0, girth)), height + girth)
    if rng.random() < 0.7:
        cv2.line(body, (int(column), int(row + girth)), foot, 1, 2 * girth)
        cv2.circle(body, (int(column), int(row - girth // 3)), girth // 2, 1, cv2.FILLED)
    else:
        bottom = int(row + rng.uniform(0.15, 1) * height)
        cv2.rectangle(body, (int(column - girth), int(row)), (int(column + girth), bottom), 1, -1)
    covered, folds = body > 0, smooth_noise(rng, shape, 20)
    colour = tint(rng, 0, 0.15, 0.2) if rng.random() < 0.6 else tint(rng, 0.15, 0.8, 0.4)
    rgb = np.clip(255 * colour * (1 + rng.uniform(0, 0.2) * folds[..., None]), 0, 255)
    distance = _in_front(frame.true_depth()[covered], rng) * (rng.random() < 0.35)
    return frame.covered(covered, (rgb.astype(np.uint8), distance * (1 + 0.01 * folds)), UNLABELLED)


def add_furniture(frame: Frame, donor: Frame, rng: Generator) -> Frame:
    """Return the frame with one class of the donor's loose things, moved sideways, in front."""
    loose = donor.labels[::8, ::8][~np.isin(donor.labels[::8, ::8], FIXTURES)]
    if loose.size == 0:
        return frame
    label = rng.choice(np.unique(loose) if rng.random() < 0.5 else loose)
    things = (donor.labels == label) & (donor.mask == 0)
    left, _, across, _ = cv2.boundingRect(things.view(np.uint8))
    height, width = frame.depth.shape
    scale = width / things.shape[1] * rng.uniform(0.8, 1.6)
    sideways = scale * rng.choice([-1, 1])
    column = _focus(frame, rng)[1] + rng.normal(0, width / 8) - sideways * (left + across / 2)
    matrix = np.array([[sideways, 0, column], [0, scale, height - scale * len(things)]])
    rgb = cv2.warpAffine(donor.rgb, matrix, (width, height))
    depth = cv2.warpAffine(donor.depth * things, matrix, (width, height), flags=cv2.INTER_NEAREST)
    present, surface = depth > 0, frame.true_depth()
    if not 0 < present.mean() < 0.4:
        return frame
    depth = depth * (_in_front(surface[present], rng) / np.median(depth[present]))
    layer = cv2.transform(rgb, colour_cast(frame.rgb, donor.rgb, rng)), depth
    return frame.covered(present & (depth < surface), layer, label)


def _focus(frame: Frame, rng: Generator) -> np.ndarray:
    """Return a pixel of a mirror, or any pixel if there is none."""
    glass = np.argwhere(frame.mask)
    return rng.choice(glass) if len(glass) else rng.integers(frame.mask.shape)


def _in_front(surface: np.ndarray, rng: Generator) -> float:
    known = surface[surface > 0]
    return float(np.percentile(known, 10) if known.size else 1) * rng.uniform(0.5, 0.95)
