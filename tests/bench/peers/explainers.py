"""Captum and SHAP on DistilBERT in transformers. No gradient of a weight is computed."""

from importlib.metadata import version
from itertools import compress
from typing import Any

import numpy as np
import torch
from tokenizers import BertWordPieceTokenizer
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from .tuning import CORES, in_order, padded, sorted_batches, timed

BATCH_PIECES = 1024


class Explainer:
    package: str

    def __init__(self, model: str):
        torch.set_flush_denormal(True)
        torch.set_num_threads(CORES)
        self.network = AutoModelForSequenceClassification.from_pretrained(model).eval()
        self.network.requires_grad_(False)
        self.tokenizer = BertWordPieceTokenizer(f"{model}/vocab.txt")
        self.about = version(self.package)

    def explain(self, words: list[str]) -> list[float]:
        """Each word's score for the likeliest class."""
        raise NotImplementedError

    def __call__(self, texts: list[str]) -> dict[str, Any]:
        self.explain(["a", "quiet", "film"])
        seconds, scores = timed(lambda: [self.explain(text.split()) for text in texts])
        return {"seconds": seconds, "scores": scores}


class Captum(Explainer):
    """All steps of a text are one batch. Special tokens keep their vectors in the baseline."""

    package = "captum"

    def __init__(self, model: str, steps: int):
        from captum.attr import IntegratedGradients

        self.steps = steps
        self.method = IntegratedGradients(lambda x: self.network(inputs_embeds=x).logits)
        super().__init__(model)

    def explain(self, words: list[str]) -> list[float]:
        pieces = self.tokenizer.encode(words, is_pretokenized=True)
        vectors = self.network.get_input_embeddings()(torch.tensor([pieces.ids]))
        baseline = vectors * torch.tensor(pieces.special_tokens_mask)[:, None]
        target = self.network(inputs_embeds=vectors).logits.argmax().item()
        scores = self.method.attribute(
            vectors, baseline, target, None, self.steps, "riemann_middle"
        )
        word_ids = torch.tensor(pieces.word_ids[1:-1])
        return list(np.bincount(word_ids, scores[0, 1:-1].sum(dim=1).detach(), len(words)).tolist())


class Shap(Explainer):
    """Its exact explainer hands over all subsets at once, which are then sorted into batches."""

    package = "shap"

    @torch.inference_mode()
    def probabilities(self, rows: list[list[int]]) -> Tensor:
        batches = sorted_batches(rows, BATCH_PIECES)
        inputs = (torch.tensor(padded([rows[place] for place in batch])) for batch in batches)
        logits = [self.network(ids, mask).logits for ids, mask in inputs]
        return torch.stack(in_order(batches, logits)).softmax(dim=1)

    def explain(self, words: list[str]) -> list[float]:
        import shap

        pieces = [self.tokenizer.encode(word, add_special_tokens=False).ids for word in words]
        first, last = self.tokenizer.encode("").ids

        def worth(masks: Any) -> Any:
            rows = [[first, *sum(compress(pieces, mask), []), last] for mask in masks]
            return self.probabilities(rows).double().numpy()

        everything = np.ones((1, len(words)))
        found = shap.ExactExplainer(worth, 0 * everything)(everything, silent=True)
        whole = found.base_values[0] + found.values[0].sum(axis=0)
        return list(found.values[0, :, whole.argmax()].tolist())
