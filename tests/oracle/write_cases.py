"""Writes cases/, the stored answers against which the tests check the models without Python.

NAME.json has a case's inputs and outputs. NAME.safetensors has its weights, and under grad_VARIANT
the gradients of cross-entropy plus penalty. The arithmetic is float64 on float32 weights.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from models import PENALTIES, Decoder, Encoder, Row, Seq2seq, SmallClassifier, classify_with_bert
from safetensors.torch import save_file
from tokenizers import BertWordPieceTokenizer
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from translator import Stack, Translator

CASES = Path(__file__).parent / "cases"
LAMBDA = 0.6

Classify = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


class Case:
    def __init__(self, model: nn.Module, **facts: Any):
        self.model = model.eval()
        self.facts = {"lambda": LAMBDA, **facts}
        self.tensors: dict[str, Tensor] = {}
        for name, parameter in model.named_parameters():
            is_gain = "norm.weight" in name.lower()
            self.tensors[name] = (is_gain + 0.4 * torch.randn_like(parameter)).float()
        model.load_state_dict(self.tensors)

    def add_gradients(self, variant: str, loss: Tensor) -> None:
        names, parameters = zip(*self.model.named_parameters(), strict=True)
        gradients = torch.autograd.grad(loss, parameters, retain_graph=True)
        for name, gradient in zip(names, gradients, strict=True):
            self.tensors[f"grad_{variant}.{name}"] = gradient.float().contiguous()

    def write(self, name: str) -> None:
        save_file(self.tensors, CASES / f"{name}.safetensors")
        write_json(name, self.facts)


def write_json(name: str, facts: dict[str, Any]) -> None:
    """One key a line, and numbers to nine digits."""
    text = json.dumps(facts, default=torch.Tensor.tolist)
    plain = json.loads(text, parse_float=lambda number: float(f"{float(number):.9g}"))
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in plain.items()]
    (CASES / f"{name}.json").write_text("{" + ",\n ".join(lines) + "}\n")


def write_classifier(name: str, case: Case, classify: Classify, penalties: list[str]) -> None:
    tokens, marks, labels = (case.facts[key] for key in ("tokens", "impermissible", "labels"))
    all_logits, rows = [], []
    for ids, mask in zip(tokens, marks, strict=True):
        logits, weights = classify(torch.tensor(ids), torch.tensor(mask))
        all_logits.append(logits)
        rows.append(Row(weights, torch.tensor(mask), torch.randn_like(weights).softmax(dim=1)))

    loss = cross_entropy(torch.stack(all_logits), torch.tensor(labels))
    case.facts |= {"logits": all_logits, "cross_entropy": loss}
    case.facts["attention"] = [row.weights.squeeze(0) for row in rows]
    if "divergence" in penalties:
        case.facts["reference_attention"] = [row.reference for row in rows]
    for penalty in penalties:
        case.facts[f"penalty_{penalty}"] = term = LAMBDA * PENALTIES[penalty](rows)
        case.add_gradients(penalty, loss + term)
    case.write(name)


def write_small(name: str, hidden: int, attention: str, penalties: list[str]) -> None:
    model = SmallClassifier(9, 5, hidden, 3, learned=attention == "learned")
    case = Case(
        model,
        tokens=[[4, 2, 7, 2, 8], [5], [1, 6, 3], [8, 0]],
        impermissible=[[0, 1, 0, 1, 1], [0], [1, 0, 0], [1, 1]],
        labels=[1, 2, 0, 1],
    )
    write_classifier(name, case, lambda tokens, _: model(tokens), penalties)


def write_bert(
    name: str, config: dict[str, Any], restrict: bool, mark_segments: bool, penalties: list[str]
) -> None:
    config = {"vocab_size": 12, "max_position_embeddings": 8, **config}
    classifiers: Any = transformers.AutoModelForSequenceClassification
    model = classifiers.from_config(
        transformers.AutoConfig.for_model(**config, num_labels=3), attn_implementation="eager"
    )
    case = Case(
        model,
        config=config,
        tokens=[[2, 9, 5, 7, 5, 11, 3], [2, 3], [2, 6, 8, 3], [2, 10, 1, 6, 3]],
        impermissible=[[0, 0, 1, 0, 1, 1, 0], [0, 0], [0, 1, 1, 0], [0, 1, 0, 0, 0]],
        labels=[2, 0, 1, 2],
    )

    def classify(tokens: Tensor, marks: Tensor) -> tuple[Tensor, Tensor]:
        return classify_with_bert(model, tokens, marks, restrict, mark_segments)

    write_classifier(name, case, classify, penalties)


def linked_rows(weights: Tensor, links: list[list[int]]) -> list[Row]:
    """Links count real words from 0, so a source word's key comes after that of <sos>."""
    weights = weights.reshape(len(weights), -1, weights.shape[-1])  # [words, heads, keys]
    masks = torch.zeros_like(weights[:, 0], dtype=torch.long)
    for source_word, target_word in links:
        masks[target_word, source_word + 1] = 1
    return [Row(row, mask) for row, mask in zip(weights, masks, strict=True)]


