"""DistilBERT in four engines, in f32. Each imports its own library and no other."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import BertWordPieceTokenizer

from .tuning import CORES, in_order, padded, sorted_batches, timed

BATCH_PIECES = 512
TRIAL_TEXTS = 32

Forward = Callable[[Any, Any], Any]  # from ids and their mask to logits


class Engine:
    """The cores either share each batch, or take one each, whichever is faster in a trial."""

    package: str

    def __init__(self, model: str, converted: str | None, texts: list[str]):
        self.model, self.converted = Path(model), Path(converted or model)
        self.tokenizer = BertWordPieceTokenizer(str(self.model / "vocab.txt"))
        usual = sorted(texts, key=len)[max(0, len(texts) - TRIAL_TEXTS) // 2 :][:TRIAL_TEXTS]
        opened = {}

        def trial(streams: int) -> float:
            self.pool = ThreadPoolExecutor(streams)
            self.forward = self.open(streams, CORES // streams)
            opened[streams] = self.pool, self.forward
            self(usual)  # warms it up
            return float(self(usual)["seconds"])

        streams = min({1, CORES}, key=trial)
        self.pool, self.forward = opened[streams]
        self.about = f"{version(self.package)}, {streams} × {CORES // streams} threads"

    def open(self, streams: int, threads: int) -> Forward:
        raise NotImplementedError

    def __call__(self, texts: list[str]) -> dict[str, Any]:
        rows = [self.tokenizer.encode(text).ids for text in texts]
        batches = sorted_batches(rows, BATCH_PIECES)
        inputs = [np.array(padded([rows[place] for place in batch])) for batch in batches]
        self.pool.submit(self.forward, *inputs[-1]).result()
        seconds, outputs = timed(lambda: list(self.pool.map(lambda x: self.forward(*x), inputs)))
        weights = np.exp(np.array(in_order(batches, outputs), dtype=np.float64))
        return {
            "seconds": seconds,
            "tokens": sum(map(len, rows)),
            "probabilities": (weights / weights.sum(axis=1, keepdims=True)).tolist(),
        }


class Transformers(Engine):
    package = "transformers"

    def open(self, streams: int, threads: int) -> Forward:
        import torch
        from transformers import AutoModelForSequenceClassification

        network = AutoModelForSequenceClassification.from_pretrained(self.model).eval()

        @torch.inference_mode()
        def forward(ids: Any, mask: Any) -> Any:
            if torch.get_num_threads() != threads:
                torch.set_num_threads(threads)
            return network(torch.from_numpy(ids), torch.from_numpy(mask)).logits.numpy()

        return forward


class OnnxRuntime(Engine):
    package = "onnxruntime"

    def open(self, streams: int, threads: int) -> Forward:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        session = onnxruntime.InferenceSession(self.converted / "fused.onnx", options)
        types = {each.name: each.type[len("tensor(") : -1] for each in session.get_inputs()}

        def forward(ids: Any, mask: Any) -> Any:
            inputs = {"input_ids": ids, "attention_mask": mask}
            return session.run(None, {name: inputs[name].astype(types[name]) for name in types})[0]

        return forward


class OpenVino(Engine):
    package = "openvino"

    def open(self, streams: int, threads: int) -> Forward:
        import openvino

        settings = {
            "INFERENCE_PRECISION_HINT": "f32",  # it would take bf16 where there is that
            "NUM_STREAMS": streams,
            "INFERENCE_NUM_THREADS": streams * threads,
        }
        network = openvino.Core().compile_model(self.converted / "plain.onnx", "CPU", settings)
        mine = threading.local()

        def forward(ids: Any, mask: Any) -> Any:
            if not hasattr(mine, "request"):
                mine.request = network.create_infer_request()
            return mine.request.infer({"input_ids": ids, "attention_mask": mask})[0]

        return forward


class CTranslate2(Engine):
    """It has the encoder alone, so NumPy adds the head."""

    package = "ctranslate2"

    def open(self, streams: int, threads: int) -> Forward:
        import ctranslate2

        encoder = ctranslate2.Encoder(
            str(self.converted),
            compute_type="float32",
            inter_threads=streams,
            intra_threads=threads,
        )
        with safe_open(self.model / "model.safetensors", "numpy") as file:
            head = {name: file.get_tensor(name) for name in file.keys() if "classifier" in name}

        def linear(x: Any, name: str) -> Any:  # not `@`, whose BLAS would start threads of its own
            return np.einsum("bi,oi->bo", x, head[f"{name}.weight"]) + head[f"{name}.bias"]

        def forward(ids: Any, mask: Any) -> Any:
            rows = [
                row[:length] for row, length in zip(ids.tolist(), mask.sum(axis=1), strict=True)
            ]
            first = np.array(encoder.forward_batch(rows).last_hidden_state)[:, 0]
            return linear(np.maximum(linear(first, "pre_classifier"), 0), "classifier")

        return forward
