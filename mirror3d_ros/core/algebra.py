"""Small linear algebra. At these sizes, NumPy's own spends its time on checking arguments."""

import math

import cv2
import numpy as np

IDENTITY = np.eye(3)
_ONES = np.ones(3, np.float32)
_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a.take(_NEXT, -1) * b.take(_PREVIOUS, -1) - a.take(_PREVIOUS, -1) * b.take(_NEXT, -1)


def length(vector: np.ndarray) -> float:
    return math.hypot(*vector.tolist())


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dots(vectors, vectors))


def dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the dot products of two lists of 3D vectors."""
    return (a * b) @ _ONES


def solved(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return cv2.solve(np.asarray(matrix, float), np.asarray(vector, float)[:, None])[1][:, 0]


def least_spread(scatter: np.ndarray) -> np.ndarray:
    """Return the eigenvector of a symmetric matrix's smallest eigenvalue."""
    return cv2.eigen(scatter.astype(float))[2][-1]
