"""Changes to a batch that leave its answers true, so that no sample comes twice alike."""

import torch
from feed import Batch, pixels
from torch import Tensor
from torch.nn.functional import affine_grid, avg_pool2d, grid_sample, interpolate, max_pool2d


def each(images: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """A random number for each image."""
    return torch.empty(len(images), channels, 1, 1, device=images.device).uniform_(low, high)


def smooth_noise(images: Tensor, channels: int, grain: int) -> Tensor:
    count, _, height, width = images.shape
    knots = (count, channels, height // grain + 2, width // grain + 2)
    return interpolate(torch.randn(knots, device=images.device), (height, width), mode="bicubic")


def relit(batch: Batch) -> Tensor:
    """Other light, colour and noise. The black padding stays black."""
    images = pixels(batch)
    grey = images.mean(1, keepdim=True)
    varied = grey.lerp(images, each(images, 0.5, 1.5)).clamp(0, 1) ** each(images, -0.3, 0.3).exp()
    varied = varied * each(images, 0.85, 1.08) * each(images, 0.96, 1.04, channels=3)
    varied = varied + torch.empty_like(varied).uniform_(-1, 1) * (0.045 * each(images, 0, 1) ** 3)
    return varied.clamp(0, 1) * (grey > 0)


def rewritten(batch: Batch) -> Tensor:
    """Lines bent, slanted and inked anew: a little for print, and much for handwriting."""
    images = pixels(batch)
    count, _, height, width = images.shape
    script = batch["script"]
    by_hand = ((script == 1).sum(1) > (script == 0).sum(1)).view(-1, 1, 1, 1)
    strength = each(images, 0, 1) * (0.35 + 0.95 * by_hand)
    shifts = (smooth_noise(images, 2, 7) * 0.8 + smooth_noise(images, 2, 28) * 1.1) * strength
    level = torch.eye(2, 3, device=images.device).expand(count, 2, 3)
    grid = affine_grid(level, list(images.shape), align_corners=False)
    across = shifts[:, 0] + grid[..., 1] * (each(images, -3, 3) * strength)[:, 0]
    grid = grid + torch.stack([across * 2 / width, shifts[:, 1] * 2 / height], 3)
    varied = grid_sample(images, grid, "bicubic", "border", align_corners=False)
    thicker, thinner = max_pool2d(varied, 3, 1, 1), -max_pool2d(-varied, 3, 1, 1)
    weight = (each(images, -1, 1) ** 3 + 0.25 * smooth_noise(images, 1, 10)) * (
        0.3 + 0.15 * by_hand
    )
    varied = varied.lerp(torch.where(weight > 0, thicker, thinner), weight.abs().clamp(max=0.7))
    varied = varied.lerp(avg_pool2d(varied, 3, 1, 1), each(images, -1, 1) ** 3)
    varied = varied.clamp(0, 1) ** each(images, -0.3, 0.3).exp() * each(images, 0.8, 1.12)
    return (varied + torch.randn_like(varied) * 0.06 * each(images, 0, 1) ** 3).clamp(0, 1)
