"""The before-and-after picture."""

import cv2
import numpy as np

from mirror3d_ros.core.depth import to_metres
from mirror3d_ros.core.result import Result

OUTLINE = (0, 230, 255)


def before_and_after(
    rgb: np.ndarray,
    depth: np.ndarray,
    result: Result,
    panel_width: int = 640,
    farthest: float | None = None,
) -> np.ndarray:
    """Return RGB panels side by side: the mirrors found, and the depth before and after."""
    size = (panel_width, max(1, round(panel_width * depth.shape[0] / depth.shape[1])))
    before, after, mask = (
        cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)
        for image in (to_metres(depth), to_metres(result.depth), result.mask)
    )
    farthest = farthest or max(float(np.percentile(before, 99.5)), 1.0)
    scene = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    for label in range(1, len(result.mirrors) + 1):
        glass = (mask == label).view(np.uint8)
        contours, _ = cv2.findContours(glass, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(scene, contours, -1, OUTLINE, 2)
    panels = {
        f"mirrors: {len(result.mirrors)}": scene,
        f"camera depth, 0 to {farthest:.1f} m": _coloured(before, farthest),
        "corrected depth": _coloured(after, farthest),
    }
    return np.hstack([_captioned(panel, caption) for caption, panel in panels.items()])


def _coloured(metres: np.ndarray, farthest: float) -> np.ndarray:
    bgr = cv2.applyColorMap(cv2.convertScaleAbs(metres, alpha=255 / farthest), cv2.COLORMAP_TURBO)
    return bgr[..., ::-1] * (metres > 0)[..., None]


def _captioned(panel: np.ndarray, caption: str) -> np.ndarray:
    bar = np.full((24, panel.shape[1], 3), 24, np.uint8)
    cv2.putText(bar, caption, (6, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (240,) * 3, 1, cv2.LINE_AA)
    return np.vstack([bar, panel])
