"""A language model answers a prompt in f32: in a batched loop of transformers, and in llama.cpp."""

import math
import os
import re
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer

from .tuning import CORES, fastest, in_order, padded, sorted_batches, timed

BATCH_PIECES = 1024
CACHE_PIECES = 4096
TEXTS_A_BATCH = (4, 8, 16)

Weights = dict[int, float]  # by token, proportional to its probability


def shared_length(a: list[int], b: list[int]) -> int:
    different = (place for place, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(different, min(len(a), len(b)))


class LanguageModel:
    """An answer's probability is the sum over its spellings, as in feint."""

    def __init__(self, model: str, prompt: str, answers: list[str]):
        self.tokenizer = AutoTokenizer.from_pretrained(model)
        self.prompt = Path(prompt).read_text(encoding="utf-8").rstrip("\n")
        self.spellings = {answer: self.spellings_of(answer) for answer in answers}
        self.tokens = [token for each in self.spellings.values() for token in each]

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
            answer: sum(weights[token] for token in tokens)
            for answer, tokens in self.spellings.items()
        }
        return {answer: weight / sum(sums.values()) for answer, weight in sums.items()}

    def __call__(self, texts: list[str]) -> dict[str, Any]:
        rows = [self.pieces(text) for text in texts]
        self.next_tokens([rows[0][:2]])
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
        self.about = f"{version('transformers')}; the prompt has {len(self.pieces(''))} pieces"

    def next_tokens(self, rows: list[list[int]]) -> list[Weights]:
        answers = self.network.lm_head.weight[self.tokens]

        def forward(batch: list[int]) -> list[Weights]:
            ids, mask = self.tensor(padded([rows[place] for place in batch]))
            # Padding comes last, so a causal model needs no mask for it.
            states = self.network.model(ids, use_cache=False).last_hidden_state
            logits = states[range(len(batch)), mask.sum(dim=1) - 1] @ answers.T
            shares = logits.softmax(dim=1).tolist()
            return [dict(zip(self.tokens, row, strict=True)) for row in shares]

        batches = sorted_batches(rows, BATCH_PIECES)
        return in_order(batches, map(forward, batches))


class LlamaCpp(LanguageModel):
    """The library, as its own multiple-choice benchmarks call it. The prompt stays in the cache,
    and each text of a batch is a sequence that continues it. The texts are sorted, and the pieces
    that several begin with are computed once."""

    def __init__(self, model: str, prompt: str, answers: list[str], texts: list[str], weights: str):
        import llama_cpp

        super().__init__(model, prompt, answers)
        self.llama = llama_cpp
        llama_cpp.llama_backend_init()
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx = settings.n_batch = CACHE_PIECES
        settings.n_seq_max = 1 + max(TEXTS_A_BATCH)
        settings.n_threads = settings.n_threads_batch = CORES
        settings.kv_unified = True
        settings.type_k = settings.type_v = llama_cpp.GGML_TYPE_F32
        settings.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED  # it rounds to f16
        defaults = llama_cpp.llama_model_default_params()
        network = llama_cpp.llama_model_load_from_file(os.fsencode(weights), defaults)
        self.context = network and llama_cpp.llama_init_from_model(network, settings)
        if not self.context:
            raise RuntimeError(f"llama.cpp cannot load {weights}")
        self.cache = llama_cpp.llama_get_memory(self.context)
        self.batch = llama_cpp.llama_batch_init(CACHE_PIECES, 0, settings.n_seq_max)

        def trial(count: int) -> float:
            self.texts_a_batch = count
            return float(self(sorted(texts)[: max(TEXTS_A_BATCH)])["seconds"])

        trial(max(TEXTS_A_BATCH))  # warms it up
        self.texts_a_batch = fastest(TEXTS_A_BATCH, trial)
        features = re.findall(r"(AVX512|AVX2|NEON) = 1", str(llama_cpp.llama_print_system_info()))
        self.about = (
            f"that of llama-cpp-python {llama_cpp.__version__}, built with "
            f"{' and '.join(features) or 'no wide vectors'}, {self.texts_a_batch} texts at once"
        )

    def decode(self, rows: dict[int, list[int]], start: int) -> list[int]:
        """Runs the rows, by sequence, from `start` on. Returns where each one's logits are."""
        sequences_of: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for sequence, row in rows.items():
            for end in range(start, len(row)):
                sequences_of[tuple(row[: end + 1])].append(sequence)
        if len(sequences_of) > CACHE_PIECES:
            raise ValueError("the texts are too long for a batch")
        batch, whole = self.batch, [tuple(row) for row in rows.values()]
        batch.n_tokens = len(sequences_of)
        for place, (pieces, sequences) in enumerate(sequences_of.items()):
            batch.token[place], batch.pos[place] = pieces[-1], len(pieces) - 1
            batch.logits[place] = pieces in whole
            batch.n_seq_id[place] = len(sequences)
            for each, sequence in enumerate(sequences):
                batch.seq_id[place][each] = sequence
        if status := self.llama.llama_decode(self.context, batch):
            raise RuntimeError(f"llama_decode returned {status}")
        return [list(sequences_of).index(row) for row in whole]

    def answer(self, rows: list[list[int]], shared: int) -> list[Weights]:
        """Sequence 0 holds the first `shared` pieces of each row."""
        by_sequence = dict(enumerate(rows, start=1))
        for sequence in by_sequence:
            self.llama.llama_memory_seq_cp(self.cache, 0, sequence, -1, -1)
        places = self.decode(by_sequence, shared)
        logits = [self.llama.llama_get_logits_ith(self.context, place) for place in places]
        weights = [{token: math.exp(each[token]) for token in self.tokens} for each in logits]
        for sequence in by_sequence:
            self.llama.llama_memory_seq_rm(self.cache, sequence, -1, -1)
        return weights

    def next_tokens(self, rows: list[list[int]]) -> list[Weights]:
        order, count = sorted(range(len(rows)), key=rows.__getitem__), self.texts_a_batch
        shared = min(shared_length(rows[order[0]], rows[order[-1]]), len(rows[order[0]]) - 1)
        self.llama.llama_memory_clear(self.cache, False)
        self.decode({0: rows[0][:shared]}, 0)
        batches = [order[first : first + count] for first in range(0, len(rows), count)]
        answers = (self.answer([rows[place] for place in batch], shared) for batch in batches)
        return in_order(batches, answers)
