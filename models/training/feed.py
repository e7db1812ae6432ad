"""Batches from the generator."""

import argparse
import random
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterator

import safetensors.torch
import torch
from torch import Tensor

Batch = dict[str, Tensor]

GENERATED_TOGETHER = 16
POOL_BYTES = 18 << 30


def pixels(batch: Batch) -> Tensor:
    return batch["image"].permute(0, 3, 1, 2).float() / 255


def fresh(name: str, size: int, seed: int, options: argparse.Namespace) -> Iterator[Batch]:
    command = [options.generator, name, options.material, f"--batch={size}", f"--seed={seed}"]
    command += [f"--own={options.own}"] if options.own else []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as generator:
        assert generator.stdout
        while length := int.from_bytes(generator.stdout.read(8), "little"):
            yield safetensors.torch.load(generator.stdout.read(length))
    raise SystemExit("the generator stopped")


def pooled(name: str, size: int, options: argparse.Namespace) -> Iterator[Batch]:
    """A GPU outruns any number of generators, so it draws on what they have made lately."""
    by_shape: dict[torch.Size, list[Batch]] = defaultdict(list)
    shapes: list[torch.Size] = []
    held = 0

    def fill(seed: int) -> None:
        nonlocal held
        for made in fresh(name, GENERATED_TOGETHER, seed, options):
            batch = {key: tensor.cuda() for key, tensor in made.items()}
            alike = by_shape[batch["image"].shape]
            if held > POOL_BYTES and alike:
                alike[random.randrange(len(alike))] = batch
            else:
                alike.append(batch)
                shapes.append(batch["image"].shape)
                held += sum(tensor.nbytes for tensor in batch.values())

    seeds = range(1000 * options.seed, 1000 * options.seed + options.generators)
    fillers = [threading.Thread(target=fill, args=[seed], daemon=True) for seed in seeds]
    for filler in fillers:
        filler.start()
    while any(filler.is_alive() for filler in fillers):
        if len(shapes) < 100:
            time.sleep(0.1)
            continue
        parts = random.choices(by_shape[random.choice(shapes)], k=size // GENERATED_TOGETHER)
        yield {key: torch.cat([part[key] for part in parts]) for key in parts[0]}
    raise SystemExit("the generators stopped")
