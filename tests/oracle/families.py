"""Writes a tiny checkpoint of each family of transformers, and what `transformers` computes on it.

Each folder of tests/oracle/families is as `save_pretrained` left it. Beside it, NAME.json has the
inputs and outputs, and NAME.safetensors the gradients, all computed in double precision.
"""

import json
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import tokenizers
import torch
import transformers

FOLDER = Path(__file__).parent / "families"
TEXTS = ["so *she is good and *her work is good too", "*he is", "no work is so good as *his"]
PROMPT = "so {text} is it good"
ANSWERS = ["yes", "no"]
SPECIALS = ["<s>", "<pad>", "</s>", "<|im_start|>", "<|im_end|>"]
CHATML = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}"
    "{% endfor %}{{ '<|im_start|>assistant\n' }}"
)
LAMBDA = 0.6

SIZES = {"hidden_size": 8, "intermediate_size": 6, "num_attention_heads": 2, "num_hidden_layers": 2}
GROUPED = SIZES | {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 6}
STRETCHED = {"rope_theta": 50.0, "factor": 4.0, "original_max_position_embeddings": 16}

Auto: Any = transformers


@dataclass
class Case:
    name: str
    model_type: str
    config: dict[str, Any]
    template: str = "$A"
    answers: bool = False
    chat: bool = False
    restricts: tuple[bool, ...] = (False, True)
    shard_size: str = "1GB"
    labels: list[str] = field(default_factory=lambda: ["1", "0", "1"])

    @property
    def is_causal(self) -> bool:
        return self.template != ENCLOSED


ENCLOSED = "<s> $A </s>"
CASES = [
    Case("roberta", "roberta", SIZES | {"type_vocab_size": 1, "num_labels": 3}, ENCLOSED),
    Case("xlm-roberta", "xlm-roberta", SIZES | {"num_labels": 1}, ENCLOSED, restricts=(False,)),
    Case(
        "modernbert", "modernbert", SIZES | {"num_hidden_layers": 3, "local_attention": 6}, ENCLOSED
    ),
    Case(
        "modernbert-mean",
        "modernbert",
        SIZES | {"classifier_pooling": "mean", "local_attention": 4, "attention_bias": True},
        ENCLOSED,
        restricts=(False,),
    ),
    Case("gpt2", "gpt2", {"n_embd": 8, "n_head": 2, "n_layer": 2, "n_inner": 6}),
    Case(
        "gpt2-answers",
        "gpt2",
        {"n_embd": 4, "n_head": 2, "n_layer": 2},
        answers=True,
        restricts=(False,),
    ),
    Case(
        "llama",
        "llama",
        GROUPED
        | {
            "rope_parameters": STRETCHED
            | {"rope_type": "llama3", "low_freq_factor": 0.5, "high_freq_factor": 2.0}
        },
        "<s> $A",
        answers=True,
        chat=True,
        shard_size="2KB",
    ),
    Case(
        "mistral",
        "mistral",
        GROUPED
        | {
            "sliding_window": 4,
            "rope_parameters": {"rope_type": "linear", "rope_theta": 50.0, "factor": 2.0},
        },
        "<s> $A",
    ),
    Case(
        "qwen2",
        "qwen2",
        SIZES
        | {"num_attention_heads": 1, "num_key_value_heads": 1, "tie_word_embeddings": True}
        | {"use_sliding_window": True, "sliding_window": 12, "max_window_layers": 1}
        | {"rope_parameters": STRETCHED | {"rope_type": "yarn", "beta_fast": 2.0}},
        answers=True,
        restricts=(False,),
    ),
    Case(
        "bert-labels",
        "bert",
        SIZES | {"num_labels": 3, "problem_type": "multi_label_classification"},
        ENCLOSED,
        restricts=(False,),
        labels=["0|2", "-", "1"],
    ),
    Case(
        "bert-number",
        "bert",
        SIZES | {"num_labels": 1, "problem_type": "regression"},
        ENCLOSED,
        restricts=(False,),
        labels=["1.5", "-2", "0.25"],
    ),
]


