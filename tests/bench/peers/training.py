"""Trains, evaluates and decodes with one of the paper's models in tuned PyTorch.

Tuned means fused Adam, denormals flushed, no padding in any large product, batches built
beforehand, a warm-up outside the clock, and the thread count that is fastest.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from .seq2seq import EOS, SOS, Pair, Seq2seq
from .small import Small
from .trained import Trained
from .tuning import CORES, fastest

TRIAL_SECONDS = 0.2
LEAST_SECONDS = 0.5

Work = Callable[[Any], object]


def make_model(name: str, data: Path, vocabulary: str | None) -> Trained:
    if vocabulary:
        from .bert import Bert  # only this peer should pay for the tokenizer's memory

        return Bert(data, Path(vocabulary))
    return Seq2seq(data) if name == "seq2seq" else Small(data, name == "bilstm-attention")


class Training:
    def __init__(
        self,
        model: str,
        data: str,
        vocabulary: str | None,
        steps: int,
        batch_size: int,
        device: str,
        precision: str,
        compiled: bool = False,
    ):
        torch.set_flush_denormal(True)  # before any worker thread starts, so that they inherit it
        torch.manual_seed(1)
        self.device = torch.device(device)
        self.bf16 = precision == "bf16"
        self.model = make_model(model, Path(data), vocabulary).to(device)
        self.optimizer = torch.optim.Adam(
            self.model.parameters(), self.model.learning_rate, fused=True
        )
        self.train_batches = self.batches(
            self.model.train_examples[: steps * batch_size], batch_size
        )
        self.test_batches = self.batches(self.model.test_examples, self.model.test_batch_size)
        self.activation_bytes = self.warm_up(max(self.train_batches, key=lambda b: b.tokens))
        if compiled:
            self.model.compile_parts()
        self.warms_each_job = compiled or device != "cpu"
        if self.warms_each_job:
            self()
        # On a few cores the large models are plainly fastest on all of them.
        counts = [CORES, *(count for count in (4, 16) if count < CORES)]
        torch.set_num_threads(fastest([*counts, 1] if batch_size == 1 else counts, self.trial))
        self.about = f"{torch.__version__}, on {torch.get_num_threads()} of the cores"
        if device != "cpu":
            self.about = f"{torch.__version__}, on {torch.cuda.get_device_name()}"

    def batches(self, examples: Sequence[Any], size: int) -> list[Any]:
        with self.device:
            return [
                self.model.collate(examples[i : i + size]) for i in range(0, len(examples), size)
            ]

    def train(self, batch: Any) -> None:
        with torch.autocast(self.device.type, torch.bfloat16, self.bf16):
            loss = self.model.loss(batch)
        torch.autograd.backward(loss)
        if self.model.clip:
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.model.clip)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def warm_up(self, batch: Any) -> int:
        """Returns the bytes that a step keeps for its backward pass, apart from the weights."""
        weights = {tuple(sorted(weight.shape)) for weight in self.model.parameters()}
        kept: dict[int, int] = {}

        def note(tensor: Tensor) -> Tensor:
            if tuple(sorted(tensor.shape)) not in weights:
                kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            self.train(batch)
        return sum(kept.values())

    def trial(self, threads: int) -> float:
        torch.set_num_threads(threads)
        return self.seconds(self.train, self.train_batches[:1], TRIAL_SECONDS)

    def now(self) -> float:
        if self.device.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    def seconds(self, work: Work, batches: list[Any], least: float) -> float:
        """The time of one pass over the batches; passes are repeated for `least` seconds."""
        start, passes = self.now(), 0
        while not passes or self.now() - start < least:
            for batch in batches:
                work(batch)
            passes += 1
        return (self.now() - start) / passes

    def measure(self, work: Work, batches: list[Any]) -> dict[str, float]:
        if self.warms_each_job:  # new shapes choose kernels, or compile them
            self.seconds(work, batches, 0)
        return {
            "seconds": self.seconds(work, batches, LEAST_SECONDS),
            "examples": sum(batch.examples for batch in batches),
            "tokens": sum(batch.tokens for batch in batches),
        }

    def __call__(self, lengths: list[int] | None = None) -> dict[str, Any]:
        """`lengths` has the steps to decode for each test sentence."""
        model = self.model.train()
        results = {
            "parameters": sum(weight.numel() for weight in model.parameters()),
            "activation_bytes": self.activation_bytes,
            "train": self.measure(self.train, self.train_batches),
        }
        model.eval()
        with torch.no_grad(), torch.autocast(self.device.type, torch.bfloat16, self.bf16):
            results["evaluation"] = self.measure(model.score, self.test_batches)
            if lengths:
                outputs = [
                    Pair(pair.source, [SOS] + [EOS] * length, [])
                    for pair, length in zip(model.test_examples, lengths, strict=True)
                ]
                batches = self.batches(outputs, model.test_batch_size)
                results["decoding"] = self.measure(model.decode, batches)
        return results
