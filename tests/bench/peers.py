"""Times one tuned PyTorch peer, and prints its rates as JSON. `bench.py` prepares its data.

Tuned means fused Adam, denormals flushed, no padding in any large product, batches built
beforehand, a warm-up outside the clock, and the thread count that is fastest for each job.
"""

import argparse
import json
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from peer import Peer
from peer_seq2seq import EOS, SOS, Pair, Seq2seq
from peer_small import Small
from torch import Tensor

PROBE_EXAMPLES = 8
PROBE_SECONDS = 0.2
LEAST_SECONDS = 0.5


class Timer:
    def __init__(self, peer: Peer, device: str, precision: str):
        self.peer = peer
        self.device = torch.device(device)
        self.bf16 = precision == "bf16"
        self.optimizer = torch.optim.Adam(peer.parameters(), peer.learning_rate, fused=True)

    def batches(self, examples: Sequence[Any], size: int) -> list[Any]:
        with self.device:
            return [
                self.peer.collate(examples[i : i + size]) for i in range(0, len(examples), size)
            ]

    def train(self, batch: Any) -> None:
        with torch.autocast(self.device.type, torch.bfloat16, self.bf16):
            loss = self.peer.loss(batch)
        torch.autograd.backward(loss)
        if self.peer.clip:
            torch.nn.utils.clip_grad_norm_(self.peer.parameters(), self.peer.clip)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def activation_bytes(self, batch: Any) -> int:
        """What a training step keeps for its backward pass, apart from copies of the weights."""
        weights = {tuple(sorted(weight.shape)) for weight in self.peer.parameters()}
        kept: dict[int, int] = {}

        def note(tensor: Tensor) -> Tensor:
            if tuple(sorted(tensor.shape)) not in weights:
                kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            self.train(batch)
        return sum(kept.values())

    def now(self) -> float:
        if self.device.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    def seconds(self, work: Callable[[Any], object], batches: list[Any], least: float) -> float:
        """The time of one pass over the batches; passes are repeated for `least` seconds."""
        start, passes = self.now(), 0
        while not passes or self.now() - start < least:
            for batch in batches:
                work(batch)
            passes += 1
        return (self.now() - start) / passes

    def measure(
        self, work: Callable[[Any], object], examples: Sequence[Any], size: int
    ) -> dict[str, float]:
        batches = self.batches(examples, size)
        cores = len(os.sched_getaffinity(0))
        counts = {1, cores} | {count for count in (4, 16) if count < cores}
        if self.device.type == "cpu":
            # If a batch is quick, the probe is a whole one, on which threads may pay better.
            quick = self.seconds(work, batches[:1], 0) < PROBE_SECONDS
            probe = batches[:1] if quick else self.batches(examples[:PROBE_EXAMPLES], size)

            def probe_seconds(count: int) -> float:
                torch.set_num_threads(count)
                return self.seconds(work, probe, PROBE_SECONDS)

            torch.set_num_threads(min(counts, key=probe_seconds))
        else:
            self.seconds(work, batches, 0)
        return {
            "seconds": self.seconds(work, batches, LEAST_SECONDS),
            "examples": len(examples),
            "tokens": sum(batch.tokens for batch in batches),
            "threads": torch.get_num_threads(),
        }


def make_peer(model: str, data: Path) -> Peer:
    if model == "bert":
        from peer_bert import Bert  # only this peer should pay for the tokenizer's memory

        return Bert(data, data / "vocab.txt")
    return Seq2seq(data) if model == "seq2seq" else Small(data, model == "bilstm-attention")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "model", choices=["embedding-attention", "bilstm-attention", "seq2seq", "bert"]
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", choices=["f32", "bf16"], default="f32")
    parser.add_argument("--lengths", type=int, nargs="+", help="steps to decode for each sentence")
    arguments = parser.parse_args()

    torch.set_flush_denormal(True)  # before any worker thread starts, so that they inherit it
    torch.manual_seed(1)
    peer = make_peer(arguments.model, arguments.data).to(arguments.device)
    timer = Timer(peer, arguments.device, arguments.precision)
    examples = peer.train_examples[: arguments.steps * peer.batch_size]
    largest = max(timer.batches(examples, peer.batch_size), key=lambda batch: batch.tokens)
    results = {
        "parameters": sum(weight.numel() for weight in peer.parameters()),
        "activation_bytes": timer.activation_bytes(largest),
        "train": timer.measure(timer.train, examples, peer.batch_size),
    }

    peer.eval()
    with torch.no_grad(), torch.autocast(timer.device.type, torch.bfloat16, timer.bf16):
        results["evaluation"] = timer.measure(peer.score, peer.test_examples, peer.test_batch_size)
        if isinstance(peer, Seq2seq) and arguments.lengths:
            outputs = [
                Pair(pair.source, [SOS] + [EOS] * length, [])
                for pair, length in zip(peer.test_examples, arguments.lengths, strict=True)
            ]
            results["decoding"] = timer.measure(peer.decode, outputs, peer.test_batch_size)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
