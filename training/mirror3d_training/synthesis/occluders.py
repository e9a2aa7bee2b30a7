"""Bodies in front of the camera. Many read as holes, which must not be taken for glass."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from mirror3d_ros.simulation.materials import smooth_noise, tint
from mirror3d_training.data.frame import UNLABELLED, Frame


def occlude(frame: Frame, rng: Generator) -> Frame:
    """Return the frame with a figure or a slab over part of a mirror, or anywhere without one."""
    height, width = shape = frame.depth.shape
    row, column = rng.choice(np.argwhere(frame.mask)) if frame.mask.any() else rng.integers(shape)
    girth = int(rng.uniform(0.03, 0.15) * width)
    body = np.zeros(shape, np.uint8)
    foot = (int(column + rng.normal(0, girth)), height + girth)
    if rng.random() < 0.7:
        cv2.line(body, (int(column), int(row + girth)), foot, 1, 2 * girth)
        cv2.circle(body, (int(column), int(row - girth // 3)), girth // 2, 1, cv2.FILLED)
    else:
        bottom = int(row + rng.uniform(0.15, 1) * height)
        cv2.rectangle(body, (int(column - girth), int(row)), (int(column + girth), bottom), 1, -1)
    covered = body > 0
    folds = smooth_noise(rng, shape, 20)[covered]
    colour = tint(rng, 0, 0.15, 0.2) if rng.random() < 0.6 else tint(rng, 0.15, 0.8, 0.4)
    rgb, depth = frame.rgb.copy(), frame.depth.copy()
    rgb[covered] = np.clip(255 * colour * (1 + rng.uniform(0, 0.2) * folds[:, None]), 0, 255)
    distance = np.percentile(depth[covered], 5) * rng.uniform(0.4, 0.9)
    depth[covered] = 0 if rng.random() < 0.65 else distance * (1 + 0.01 * folds)
    mask, labels = np.where(covered, 0, frame.mask), np.where(covered, UNLABELLED, frame.labels)
    return replace(frame, rgb=rgb, depth=depth, mask=mask, labels=labels)