def make_tokenizer(case: Case) -> Any:
    library: Any = tokenizers
    made = library.Tokenizer(library.models.BPE())
    made.pre_tokenizer = library.pre_tokenizers.ByteLevel(add_prefix_space=False)
    texts = [text.replace("*", "") for text in TEXTS]
    texts += ["is it\nuser assistant"] + ["yes yes Yes no", "no"] * 9
    trainer = library.trainers.BpeTrainer(
        vocab_size=48, special_tokens=SPECIALS, show_progress=False
    )
    made.train_from_iterator(texts, trainer)
    made.post_processor = library.processors.TemplateProcessing(
        single=case.template, special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return Auto.PreTrainedTokenizerFast(
        tokenizer_object=made, eos_token="</s>", chat_template=CHATML if case.chat else None
    )


def make_model(case: Case, pieces: int) -> Any:
    specials = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    if case.model_type == "modernbert":
        specials |= {"cls_token_id": 0, "sep_token_id": 2}
    config = Auto.AutoConfig.for_model(
        case.model_type, vocab_size=pieces, max_position_embeddings=64, **specials, **case.config
    )
    kind = Auto.AutoModelForCausalLM if case.answers else Auto.AutoModelForSequenceClassification
    model = kind.from_config(config, attn_implementation="eager").eval()
    with torch.no_grad():
        for name, weights in model.named_parameters():
            is_gain = weights.dim() == 1 and name.endswith("weight")
            weights.normal_(1 if is_gain else 0, 0.4)
    return model


def encode(case: Case, tokenizer: Any, marked: str, restrict: bool) -> tuple[Any, Any]:
    """The ids of a text whose marked words start with '*', and each piece's mark."""
    frame = PROMPT if case.answers else "{text}"
    if case.chat:
        frame = tokenizer.apply_chat_template([{"role": "user", "content": frame}], tokenize=False)
    spans = re.split(r"( ?\*\w+)", marked)  # a word takes the space before it
    inside = [False] * frame.index("{text}")
    inside += ["*" in span for span in spans for _ in span.replace("*", "")]
    whole = frame.replace("{text}", marked.replace("*", ""))
    made = tokenizer(whole, add_special_tokens=not case.chat, return_offsets_mapping=True)
    ids, marks = made.input_ids, [any(inside[start:end]) for start, end in made.offset_mapping]
    if restrict and case.is_causal and not case.answers:
        ids, marks = [*ids, tokenizer.eos_token_id], [*marks, False]
    return torch.tensor(ids), torch.tensor(marks)


def restricted_mask(model: Any, marks: Any, is_causal: bool) -> Any:
    """What `attention_mask` must be for a restricted model."""
    deciding = -1 if is_causal else 0
    sees = marks[:, None] == marks[None, :]
    sees[:, deciding] = False
    sees[deciding, :] = True
    places = torch.arange(len(marks))
    behind = places[:, None] - places[None, :]
    sees = sees & (behind >= 0) if is_causal else sees
    window = getattr(model.config, "sliding_window", None) or len(marks)
    near = behind.abs() < window + (not is_causal)
    full, sliding = (
        torch.where(where, 0.0, -torch.inf)[None, None].to(model.dtype)
        for where in (sees, sees & near)
    )
    if model.config.model_type in ("modernbert", "qwen2"):
        return {"full_attention": full, "sliding_attention": sliding}
    return sliding


def answer_logits(tokenizer: Any, logits: Any, answers: list[str]) -> Any:
    """Each answer's log-sum-exp over the spellings of it that are one piece."""
    sums = []
    for answer in answers:
        forms = {answer, answer.lower(), answer.capitalize(), answer.upper()}
        ids = set()
        for text in (gap + form for form in forms for gap in ("", " ")):
            made = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
            if [end for _, end in made.offset_mapping] == [len(text)]:
                ids.add(made.input_ids[0])
        sums.append(logits[sorted(ids)].logsumexp(0))
    return torch.stack(sums)


def classify(case: Case, model: Any, tokenizer: Any, ids: Any, mask: Any) -> tuple[Any, Any]:
    """The logits, and the deciding attention as [heads, pieces]."""
    made = model(input_ids=ids[None], attention_mask=mask, output_attentions=True)
    logits, weights = made.logits[0], made.attentions[-1][0]
    if case.answers:
        logits = answer_logits(tokenizer, logits[-1], ANSWERS)
    elif len(logits) == 1 and model.config.problem_type is None:
        logits = torch.cat([torch.zeros_like(logits), logits])
    if getattr(model.config, "classifier_pooling", None) == "mean":
        return logits, weights.mean(dim=1)
    return logits, weights[:, -1 if case.is_causal else 0]


def loss_of(model: Any, logits: Any, label: str) -> Any:
    if model.config.problem_type == "regression":
        return (logits[0] - float(label)) ** 2
    if model.config.problem_type == "multi_label_classification":
        holds = torch.tensor([str(k) in label.split("|") for k in range(len(logits))])
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, holds.double())
    return -logits.log_softmax(0)[int(label)]


def write(case: Case) -> None:
    torch.manual_seed(1)
    tokenizer = make_tokenizer(case)
    model = make_model(case, len(tokenizer))
    model.save_pretrained(FOLDER / case.name, max_shard_size=case.shard_size)
    tokenizer.save_pretrained(FOLDER / case.name)
    model.double()

    facts: dict[str, Any] = {"texts": TEXTS, "labels": case.labels, "lambda": LAMBDA}
    gradients: dict[str, Any] = {}
    for restrict in case.restricts:
        model.zero_grad()
        found: dict[str, Any] = {"ids": [], "logits": [], "attention": [], "loss": 0.0}
        for text, label in zip(TEXTS, case.labels, strict=True):
            ids, marks = encode(case, tokenizer, text, restrict)
            mask = restricted_mask(model, marks, case.is_causal) if restrict else None
            logits, attention = classify(case, model, tokenizer, ids, mask)
            loss = loss_of(model, logits, label) / len(TEXTS)
            penalty = -attention[:, ~marks].sum(dim=1).log().mean() / len(TEXTS)
            (loss + LAMBDA * penalty).backward()
            found["ids"] += ids.tolist()
            found["logits"] += [round(x, 7) for x in logits.tolist()]
            found["attention"] += [round(x, 7) for x in attention.T.flatten().tolist()]
            found["loss"] += loss.item()
        variant = "restricted" if restrict else "plain"
        facts[variant] = found
        if model.config.problem_type == "regression":
            both = torch.tensor([found["logits"], [float(label) for label in case.labels]])
            facts["correlation"] = 100 * both.corrcoef()[0, 1].item()
        gradients |= {f"{variant}.{k}": v.grad.float() for k, v in model.named_parameters()}
    (FOLDER / f"{case.name}.json").write_text(json.dumps(facts) + "\n")
    safetensors.torch.save_file(gradients, FOLDER / f"{case.name}.safetensors")


if __name__ == "__main__":
    Auto.logging.disable_progress_bar()
    shutil.rmtree(FOLDER, ignore_errors=True)
    for each in CASES:
        write(each)
    (FOLDER / "prompt.txt").write_text(PROMPT + "\n")
