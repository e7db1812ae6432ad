"""Write a trained network as an int8 ONNX model."""

import os
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from feed import Batch, pixels
from torch import nn

# ONNX Runtime reports to Microsoft unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
from onnxruntime import quantization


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