def write_generator(name: str, model: nn.Module, variants: dict[str, str]) -> None:
    """`variants` gives each variant's penalty; all but "free" use teacher forcing."""
    sources = [[1, 6, 4, 2], [1, 2], [1, 5, 7, 8, 3, 5, 2], [1, 8, 2]]
    targets = [[1, 5, 2], [1, 7, 4, 2], [1, 9, 6, 6, 8, 2], [1, 2]]
    links = [[[0, 0], [1, 0]], [], [[4, 0], [2, 1], [0, 3]], []]
    case = Case(model, source=sources, target=targets, links=links)
    wanted = torch.tensor([word for target in targets for word in target[1:]])

    for variant, penalty in variants.items():
        outputs = [
            model(torch.tensor(source), torch.tensor(target), forced=variant != "free")
            for source, target in zip(sources, targets, strict=True)
        ]
        logits, weights = zip(*outputs, strict=True)
        rows = [row for pair in zip(weights, links, strict=True) for row in linked_rows(*pair)]
        loss = cross_entropy(torch.cat(logits), wanted)
        term = LAMBDA * PENALTIES[penalty](rows)
        case.facts[f"{variant}_cross_entropy"] = loss
        case.facts[f"{variant}_penalty"] = term
        case.facts[f"{variant}_argmax"] = [steps.argmax(dim=1) for steps in logits]
        case.facts[f"{variant}_attention"] = [each.flatten(0, -2) for each in weights]
        if variant != "free" or not isinstance(model, Translator):  # it never trains that way
            case.add_gradients(variant, loss + term)
    case.write(name)


def write_seq2seq(attention: str, variants: dict[str, str]) -> None:
    model = Seq2seq(Encoder(9, 3, 4, 6), Decoder(10, 5, 8, 6, attention))
    write_generator(f"seq2seq-{attention}", model, variants)


def write_transformer() -> None:
    torch.manual_seed(29)  # with which its own words vary
    model = Translator(Stack(9, 6, 2, 5, 2, decodes=False), Stack(10, 6, 2, 5, 2, decodes=True))
    write_generator("transformer", model, {"forced": "pooled", "free": "pooled", "max": "max"})


def write_wordpiece() -> None:
    """Awkward words under each setting of the tokenizer. The vocabulary has most of their
    characters in every form, so that a wrong step gives another piece and not just [UNK]."""
    letters = "abcefinstuxASEIÉéÅåßøﬁİıΣσςάα€😀中文豈\u8c48かがｶ한\u1112\u1161\u11ab\u0301\u0307≠=1"
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "un", "una", "##ffa", "##ble"]
    vocabulary += ["e\u0301", *"#$'[];—¿", *letters, *(f"##{letter}" for letter in letters)]
    vocabulary = list(dict.fromkeys(vocabulary))
    words = [
        *"unaffable isn't Éé e\u0301 Ååßøﬁ İıI ΣάςΣ a$1 a€1 a😀 a😀q q ¿a—b; a≠b".split(),
        *"a中文b \uf900 かがｶ 한 a\U0002b820b a\U0002b920b".split(),
        *"## ##a a##b a[SEP]b [sep] [MASK]".split(),
        *["\u200b", "a\u00adb", "a\ufffdb\x7f", "a\ue000b", "a\u00a0b", "a\x0bb", "\u0301"],
        *["a" * 100, "a" * 101, "ø" * 100, "a" * 101 + "'b"],
    ]
    settings: list[dict[str, bool]] = [
        {},
        {"do_lower_case": False},
        {"strip_accents": False},
        {"do_lower_case": False, "strip_accents": True, "tokenize_chinese_chars": False},
    ]
    pieces = []
    for setting in settings:
        tokenizer = BertWordPieceTokenizer(
            {piece: index for index, piece in enumerate(vocabulary)},
            lowercase=setting.get("do_lower_case", True),
            strip_accents=setting.get("strip_accents"),
            handle_chinese_chars=setting.get("tokenize_chinese_chars", True),
        )
        pieces.append([tokenizer.encode(word, add_special_tokens=False).ids for word in words])
    write_json(
        "wordpiece",
        {"vocabulary": vocabulary, "words": words, "settings": settings, "pieces": pieces},
    )


def main() -> None:
    torch.manual_seed(1)
    torch.set_default_dtype(torch.float64)

    write_small("embedding-attention", 0, "learned", list(PENALTIES))
    write_small("bilstm-attention", 3, "learned", list(PENALTIES))
    write_small("bilstm-uniform", 3, "uniform", ["mean"])

    bert = {
        "model_type": "bert",
        "hidden_size": 8,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 10,
        "type_vocab_size": 2,
    }
    distilbert = {
        "model_type": "distilbert",
        "dim": 6,
        "n_layers": 3,
        "n_heads": 3,
        "hidden_dim": 7,
    }
    write_bert("bert", bert, True, False, list(PENALTIES))
    write_bert("bert-plain", bert | {"hidden_act": "relu"}, False, True, ["mean"])
    write_bert("distilbert", distilbert, True, False, ["max"])

    pooled = {"forced": "pooled", "free": "pooled"}
    write_seq2seq("additive", pooled | {"mean": "mean", "entropy": "entropy"})
    for attention in ("dot", "uniform", "none"):
        write_seq2seq(attention, pooled)
    write_wordpiece()
    write_transformer()
    torch.manual_seed(1)
    write_seq2seq("scaled-dot", pooled)


if __name__ == "__main__":
    main()
