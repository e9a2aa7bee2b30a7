"""Everything that decides what a run learns, apart from its frames."""

from dataclasses import asdict, dataclass
from typing import Any

ANCHORS = 10
MIRROR_SHARE = 0.22
DINO = "small"
DINO_CHANNELS = {"small": 384, "base": 768}
"""The sizes of DINOv2 that a teacher can have."""


@dataclass(frozen=True)
class Variant:
    """Which of the paper's networks is meant."""

    shape: tuple[int, int] = (480, 640)
    input: str = "rgb"
    depth_decoder: str | None = None
    """The depth that it learns to estimate: "refined" or "raw"."""
    planercnn: bool = False
    early_stride: bool = False
    """Whether ResNet's blocks stride in their first convolution, as the authors' do."""


@dataclass(frozen=True)
class Recipe:
    """Older files lack the fields that have defaults, which say how they were trained."""

    arch: str
    steps: int
    batch_size: int
    learning_rate: float
    pretrained: bool
    seed: int
    reuse: int = 1
    without: tuple[str, ...] = ()
    teacher: str | None = None
    start: str | None = None
    """Digests of the teacher's weights, and of those that were fine-tuned."""
    anchors: int = ANCHORS
    variant: Variant | None = None
    all_frames: bool = False
    fixed_norms: bool = False
    """Whether batch norms keep their statistics. New ones would undo much of a model's skill."""
    slim: bool = False
    """Whether `realtime` has fewer blocks and a separable decoder, as it has since format 4."""
    frozen_stem: bool = False
    mirror_share: float = MIRROR_SHARE
    """Of the real frames that are drawn, those with a real mirror."""
    dino: str = DINO
    """Of a teacher."""

    def settings(self) -> dict[str, Any]:
        """Return every field by name, with the variant's own in its place."""
        fields = asdict(self)
        variant = fields.pop("variant")
        return fields | (variant or {})

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Recipe":
        """Undo `asdict`, also after JSON has turned tuples into lists."""
        variant = stored.get("variant")
        if variant:
            variant = Variant(**{**variant, "shape": tuple(variant["shape"])})
        return cls(**{**stored, "without": tuple(stored.get("without", ())), "variant": variant})
