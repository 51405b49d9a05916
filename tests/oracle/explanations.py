"""Writes explanations.json: what SHAP, `lime` and `transformers` give on families.py's checkpoints.

All of it is in double precision. The `lime` package is handed the samples that feint draws, and
does the rest itself: distances, kernel and regression.
"""

import itertools
import json
from collections.abc import Callable, Iterator
from functools import cache, reduce
from pathlib import Path
from typing import Any

import numpy as np
import shap
import torch
from families import CASES, FOLDER, Auto, Case, classify, encode
from lime.lime_text import LimeTextExplainer

TEXTS = ["so she is good and her work is good too", "he", "no work is so good"]
PERTURBED = "roberta"
LAYERED = ["roberta", "modernbert", "modernbert-mean", "gpt2", "gpt2-answers", "mistral"]
LIME_SAMPLES = 200
BITS = 2**64

Predictor = Callable[[str], Any]


def load(name: str) -> tuple[Case, Any, Any]:
    case = next(each for each in CASES if each.name == name)
    kind = Auto.AutoModelForCausalLM if case.answers else Auto.AutoModelForSequenceClassification
    model = kind.from_pretrained(FOLDER / name, attn_implementation="eager").double().eval()
    return case, model, Auto.AutoTokenizer.from_pretrained(FOLDER / name)


def predictor(case: Case, model: Any, tokenizer: Any) -> Predictor:
    @cache
    def probabilities(text: str) -> Any:
        ids = encode(case, tokenizer, " ".join(text.split()), restrict=False)[0]
        return classify(case, model, tokenizer, ids, None)[0].softmax(0).numpy()

    return probabilities


def shapley_values(predict: Predictor, text: str) -> Any:
    """By SHAP; for a short text it is checked against the mean over every order of the words."""
    words, target = text.split(), predict(text).argmax()

    def worth(keeps: Any) -> float:
        return float(predict(" ".join(itertools.compress(words, keeps)))[target])

    masker = shap.maskers.Independent(np.zeros((1, len(words))))
    explainer = shap.ExactExplainer(lambda rows: np.array([worth(row) for row in rows]), masker)
    values = explainer(np.ones((1, len(words))), silent=True).values[0]
    if len(words) <= 6:
        gains = [
            [worth(np.array(ranks) <= own) - worth(np.array(ranks) < own) for own in ranks]
            for ranks in itertools.permutations(range(len(words)))
        ]
        np.testing.assert_allclose(values, np.mean(gains, axis=0), atol=1e-12)
    return values


def random_key(key: int, counter: int) -> int:
    """As in feint/random.h."""
    bits = (key + (counter + 1) * 0x9E3779B97F4A7C15) % BITS
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % BITS
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % BITS
    return bits ^ bits >> 31


def hash_text(text: str) -> int:
    return reduce(lambda h, b: (h ^ b) * 0x100000001B3 % BITS, text.encode(), 0xCBF29CE484222325)


def deleted_places(words: list[str]) -> Iterator[list[int]]:
    """The words that each of feint's samples but the first lacks, with seed 1."""
    case_key = reduce(random_key, map(hash_text, words), random_key(1, 0))
    for sample in range(1, LIME_SAMPLES):
        key, order = random_key(case_key, sample), list(range(len(words)))
        for i in range(len(words)):
            other = random_key(key, i) % (i + 1)
            order[i], order[other] = order[other], i
        yield order[: 1 + random_key(key, len(words)) % len(words)]


class Replay(np.random.RandomState):
    """Answers the two draws that `lime` makes with given samples."""

    def __init__(self, samples: list[list[int]]) -> None:
        super().__init__(0)
        self.samples = samples

    def randint(self, *_: Any, **__: Any) -> Any:
        return [len(sample) for sample in self.samples]

    def choice(self, *_: Any, **__: Any) -> Any:
        return self.samples.pop(0)


def lime_fit(predict: Predictor, text: str) -> tuple[Any, float]:
    target = int(predict(text).argmax())
    draws = Replay(list(deleted_places(text.split())))
    fit = LimeTextExplainer(
        bow=False, mask_string="", feature_selection="none", random_state=draws
    ).explain_instance(
        text,
        lambda texts: np.array([predict(each) for each in texts]),
        labels=(target,),
        num_samples=LIME_SAMPLES,
    )
    return [weight for _, weight in sorted(fit.local_exp[target])], fit.score


def through_layers(case: Case, model: Any, tokenizer: Any, text: str) -> dict[str, Any]:
    """The rollout by word, and the attention by layer, head and word."""
    words = text.split()
    ids = encode(case, tokenizer, text, restrict=False)[0]
    starred = [" ".join([*words[:i], "*" + w, *words[i + 1 :]]) for i, w in enumerate(words)]
    owns = torch.stack([encode(case, tokenizer, each, restrict=False)[1] for each in starred])
    layers = torch.cat(model(input_ids=ids[None], output_attentions=True).attentions).double()

    identity = torch.eye(len(ids), dtype=torch.double)
    rollout = identity
    for layer in layers:
        rollout = (layer.mean(dim=0) + identity) / 2 @ rollout
    pools_mean = getattr(model.config, "classifier_pooling", None) == "mean"
    read = identity.mean(dim=0) if pools_mean else identity[-1 if case.is_causal else 0]
    return {
        "rollout": rounded(read @ rollout @ owns.double().T),
        "attention": rounded(read @ layers @ owns.double().T),
    }


def rounded(values: Any) -> Any:
    return np.round(np.asarray(values), 9).tolist()


def main() -> None:
    torch.set_grad_enabled(False)
    Auto.logging.disable_progress_bar()
    predict = predictor(*load(PERTURBED))
    fits = [lime_fit(predict, text) for text in TEXTS]
    answers = {
        "texts": TEXTS,
        "shapley": [rounded(shapley_values(predict, text)) for text in TEXTS],
        "lime": [rounded(weights) for weights, _ in fits],
        "r_squared": [rounded(score) for _, score in fits],
        "layered": {name: [through_layers(*load(name), t) for t in TEXTS] for name in LAYERED},
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    main()
