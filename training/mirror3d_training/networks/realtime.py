"""The small fixed-shape Mirror3DNet: MobileNetV4 on colour and depth, with a light decoder."""

from collections import OrderedDict
from functools import partial
from typing import NamedTuple

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.nn import functional as F

from mirror3d_training.data.frame import CLASSES, UNLABELLED
from mirror3d_training.data.samples import Sample
from mirror3d_training.networks import cues
from mirror3d_training.networks.anchors import AnchorNormalHead
from mirror3d_training.recipe import ANCHORS

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
MEANING_CHANNELS = 96
SPARED_BLOCKS = ("2.1", "2.2", "2.3", "3.1", "3.4", "3.5")
"""The residual blocks that a slim network lacks: those that a trained one missed least."""


class Decoded(NamedTuple):
    logits: Tensor
    """Of the mirror mask, at stride 2."""
    features: Tensor
    """At stride 8."""
    meaning: Tensor
    """The most abstract features, at stride 16."""


class RealtimeNet(nn.Module):
    input_shape = (192, 256)
    mean: Tensor
    std: Tensor

    def __init__(self, pretrained: bool, anchors: int = ANCHORS, slim: bool = False) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=pretrained)
        self.register_buffer("mean", torch.tensor(IMAGENET_DEFAULT_MEAN).view(1, 3, 1, 1))
        self.register_buffer("std", torch.tensor(IMAGENET_DEFAULT_STD).view(1, 3, 1, 1))
        colour_weights = backbone.get_parameter("conv_stem.weight").detach()
        stem = nn.Conv2d(3 + cues.PIXEL_CUES, 32, 3, stride=2, padding=1, bias=False)
        with torch.no_grad():
            stem.weight.normal_(0, 0.3 * float(colour_weights.std()))
            stem.weight[:, :3] = colour_weights
        self.stem = nn.Sequential(stem, backbone.get_submodule("bn1"))
        # The fifth stage only widens the features for ImageNet's classifier.
        self.stages = nn.ModuleList(list(backbone.get_submodule("blocks").children())[:4])
        for name in SPARED_BLOCKS if slim else ():
            self.stages.set_submodule(name, nn.Identity())
        spread = _separable if slim else partial(convolution, size=3)
        self.shape_cues = cues.ShapeCues(self.input_shape)
        self.shape_stem = nn.Sequential(
            convolution(cues.SHAPE_CUES, 32, 3, stride=2), nn.ReLU(True), spread(32, 64)
        )
        # Starting faint, it does not swamp the pretrained features that it joins.
        *_, last_gain, _ = self.shape_stem.parameters()
        nn.init.constant_(last_gain, 0.5)
        self.context = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(128, 128, 1))
        self.decoder = nn.ModuleList(
            [
                _Merge(128, 96, 96, spread(96, 96)),
                _Merge(96, 64, 64, spread(64, 64)),
                _Merge(64, 32, 24, convolution(24, 24, 3)),
            ]
        )
        mask_logits = nn.Conv2d(24, 4, 3, padding=1)
        nn.init.constant_(mask_logits.get_parameter("bias"), -3.0)  # Few pixels are mirror.
        self.mask_head = nn.Sequential(mask_logits, nn.PixelShuffle(2))
        self.normal_head = AnchorNormalHead(64, anchors)
        self.label_head = nn.Conv2d(64, CLASSES, 1)

    def forward(self, colour: Tensor, depth: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The runtime's signature: one mask that covers every mirror, and a map of normals."""
        logits, features, _ = self.decode(colour, depth)
        # The runtime averages a mirror's normals, so a quarter of them serve as well.
        features = F.avg_pool2d(features, 2).permute(0, 2, 3, 1)
        normals = self.normal_head(features).permute(0, 3, 1, 2)
        masks = logits[:, 0].sigmoid()
        # Tracing would tie `ones_like` to the device that it ran on.
        return masks, masks[:, 0, 0] * 0 + 1, normals

    def freeze_stem(self) -> None:
        """The layers that work on the most pixels take a third of a training step."""
        nn.ModuleList([self.stem, self.stages[0]]).requires_grad_(False).eval()

    def losses(self, decoded: Decoded, batch: Sample) -> dict[str, Tensor]:
        logits, features, _ = decoded
        truth, found = F.avg_pool2d(batch.mirror[:, None].float(), 2), logits.sigmoid()
        # Overlap is taken frame by frame, so that small mirrors count as much as large ones.
        shared, total = (found * truth).sum((1, 2, 3)), (found + truth).sum((1, 2, 3))
        label_loss = F.cross_entropy(
            self.label_head(features), batch.labels, ignore_index=UNLABELLED, reduction="none"
        )
        vectors = features.permute(0, 2, 3, 1).flatten(0, 2)
        anchor, residual = self.normal_head.losses(vectors, batch.normals.flatten(0, 2))
        return {
            "mask": 4 * F.binary_cross_entropy_with_logits(logits, truth),
            "overlap": (1 - (2 * shared + 30) / (total + 30)).mean(),
            "normal": 0.15 * (anchor + residual),
            # Naming doors, windows and pictures teaches the network what else has a frame.
            "label": 0.2 * label_loss.mean(),
        }

    def decode(self, colour: Tensor, depth: Tensor) -> Decoded:
        return self.decode_with(colour, depth, {})

    def standardised(self, colour: Tensor) -> Tensor:
        # Broadcasting over interleaved colours is several times slower.
        return torch.addcmul(-self.mean / self.std, colour.contiguous(), 1 / self.std)

    def decode_with(self, colour: Tensor, depth: Tensor, additions: dict[int, Tensor]) -> Decoded:
        """`additions` join the outputs of the stages that they are filed under."""
        log_depth = cues.logarithm(depth)
        pixels = torch.cat([self.standardised(colour), *cues.pixel_cues(*log_depth)], dim=1)
        levels = [self.stem(pixels.contiguous(memory_format=torch.channels_last))]
        for index, stage in enumerate(self.stages):
            levels.append(stage(levels[-1]))
            if index == 1:
                levels[-1] = levels[-1] + self.shape_stem(self.shape_cues(*log_depth))
            if index in additions:
                levels[-1] = levels[-1] + additions[index]
        coarsest = levels.pop()
        decoded = [coarsest + self.context(coarsest)]
        for merge in self.decoder:
            decoded.append(merge(decoded[-1], levels.pop()))
        return Decoded(self.mask_head(decoded[3]).float(), decoded[2], decoded[1])


class _Merge(nn.Module):
    """Doubles the resolution of coarse features and refines them with finer ones."""

    def __init__(self, coarse: int, fine: int, channels: int, refine: nn.Module) -> None:
        super().__init__()
        self.coarse, self.fine = convolution(coarse, channels, 1), convolution(fine, channels, 1)
        self.refine = nn.Sequential(nn.ReLU(True), refine, nn.ReLU(True))

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        enlarged = F.interpolate(self.coarse(coarse), scale_factor=2.0, mode="bilinear")
        return self.refine(enlarged + self.fine(fine))


def _separable(inputs: int, outputs: int) -> nn.Module:
    """Sees farther than a 3x3 convolution, in under half the time."""
    spatial = nn.Conv2d(inputs, inputs, 5, padding=2, groups=inputs, bias=False)
    with torch.no_grad():
        spatial.weight[..., 2, 2] += 1
    return nn.Sequential(OrderedDict(spatial=spatial, mixing=convolution(inputs, outputs, 1)))


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))
