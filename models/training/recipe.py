"""What the three recipes share: the data stream, the training loop and the int8 export."""

import argparse
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from restore import restore
from torch import Tensor, nn

# ONNX Runtime reports to Microsoft unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
from onnxruntime import quantization

Batch = dict[str, Tensor]
Losses = Callable[[Tensor, Batch], dict[str, Tensor]]
Size = int | tuple[int, int]

# Where the processor lacks bfloat16, PyTorch emulates it some ten times slower than float32.
PRECISION = torch.bfloat16 if torch.ops.mkldnn._is_mkldnn_bf16_supported() else torch.float32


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


def pixels(batch: Batch) -> Tensor:
    return batch["image"].permute(0, 3, 1, 2).float() / 255


def batches(name: str, size: int, seed: int, options: argparse.Namespace) -> Iterator[Batch]:
    command = [options.generator, name, options.material, f"--batch={size}", f"--seed={seed}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as generator:
        assert generator.stdout
        while length := int.from_bytes(generator.stdout.read(8), "little"):
            yield safetensors.torch.load(generator.stdout.read(length))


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
    model: nn.Module, losses: Losses, data: Iterator[Batch], options: argparse.Namespace
) -> None:
    """Train for a set time, at a rate that holds for two fifths of it and then falls to zero."""
    steppers = optimisers(model, options.rate)
    start = reported = time.monotonic()
    recent, seen = defaultdict(list), 0
    for step, batch in enumerate(data):
        done = (time.monotonic() - start) / (60 * options.minutes)
        if done >= 1:
            break
        with torch.autocast("cpu", enabled=torch.bfloat16 == PRECISION):
            output = model(pixels(batch))
        parts = losses(output.float(), batch)
        torch.stack(list(parts.values())).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        for stepper in steppers:
            for group in stepper.param_groups:
                group["lr"] = group["peak"] * min((step + 1) / 60, 1, (1 - done) / 0.6)
            stepper.step()
            stepper.zero_grad()
        seen += len(output)
        for name, part in parts.items():
            recent[name].append(part.item())
        if time.monotonic() - reported > 60:
            means = " ".join(f"{name} {np.mean(values):.4f}" for name, values in recent.items())
            print(f"{done:.0%} {seen} samples: {means}", flush=True)
            torch.save(model.state_dict(), options.checkpoint)
            recent, reported = defaultdict(list), time.monotonic()
    torch.save(model.state_dict(), options.checkpoint)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, data: Iterator[Batch]) -> None:
        self.feeds = ({"image": pixels(batch).contiguous().numpy()} for batch in islice(data, 48))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def export(model: nn.Module, data: Iterator[Batch], out: Path) -> None:
    """Write the model in int8, all but its last layer, whose outputs need their precision."""
    with tempfile.TemporaryDirectory() as scratch:
        floats = Path(scratch, "floats.onnx")
        torch.onnx.export(
            model.eval(),
            (pixels(next(data))[:1],),
            floats,
            input_names=["image"],
            output_names=["output"],
            dynamic_axes={"image": {0: "batch", 2: "height", 3: "width"}},
            opset_version=17,
            dynamo=False,
        )
        quantization.quantize_static(
            floats,
            out,
            Calibration(data),
            per_channel=True,
            # Seven-bit weights cannot overflow on processors without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=["/head/Conv"],
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
        )


def run(name: str, model: nn.Module, losses: Losses, batch_size: int) -> None:
    parser = argparse.ArgumentParser(description=f"Train and export the {name}.")
    parser.add_argument("material", help="the folder of fonts and words")
    parser.add_argument("--minutes", type=float, required=True, help="0 only exports")
    parser.add_argument("--rate", type=float, default=1.0, help="scales the learning rates")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--generator", default="target/release/examples/training_data")
    parser.add_argument("--checkpoint", type=Path, default=Path(f"target/{name}.pt"))
    parser.add_argument("--out", type=Path, default=Path(f"models/{name}.onnx"))
    parser.add_argument("--start", type=Path, help="an exported model, used without a checkpoint")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    if options.checkpoint.exists():
        model.load_state_dict(torch.load(options.checkpoint))
    elif options.start:
        restore(model, options.start, pixels(next(batches(name, 4 * batch_size, 0, options))))
    if options.minutes:
        model.to(memory_format=torch.channels_last)
        train(model, losses, batches(name, batch_size, options.seed, options), options)
    export(model, batches(name, 2, 0, options), options.out)
