"""What the three recipes share: their options and the training loop."""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from export import export
from feed import Batch, fresh, pixels, pooled
from restore import restore
from torch import Tensor, nn

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Where the processor lacks bfloat16, PyTorch emulates it some ten times slower than float32.
HAS_BFLOAT16 = DEVICE == "cuda" or torch.ops.mkldnn._is_mkldnn_bf16_supported()
PRECISION = torch.bfloat16 if HAS_BFLOAT16 else torch.float32
# A GPU takes batches this many times as large.
GPU_BATCHES = 8


@dataclass
class Recipe:
    name: str
    network: Callable[[], nn.Module]
    vary: Callable[[Batch], Tensor]
    losses: Callable[[Tensor, Batch], dict[str, Tensor]]
    batch_size: int


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum. PyTorch's own takes matrices only, not convolution kernels."""

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.07)
                update = weight.grad.lerp(momentum, 0.93).flatten(1).to(PRECISION)
                update = update / (update.norm() + 1e-7)
                for _ in range(4):
                    gram = update @ update.T
                    update = 3.4445 * update + (-4.775 * gram + 2.0315 * gram @ gram) @ update
                weight.mul_(1 - group["lr"] * 0.03)
                weight.add_(update.view(weight.shape), alpha=-group["lr"])


def optimisers(model: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    groups = defaultdict(list)
    for name, weight in model.named_parameters():
        if weight.requires_grad:
            inner = weight.ndim == 4 and weight.shape[1] > 3 and not name.startswith("head")
            kind = "pretrained" if name.startswith("pretrained") else "inner" if inner else "rest"
            groups[kind].append(weight)
    by_adam = [(groups["rest"], 2e-3 * rate), (groups["pretrained"], 6e-4 * rate)]
    adam_groups = [{"params": weights, "lr": lr, "peak": lr} for weights, lr in by_adam]
    return [
        Muon(groups["inner"], {"lr": 0.012 * rate, "peak": 0.012 * rate}),
        torch.optim.AdamW(adam_groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def train(
    model: nn.Module, recipe: Recipe, data: Iterator[Batch], options: argparse.Namespace
) -> None:
    """Train for a set time, at a rate that holds for two fifths of it and then falls to zero."""
    model.to(DEVICE, memory_format=torch.channels_last)
    steppers = optimisers(model, options.rate)
    start = reported = time.monotonic()
    recent, seen = defaultdict(list), 0
    for step, batch in enumerate(data):
        done = (time.monotonic() - start) / (60 * options.minutes)
        if done >= 1:
            break
        images = recipe.vary(batch).contiguous(memory_format=torch.channels_last)
        with torch.autocast(DEVICE, PRECISION, enabled=HAS_BFLOAT16):
            output = model(images)
        parts = recipe.losses(output.float(), batch)
        torch.stack(list(parts.values())).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        for stepper in steppers:
            for group in stepper.param_groups:
                group["lr"] = group["peak"] * min((step + 1) / 60, 1, (1 - done) / 0.6)
            stepper.step()
            stepper.zero_grad()
        seen += len(output)
        for name, part in parts.items():
            recent[name].append(part.detach())
        if time.monotonic() - reported > 60:
            means = (f"{name} {torch.stack(values).mean():.4f}" for name, values in recent.items())
            print(f"{recipe.name} {done:.0%} {seen} samples: {' '.join(means)}", flush=True)
            torch.save(model.state_dict(), options.checkpoint)
            recent, reported = defaultdict(list), time.monotonic()
    torch.save(model.to("cpu").state_dict(), options.checkpoint)


def run(recipe: Recipe, arguments: list[str] | None = None) -> None:
    name, size = recipe.name, recipe.batch_size
    parser = argparse.ArgumentParser(description=f"Train and export the {name}.")
    parser.add_argument("material", help="the folder of fonts and words")
    parser.add_argument("--minutes", type=float, required=True, help="0 only exports")
    parser.add_argument("--own", help="a folder of a museum's own examples, to mix in")
    parser.add_argument("--rate", type=float, default=1.0, help="scales the learning rates")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--generators", type=int, default=4, help="processes that feed a GPU")
    parser.add_argument("--generator", default="target/release/examples/training_data")
    parser.add_argument("--checkpoint", type=Path, default=Path(f"target/{name}.pt"))
    parser.add_argument("--out", type=Path, default=Path(f"models/{name}.onnx"))
    parser.add_argument("--start", type=Path, help="an exported model, used without a checkpoint")
    options = parser.parse_args(arguments)
    torch.set_num_threads(options.threads)
    model = recipe.network()
    if options.checkpoint.exists():
        model.load_state_dict(torch.load(options.checkpoint, map_location="cpu"))
    elif options.start:
        restore(model, options.start, pixels(next(fresh(name, 4 * size, 0, options))))
    if options.minutes and DEVICE == "cuda":
        train(model, recipe, pooled(name, size * GPU_BATCHES, options), options)
    elif options.minutes:
        train(model, recipe, fresh(name, size, options.seed, options), options)
    export(model, fresh(name, 2, 0, options), options.out)
