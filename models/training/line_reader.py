"""The line reader: convolutions down to one row, then along it, trained with CTC."""

import torch
from feed import Batch
from layers import Residual, conv
from recipe import Recipe, run
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, ctc_loss
from variations import rewritten

# The blank and the alphabet in workers/imaging/src/inputs.rs.
CLASSES = 1 + 156


class LineReader(nn.Module):
    """At each step: the characters, then "handwritten" and "upside down"."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv(1, 32, stride=2, kernel=5),
            conv(32, 32),
            conv(32, 64, stride=2),
            Residual(conv(64, 64)),
            conv(64, 128, stride=(2, 1)),
            Residual(conv(128, 128)),
            nn.Conv2d(128, 256, (4, 1), bias=False),
            nn.BatchNorm2d(256),
            nn.ReLU(inplace=True),
            *(Residual(conv(256, 256, kernel=(1, 3), gap=gap)) for gap in (1, 2, 4, 1)),
        )
        self.head = nn.Conv2d(256, CLASSES + 2, 1)

    def forward(self, image: Tensor) -> Tensor:
        return self.head(self.body(image))


def losses(output: Tensor, batch: Batch) -> dict[str, Tensor]:
    steps = output[:, :, 0]
    text, script, upside_down = batch["text"].long(), batch["script"], batch["upside_down"].float()
    characters = steps[:, :CLASSES].permute(2, 0, 1).log_softmax(2)
    step_counts = torch.full((len(text),), len(characters))
    lengths = (text > 0).sum(1)
    reading = ctc_loss(characters, text, step_counts, lengths, reduction="none", zero_infinity=True)
    # Much generated script is past reading, and would otherwise crowd out the print.
    weight = (1 - upside_down) * (1 - 0.6 * (script == 1).any(1))
    inked = script < 2
    turned = upside_down[:, None].expand_as(script)
    return {
        "reading": (reading * weight).mean() / 10,
        "script": binary_cross_entropy_with_logits(steps[:, -2][inked], script[inked].float()),
        "turn": binary_cross_entropy_with_logits(steps[:, -1][inked], turned[inked]),
    }


RECIPE = Recipe("line-reader", LineReader, rewritten, losses, batch_size=32)

if __name__ == "__main__":
    run(RECIPE)
