"""A language model answers a prompt in f32: in a batched loop of transformers, and in llama.cpp."""

import http.client
import json
import math
import re
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer

from .tuning import CORES, fastest, in_order, padded, sorted_batches, timed

BATCH_PIECES = 1024
SLOTS, SLOT_PIECES = 4, 512
LIKELIEST = 100
SECONDS_TO_START = 300

Weights = dict[int, float]  # by token, proportional to its probability


class LanguageModel:
    """An answer's probability is the sum over its spellings, as in feint."""

    def __init__(self, model: str, prompt: str, answers: list[str]):
        self.tokenizer = AutoTokenizer.from_pretrained(model)
        self.prompt = Path(prompt).read_text(encoding="utf-8").rstrip("\n")
        self.spellings = {answer: self.spellings_of(answer) for answer in answers}
        pairs = zip(self.pieces("a"), self.pieces("b"), strict=False)
        self.shared = next(place for place, (a, b) in enumerate(pairs) if a != b)

    def spellings_of(self, answer: str) -> set[int]:
        forms = (answer.lower(), answer.capitalize(), answer.upper())
        encoded = (self.tokenizer.encode(space + form) for form in forms for space in ("", " "))
        return {ids[0] for ids in encoded if len(ids) == 1}

    def pieces(self, text: str) -> list[int]:
        turn = [{"role": "user", "content": self.prompt.replace("{text}", text)}]
        return list(self.tokenizer.apply_chat_template(turn, add_generation_prompt=True).input_ids)

    def next_tokens(self, rows: list[list[int]]) -> list[Weights]:
        raise NotImplementedError

    def shares(self, weights: Weights) -> dict[str, float]:
        sums = {
            answer: sum(weights.get(token, 0) for token in tokens)
            for answer, tokens in self.spellings.items()
        }
        return {answer: weight / sum(sums.values()) for answer, weight in sums.items()}

    def __call__(self, texts: list[str]) -> dict[str, Any]:
        rows = [self.pieces(text) for text in texts]
        seconds, weights = timed(lambda: self.next_tokens(rows))
        probabilities = [self.shares(each) for each in weights]
        return {"seconds": seconds, "texts": len(texts), "probabilities": probabilities}


class Loop(LanguageModel):
    """Sorted batches, of which only the last piece meets the answers' rows of the output layer."""

    def __init__(self, model: str, prompt: str, answers: list[str], texts: list[str]):
        import torch
        from transformers import AutoModelForCausalLM

        super().__init__(model, prompt, answers)
        torch.set_flush_denormal(True)
        torch.set_num_threads(CORES)
        torch.set_grad_enabled(False)
        self.tensor = torch.tensor
        self.network = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32).eval()
        self(texts[:1])
        self.about = f"{version('transformers')}, with {self.shared} pieces before each text"

    def next_tokens(self, rows: list[list[int]]) -> list[Weights]:
        tokens = [token for each in self.spellings.values() for token in each]
        answers = self.network.lm_head.weight[tokens]

        def forward(batch: list[int]) -> list[Weights]:
            ids, mask = self.tensor(padded([rows[place] for place in batch]))
            # Padding comes last, so a causal model needs no mask for it.
            states = self.network.model(ids, use_cache=False).last_hidden_state
            logits = states[range(len(batch)), mask.sum(dim=1) - 1] @ answers.T
            return [dict(zip(tokens, row, strict=True)) for row in logits.softmax(dim=1).tolist()]

        batches = sorted_batches(rows, BATCH_PIECES)
        return in_order(batches, map(forward, batches))


class LlamaCpp(LanguageModel):
    """llama-server, on a socket in a folder of our own. The texts are sorted, so that its cache
    has the prompt and whatever else a text shares with the one before."""

    def __init__(
        self,
        model: str,
        prompt: str,
        answers: list[str],
        texts: list[str],
        program: str,
        weights: str,
    ):
        super().__init__(model, prompt, answers)
        self.folder = tempfile.TemporaryDirectory()
        self.address = f"{self.folder.name}/llama.sock"
        options = (
            f"--threads {CORES} --parallel {SLOTS} --ctx-size {SLOTS * SLOT_PIECES} "
            "--cache-type-k f32 --cache-type-v f32 --flash-attn off --cache-ram 0 "
            "--n-gpu-layers 0 --offline"
        )
        command = [program, "--model", weights, "--host", self.address, *options.split()]
        self.server = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        try:
            self.wait_until_ready()
            self.slots = self.best_slots(sorted(texts)[: 3 * SLOTS])
            build = re.sub(r"-.*", "", self.request("GET", "/props")["build_info"])
        except BaseException:
            self.close()
            raise
        self.about = f"{build}, with {self.slots} of its slots"

    def close(self) -> None:
        self.server.terminate()
        self.server.wait()
        self.folder.cleanup()

    def request(self, method: str, path: str, body: object = None) -> Any:
        with closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(self.address)
            connection.request(method, path, None if body is None else json.dumps(body))
            reply = connection.getresponse()
            if reply.status != 200:
                raise OSError(f"llama-server answered {reply.status}: {reply.read()!r}")
            return json.load(reply)

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        while self.server.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                self.request("GET", "/health")
                return
            time.sleep(0.2)
        raise RuntimeError("llama-server did not start")

    def best_slots(self, texts: list[str]) -> int:
        """Several slots make larger products, and one finds more in its cache."""

        def trial(slots: int) -> float:
            self.slots = slots
            self([""] * slots)  # leaves the prompt in each, and nothing of the texts
            return float(self(texts)["seconds"])

        return fastest((1, SLOTS), trial)

    def next_token(self, row: list[int], slot: int) -> Weights:
        question = {"prompt": row, "id_slot": slot, "cache_prompt": True}
        sampling = {"n_predict": 1, "temperature": 0, "n_probs": LIKELIEST}
        reply = self.request("POST", "/completion", question | sampling)
        likeliest = reply["completion_probabilities"][0]["top_logprobs"]
        return {each["id"]: math.exp(each["logprob"]) for each in likeliest}

    def next_tokens(self, rows: list[list[int]]) -> list[Weights]:
        order, count = sorted(range(len(rows)), key=rows.__getitem__), self.slots
        parts = [order[len(rows) * i // count : len(rows) * (i + 1) // count] for i in range(count)]

        def answer(slot: int) -> list[Weights]:
            return [self.next_token(rows[place], slot) for place in parts[slot]]

        with ThreadPoolExecutor(count) as pool:
            return in_order(parts, pool.map(answer, range(count)))
