"""Writes a classifier in another engine's format, in f32."""

from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification


def write_ctranslate2(model: str, folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(model).convert(str(folder), quantization="float32")


def write_onnx(model: str, folder: Path) -> None:
    """`plain.onnx` has standard operators, and `fused.onnx` ONNX Runtime's own for BERT."""
    from onnxruntime.transformers.optimizer import optimize_model

    network = AutoModelForSequenceClassification.from_pretrained(model, attn_implementation="eager")
    mask = torch.tensor([[1, 1, 1], [1, 1, 0]])
    inputs = {"input_ids": 100 * mask, "attention_mask": mask}
    folder.mkdir()
    torch.onnx.export(
        network.eval(),
        kwargs=inputs,
        f=folder / "plain.onnx",
        dynamic_shapes={name: {0: "texts", 1: "pieces"} for name in inputs},
        external_data=False,
    )
    fused = optimize_model(
        str(folder / "plain.onnx"), "bert", network.config.n_heads, network.config.dim, opt_level=0
    )
    fused.save_model_to_file(str(folder / "fused.onnx"))


class Conversion:
    def __init__(self, model: str, form: str, folder: str):
        {"ctranslate2": write_ctranslate2, "onnx": write_onnx}[form](model, Path(folder))
        self.about = form
