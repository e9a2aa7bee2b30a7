"""A slower, surer Mirror3DNet: the realtime network, told what a frozen DINOv2 sees."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mirror3d_training.networks.realtime import Decoded, RealtimeNet, convolution
from mirror3d_training.recipe import DINO_CHANNELS

BACKBONE = "vit_{}_patch14_dinov2.lvd142m"
PATCH = 14
BLOCKS = (7, 11)


def create_backbone(size: str, pretrained: bool) -> nn.Module:
    shape = _enlarged(RealtimeNet.input_shape)
    backbone = timm.create_model(BACKBONE.format(size), pretrained, img_size=shape)
    return backbone.requires_grad_(False)


def _enlarged(shape: tuple[int, int]) -> list[int]:
    """Return the size that has one patch for each cell at stride 8."""
    return [side // 8 * PATCH for side in shape]


class TeacherNet(RealtimeNet):
    def __init__(self, pretrained: bool, anchors: int, dino: str) -> None:
        super().__init__(pretrained, anchors)
        self.dino = create_backbone(dino, pretrained)
        channels = len(BLOCKS) * DINO_CHANNELS[dino]
        self.adapters = nn.ModuleDict(
            {
                str(stage): nn.Sequential(
                    nn.AvgPool2d(2 ** (stage - 1)), convolution(channels, width, 1)
                )
                for stage, width in ((1, 64), (2, 96), (3, 128))
            }
        )

    def decode(self, colour: Tensor, depth: Tensor) -> Decoded:
        enlarged = F.interpolate(
            self.standardised(colour), _enlarged(self.input_shape), mode="bilinear"
        )
        blocks = self.dino.forward_intermediates(  # type: ignore[operator]
            enlarged, indices=BLOCKS, norm=True, intermediates_only=True
        )
        seen = torch.cat(blocks, dim=1).contiguous(memory_format=torch.channels_last)
        additions = {int(stage): adapt(seen) for stage, adapt in self.adapters.items()}
        decoded = self.decode_with(colour, depth, additions)
        return decoded._replace(meaning=F.avg_pool2d(blocks[-1], 2))
