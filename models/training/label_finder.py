"""The label finder: the first three stages of an ImageNet ResNet-18 under a small decoder."""

import timm
import torch
from feed import Batch
from layers import Merge, Residual, conv
from recipe import Recipe, run
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from variations import relit


class LabelFinder(nn.Module):
    """For each cell: label core, ruler core, and the log distances to its box's four edges."""

    def __init__(self) -> None:
        super().__init__()
        self.pretrained = timm.create_model(
            "resnet18.a1_in1k", pretrained=True, features_only=True, out_indices=(1, 2, 3)
        )
        # The first layers stay as photographs taught them, which generated ones would undo.
        for name in ("conv1", "bn1", "layer1"):
            self.pretrained[name].requires_grad_(False)
        self.context = nn.Sequential(
            conv(256, 128, 2), *(Residual(conv(128, 128, gap=gap)) for gap in (1, 2))
        )
        self.up = nn.ModuleList([Merge(128, 256, 128), Merge(128, 128, 64), Merge(64, 64, 32)])
        self.head = nn.Conv2d(32, 6, 1)

    def forward(self, image: Tensor) -> Tensor:
        stages = self.pretrained((image - 0.45) * 4.4)
        features = self.context(stages[-1])
        for merge, finer in zip(self.up, reversed(stages), strict=True):
            features = merge(features, finer)
        return self.head(features)


def losses(output: Tensor, batch: Batch) -> dict[str, Tensor]:
    maps, targets = output.permute(0, 2, 3, 1), batch["targets"]
    cores = binary_cross_entropy_with_logits(maps[..., :2], targets[..., :2], reduction="none")
    inside = targets[..., 2] > 0
    weight, true = targets[inside][:, 2], targets[inside][:, 3:]
    found = maps[inside][:, 2:].clamp(max=4).exp() * 16

    def area(edges: Tensor) -> Tensor:
        return (edges[:, 0] + edges[:, 2]) * (edges[:, 1] + edges[:, 3])

    both = area(torch.minimum(found, true))
    iou = both / (area(found) + area(true) - both)
    return {
        "core": 10 * (cores * (1 + targets[..., 2:3])).mean(),
        "box": 2 * (-iou.log() * weight).sum() / weight.sum().clamp(min=1),
    }


RECIPE = Recipe("label-finder", LabelFinder, relit, losses, batch_size=8)

if __name__ == "__main__":
    run(RECIPE)
