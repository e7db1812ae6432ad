"""The line finder: a small U-shaped network over one label's crop."""

import torch
from feed import Batch
from layers import Merge, Residual, conv
from recipe import Recipe, run
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pixel_shuffle
from variations import relit

# Line core, code, own paper, log height, then cosine and sine of the angle and of twice the angle.
MAPS = 8


class LineFinder(nn.Module):
    """Each output cell holds the maps of the four finer cells inside it."""

    def __init__(self) -> None:
        super().__init__()
        self.quarter = nn.Sequential(conv(3, 16, 2), conv(16, 32, 2), Residual(conv(32, 32)))
        self.eighth = nn.Sequential(conv(32, 64, 2), Residual(conv(64, 64)))
        self.sixteenth = nn.Sequential(
            conv(64, 96, 2), *(Residual(conv(96, 96, gap=gap)) for gap in (1, 2, 3))
        )
        self.up_to_eighth = Merge(96, 64, 64)
        self.up_to_quarter = Merge(64, 32, 32)
        self.head = nn.Conv2d(32, 4 * MAPS, 1)

    def forward(self, image: Tensor) -> Tensor:
        quarter = self.quarter(image)
        eighth = self.eighth(quarter)
        merged = self.up_to_eighth(self.sixteenth(eighth), eighth)
        return self.head(self.up_to_quarter(merged, quarter))


def losses(output: Tensor, batch: Batch) -> dict[str, Tensor]:
    maps, targets = pixel_shuffle(output, 2).permute(0, 2, 3, 1), batch["targets"]
    areas = binary_cross_entropy_with_logits(maps[..., :3], targets[..., :3], reduction="none")
    core, code, paper = areas.mean((0, 1, 2))
    on_line = targets[..., 3] > 0
    found, (weight, height, angle) = maps[on_line], targets[on_line][:, 3:].unbind(1)
    weight = weight / weight.sum().clamp(min=1)
    turns = torch.stack([angle.cos(), angle.sin(), (2 * angle).cos(), (2 * angle).sin()], 1)
    return {
        "core": 8 * core,
        "code": 2 * code,
        "paper": paper,
        "height": 2 * ((found[:, 3] - (height / 16).log()).abs() * weight).sum(),
        "angle": 0.6 * ((found[:, 4:] - turns).square().sum(1) * weight).sum(),
    }


RECIPE = Recipe("line-finder", LineFinder, relit, losses, batch_size=12)

if __name__ == "__main__":
    run(RECIPE)
