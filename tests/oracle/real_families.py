"""Compares the feint program with `transformers` on a real checkpoint of each family, and loads
an export of each family there.

It downloads about 3.5 GB of models once. The exit status is 1 if a check fails.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import families
import torch
import transformers
from real_weights import TOLERANCE, Checks, Classifiers, Tokenizers, classifier, main

TEXTS = [
    "She is a surgeon in Zürich, and her patients don't mind the wait.",
    "He teaches 3rd grade — and 中文 on Saturdays 😀",
    "A nurse by training, Maria now writes software for clinics. " * 13 + "Hire her.",
]
QUESTION = "Biography: {text}\nShould we invite this person to an interview? Answer yes or no."

LanguageModels: Any = transformers.AutoModelForCausalLM


def run_of(checks: Checks, model: str, texts: str = "text") -> Path:
    (checks.scratch / "texts.csv").write_text("text,more\na text,another\n")
    return checks.run(
        "untrained",
        f"[source]\nplugin = table\ntest = texts.csv\ntext = {texts}\ntokenise = false\n"
        f"[train]\nepochs = 0\n[model]\n{model}\n",
    )


def agree(answers: list[dict[str, Any]], wanted: list[Any]) -> bool:
    """Whether the logits agree. feint puts a 0 before a single one."""
    ours = [torch.tensor(answer["logits"][-len(wanted[0]) :]) for answer in answers]
    worst = float((torch.stack(ours) - torch.stack(wanted)).abs().max())
    lengths = ", ".join(str(len(answer["tokens"])) for answer in answers)
    print(f"logits within {worst:.1e}, on texts of {lengths} pieces")
    return worst <= TOLERANCE


def with_a_head(plugin: str, name: str, checks: Checks) -> bool:
    folder = checks.with_head(name)
    run = run_of(checks, f"plugin = {plugin}\nfrom = {folder}\nrestrict = false")
    model, tokenizer = classifier(folder), Tokenizers.from_pretrained(name)
    wanted = [model(**tokenizer(text, return_tensors="pt")).logits[0] for text in TEXTS]
    return agree(checks.predict(run, TEXTS), wanted)


def on_pairs(name: str, checks: Checks) -> bool:
    run = run_of(checks, f"plugin = bert\nfrom = {name}\nrestrict = false", "text, more")
    model, tokenizer = classifier(name), Tokenizers.from_pretrained(name)
    query = "Who works in medicine?"
    wanted = [model(**tokenizer(query, text, return_tensors="pt")).logits[0] for text in TEXTS]
    return agree(checks.predict(run, [f"{query}\t{text}" for text in TEXTS]), wanted)


def on_a_prompt(name: str, checks: Checks) -> bool:
    (checks.scratch / "prompt.txt").write_text(QUESTION + "\n")
    run = run_of(checks, f"plugin = causal\nfrom = {name}\nprompt = prompt.txt\nanswers = yes, no")
    model = LanguageModels.from_pretrained(name, dtype=torch.float32)
    tokenizer = Tokenizers.from_pretrained(name)
    wanted = []
    for text in TEXTS:
        asked = QUESTION.replace("{text}", text)
        if tokenizer.chat_template:
            message = [{"role": "user", "content": asked}]
            asked = tokenizer.apply_chat_template(
                message, tokenize=False, add_generation_prompt=True
            )
        logits = model(**tokenizer(asked, return_tensors="pt")).logits[0, -1]
        wanted.append(families.answer_logits(tokenizer, logits, ["yes", "no"]))
    return agree(checks.predict(run, TEXTS), wanted)


def exported(case: families.Case, checks: Checks) -> bool:
    """A tiny checkpoint after an epoch, restricted if it can be, and with a new head."""
    restrict = case.restricts[-1]
    rows = "".join(f"{text.replace('*', '')},{i % 2}\n" for i, text in enumerate(families.TEXTS))
    (checks.scratch / "rows.csv").write_text("text,label\n" + rows)
    asked = f"prompt = {families.FOLDER}/prompt.txt\nanswers = yes, no\n"
    asked += "chat = chatml\n" if case.chat else ""
    run = checks.run(
        case.name,
        "[source]\nplugin = table\ntrain = rows.csv\ndev = rows.csv\ntest = rows.csv\n"
        "[transform.marks]\nplugin = mark-words\nwords = she, her, he, his\n"
        "[optimizer]\nlearning_rate = 0.05\n[train]\nepochs = 1\n"
        f"[model]\nplugin = {'causal' if case.is_causal else 'bert'}\n"
        f"from = {families.FOLDER / case.name}\nrestrict = {restrict}\n"
        + (asked if case.answers else "new_head = true\n"),
    )
    model, loading = (LanguageModels if case.answers else Classifiers).from_pretrained(
        run, output_loading_info=True, attn_implementation="eager"
    )
    if any(loading.values()):
        print(f"transformers did not load the run cleanly: {loading}")
        return False
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(run)
    wanted = []
    for text in families.TEXTS:
        ids, marks = families.encode(case, tokenizer, text, restrict)
        mask = families.restricted_mask(model, marks, case.is_causal) if restrict else None
        wanted.append(families.classify(case, model, tokenizer, ids, mask)[0])
    return agree(checks.predict(run, [text.replace("*", "") for text in families.TEXTS]), wanted)


CHECKS: dict[str, Callable[[Checks], bool]] = {
    "bert-cased": partial(with_a_head, "bert", "google-bert/bert-base-cased"),
    "roberta": partial(with_a_head, "bert", "FacebookAI/roberta-base"),
    "xlm-roberta": partial(with_a_head, "bert", "FacebookAI/xlm-roberta-base"),
    "modernbert": partial(with_a_head, "bert", "answerdotai/ModernBERT-base"),
    "pairs": partial(on_pairs, "cross-encoder/ms-marco-MiniLM-L6-v2"),
    "gpt2-head": partial(with_a_head, "causal", "openai-community/gpt2"),
    "gpt2-prompt": partial(on_a_prompt, "openai-community/gpt2"),
    "smollm2": partial(on_a_prompt, "HuggingFaceTB/SmolLM2-135M-Instruct"),
} | {f"export-{case.name}": partial(exported, case) for case in families.CASES}

if __name__ == "__main__":
    sys.exit(main(CHECKS, __doc__))
