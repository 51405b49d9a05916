"""Compares a run of the `openai` model with the same language model in transformers.

    python tests/outside/compare_chat.py FEINT RUN MODEL PROMPT <TEXTS

It prints each text's greatest difference in probability, and fails if one passes 0.01.
"""

import json
import subprocess
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def reference(model, tokenizer, message, answers):
    """Each answer's share among the first tokens, of the whole vocabulary, that spell one."""
    turn = [{"role": "user", "content": message}]
    inputs = tokenizer.apply_chat_template(turn, add_generation_prompt=True, return_tensors="pt")
    with torch.no_grad():
        first = model(**inputs).logits[0, -1].softmax(0)
    spellings = [[a.lower(), a.capitalize(), a.upper()] for a in answers]
    weights = []
    for forms in spellings:
        pieces = [tokenizer.encode(space + form) for form in forms for space in ("", " ")]
        weights.append(sum(first[ids[0]].item() for ids in pieces if len(ids) == 1))
    return [weight / sum(weights) for weight in weights]


def main(feint, run, name, prompt):
    texts = sys.stdin.read().splitlines()
    printed = subprocess.check_output([feint, "predict", run], input="\n".join(texts), text=True)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(name)
    template = Path(prompt).read_text(encoding="utf-8").rstrip("\n")
    differences = []
    for text, line in zip(texts, printed.splitlines(), strict=True):
        answer = json.loads(line)
        if answer["prediction"] is None:
            print("none  ", text)
            continue
        got = answer["probabilities"]
        wanted = reference(model, tokenizer, template.replace("{text}", text), list(got))
        differences.append(max(abs(a - b) for a, b in zip(got.values(), wanted, strict=True)))
        print(f"{differences[-1]:.4f}", text)
    sys.exit(not (differences and all(each <= 0.01 for each in differences)))


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
