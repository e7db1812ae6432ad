"""The blocks that the networks are made of."""

from torch import Tensor, nn

Size = int | tuple[int, int]


def conv(inputs: int, outputs: int, stride: Size = 1, kernel: Size = 3, gap: int = 1) -> nn.Module:
    rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = ((rows - 1) // 2 * gap, (columns - 1) // 2 * gap)
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding, gap, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class Merge(nn.Module):
    """Brings coarse features up to the next finer ones."""

    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.coarse = conv(coarse, outputs, kernel=1)
        self.fine = nn.Identity() if fine == outputs else conv(fine, outputs, kernel=1)
        self.mix = conv(outputs, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        doubled = nn.functional.interpolate(self.coarse(coarse), scale_factor=2.0)
        return self.mix(doubled + self.fine(fine))
