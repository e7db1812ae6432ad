"""Load an exported int8 model back into its network, so that training can go on from it."""

import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn


def convolutions(path: Path) -> dict[str, list[Tensor]]:
    """Each convolution's weight and bias as floats, by the name of its module."""
    graph = onnx.load(path).graph
    stored = {t.name: torch.tensor(onnx.numpy_helper.to_array(t)) for t in graph.initializer}
    producers = {node.output[0]: node for node in graph.node}

    def floats(name: str) -> Tensor:
        if name in stored:
            return stored[name]
        values, scales = (stored[part] for part in producers[name].input[:2])
        return (values.movedim(0, -1) * scales).movedim(-1, 0)

    def module(node: str) -> str:
        """`up.0.coarse.0` for `/up.0/coarse/coarse.0/Conv`."""
        return re.sub(r"(/[^/]+)(?=\1\.)", "", node).removesuffix("/Conv")[1:].replace("/", ".")

    nodes = (node for node in graph.node if node.op_type == "Conv")
    return {module(node.name): [floats(name) for name in node.input[1:]] for node in nodes}


def unfold(scale: Tensor, bias: Tensor) -> Callable[[nn.BatchNorm2d, tuple[Tensor]], None]:
    """A hook that makes a normalisation divide by `scale` and add `bias`, in training too."""

    def hook(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
        norm.running_mean, norm.running_var = mean, variance
        norm.weight.copy_((variance + norm.eps).sqrt() / scale)
        norm.bias.copy_(bias + mean / scale)

    return hook


@torch.no_grad()
def restore(model: nn.Module, path: Path, images: Tensor) -> None:
    """The export folded the normalisations away, and `images` give them statistics again."""
    exported, hooks = convolutions(path), []
    for (name, layer), (_, after) in pairwise([*model.named_modules(), ("", None)]):
        if not isinstance(layer, nn.Conv2d):
            continue
        weight, bias = exported[name]
        if isinstance(after, nn.BatchNorm2d):
            # The learning rates suit filters as long as fresh ones.
            lengths = [w.flatten(1).norm(dim=1).clamp(min=1e-6) for w in (layer.weight, weight)]
            scale = lengths[0] / lengths[1]
            layer.weight.copy_(weight * scale.view(-1, 1, 1, 1))
            hooks.append(after.register_forward_pre_hook(unfold(scale, bias)))
        else:
            layer.load_state_dict({"weight": weight, "bias": bias})
    model.eval()(images)
    for hook in hooks:
        hook.remove()
    model.train()
