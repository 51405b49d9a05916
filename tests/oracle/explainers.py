"""Writes cases/explainers.json: Captum's attributions on the weights of the stored cases.

For each model and setting, it lists every decision's scores by word. A generator's decisions are
its reference's words and the end, under teacher forcing.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import transformers
from captum.attr import InputXGradient, IntegratedGradients
from models import Decoder, Encoder, Seq2seq, SmallClassifier, classify_with_bert
from safetensors.torch import load_file
from torch import Tensor, nn
from write_cases import CASES, write_json

STEPS = 8


@dataclass
class Decision:
    embedding: nn.Module
    values: nn.Module  # whose output the attention mixes
    unknown: int
    tokens: Tensor
    words: slice  # the tokens that are no specials
    run: Callable[[], tuple[Tensor, Tensor]]  # the logits, and the attention [heads, tokens]
    target: int | None = None  # by default the predicted class

    def output(self, probability: bool, vectors: Tensor) -> Tensor:
        """For Captum: the outputs [1, classes] for these token vectors [1, tokens, D]."""
        with self.embedding.register_forward_hook(lambda _, __, own: vectors.view_as(own)):
            logits = self.run()[0][None]
        return logits.softmax(dim=1) if probability else logits

    def value_norms(self) -> Tensor:
        seen: list[Any] = []
        with self.values.register_forward_hook(lambda _, __, output: seen.append(output)):
            weights = self.run()[1]
        values = seen[0][0] if isinstance(seen[0], tuple) else seen[0]
        by_head = values.reshape(len(self.tokens), len(weights), -1)
        norms: Tensor = (by_head * weights.T[:, :, None]).flatten(1).norm(dim=1)
        return norms

    def scores(self) -> dict[str, Tensor]:
        logits, weights = self.run()
        target = int(logits.argmax()) if self.target is None else self.target
        vectors = self.embedding(self.tokens)[None].detach().requires_grad_()
        zero, unknown = vectors.detach().clone(), vectors.detach().clone()
        zero[0, self.words] = 0
        unknown[0, self.words] = self.embedding(torch.tensor(self.unknown)).detach()

        def gradient(probability: bool) -> Any:
            method = InputXGradient(partial(self.output, probability))
            return method.attribute(vectors, target=target).sum(dim=2)[0]

        def integrated(probability: bool, baseline: Tensor) -> Any:
            method = IntegratedGradients(partial(self.output, probability))
            return method.attribute(
                vectors, baseline, target, None, STEPS, "riemann_middle", internal_batch_size=1
            ).sum(dim=2)[0]

        by_token = {
            "attention": weights.mean(dim=0),
            "value-norm": self.value_norms(),
            "gradient-logit": gradient(False),
            "gradient-probability": gradient(True),
            "integrated-zero-logit": integrated(False, zero),
            "integrated-unknown-probability": integrated(True, unknown),
        }
        return {name: scores[self.words].detach() for name, scores in by_token.items()}


def load(name: str, make: Callable[[dict[str, Any]], nn.Module]) -> tuple[Any, dict[str, Any]]:
    facts = json.loads((CASES / f"{name}.json").read_text())
    model = make(facts)
    stored = load_file(CASES / f"{name}.safetensors")
    model.load_state_dict({key: stored[key] for key, _ in model.named_parameters()})
    return model.eval(), facts


def small_decisions(name: str, hidden: int) -> Iterator[Decision]:
    model, facts = load(name, lambda _: SmallClassifier(9, 5, hidden, 3, learned=True))
    for tokens in map(torch.tensor, facts["tokens"]):
        values = model.lstm or model.embedding
        yield Decision(model.embedding, values, 0, tokens, slice(None), partial(model, tokens))


def make_bert(facts: dict[str, Any]) -> Any:
    classifiers: Any = transformers.AutoModelForSequenceClassification
    config = transformers.AutoConfig.for_model(**facts["config"], num_labels=3)
    return classifiers.from_config(config, attn_implementation="eager")


def bert_decisions() -> Iterator[Decision]:
    model, facts = load("bert", make_bert)
    values = model.bert.encoder.layer[-1].attention.self.value
    for ids, marks in zip(facts["tokens"], facts["impermissible"], strict=True):
        tokens = torch.tensor(ids)
        run = partial(classify_with_bert, model, tokens, torch.tensor(marks), True, False)
        yield Decision(model.get_input_embeddings(), values, 1, tokens, slice(1, -1), run)


def one_step(model: Seq2seq, source: Tensor, target: Tensor, step: int) -> tuple[Tensor, Tensor]:
    logits, weights = model(source, target, forced=True)
    return logits[step], weights[step][None]


def seq2seq_decisions() -> Iterator[Decision]:
    model, facts = load(
        "seq2seq-additive", lambda _: Seq2seq(Encoder(9, 3, 4, 6), Decoder(10, 5, 8, 6, "additive"))
    )
    encoder = model.encoder
    for ids, target in zip(facts["source"], facts["target"], strict=True):
        source = torch.tensor(ids)
        for step, word in enumerate(target[1:]):
            run = partial(one_step, model, source, torch.tensor(target), step)
            yield Decision(encoder.embedding, encoder.rnn, 3, source, slice(1, -1), run, word)


def main() -> None:
    torch.set_default_dtype(torch.float64)
    models = {
        "embedding-attention": small_decisions("embedding-attention", 0),
        "bilstm-attention": small_decisions("bilstm-attention", 3),
        "bert": bert_decisions(),
        "seq2seq-additive": seq2seq_decisions(),
    }
    answers: dict[str, list[Tensor]] = {}
    for model, decisions in models.items():
        for decision in decisions:
            for setting, scores in decision.scores().items():
                answers.setdefault(f"{model}/{setting}", []).append(scores)
    write_json("explainers", answers)


if __name__ == "__main__":
    main()
