"""Stores what the original tools make of the text metrics' options, and of comparisons.

    python tests/oracle/comparisons.py [--corpora N] [--seed N] [--out FILE]

tests/unit/text_metrics.c, tests/cli/bootstrap.c and tests/unit/baselines.c hold feint to them.
"""

import argparse
import json
import logging
import random
import warnings
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from compare_mt.scorers import BleuScorer
from compare_mt.sign_utils import eval_with_paired_bootstrap
from nltk.translate.bleu_score import corpus_bleu
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics.bleu import BLEU
from scipy.stats import ttest_rel
from statsmodels.stats.multitest import multipletests
from text_metrics import VOCABULARIES, WhiteSpaceTokenizer, generate, vary

MORE_VOCABULARIES = [
    "我们 去 河边 。 \uff0c 3.5 .5 5. “好” — … € → ⩭ ⩮ 𠀀𠀁 龻 龼 かな 한글 \uff21\uff11 &amp; a-b",
    "¿qué? 1,5 ½. .½ ٣,٤ «1» 2… ©x 5€ a·b 1-2 -1 2020. ¡¡ 。1 ± 1.。 n\u0303! 🙂.",
    "İstanbul istanbul stanbul \u212aelvin KELVIN Straße STRA it's IT S x_y 3.14 3 École ½",
]


class CharacterTokenizer:
    def tokenize(self, text: str) -> list[str]:
        return list("".join(text.split()))


ROUGE_TOKENIZERS = {
    "none": WhiteSpaceTokenizer(),
    "rouge-score": None,
    "char": CharacterTokenizer(),
}


def score(
    rng: random.Random, hypotheses: list[str], references: list[list[str]]
) -> dict[str, float]:
    """Values by "METRIC KEY=VALUE...". `references` holds, for each hypothesis, its own."""
    streams = list(zip(*references, strict=True))
    values = {}
    for tokenizer in ["13a", "zh", "char", "intl", "none"]:
        order = rng.choice([1, 2, 3, 4, 4, 6, 9])
        tool = BLEU(tokenize=tokenizer, max_ngram_order=order)
        key = f"bleu-sacre tokenizer={tokenizer} order={order}"
        values[key] = tool.corpus_score(hypotheses, streams).score

    order = rng.choice([1, 2, 3, 5, 9])
    weights = [1 / order] * order
    words = [line.split() for line in hypotheses]
    wanted = [[line.split() for line in lines] for lines in references]
    values[f"bleu-nltk order={order}"] = 100 * corpus_bleu(wanted, words, weights)
    if len(streams) == 1:
        found = BleuScorer(weights).score_corpus([lines[0] for lines in wanted], words)
        values[f"bleu-compare-mt order={order}"] = found[0]

    for name, splitter in ROUGE_TOKENIZERS.items():
        order = rng.choice([1, 3, 4, 9])
        fixed = rng.choice("12L")
        keys = {
            f"rouge{order}": f"rouge-n order={order}",
            f"rouge{fixed}": f"rouge-{fixed.lower()}",
        }
        scorer = RougeScorer(list(keys), tokenizer=splitter)
        lines = [scorer.score_multi(*pair) for pair in zip(references, hypotheses, strict=True)]
        for theirs, ours in keys.items():
            values[f"{ours} tokenizer={name}"] = 100 * fmean(
                each[theirs].fmeasure for each in lines
            )
    return {key: round(value, 7) for key, value in values.items()}


def options_case(rng: random.Random, vocabulary: list[str]) -> dict[str, Any]:
    corpus: dict[str, Any] = generate(rng, vocabulary)
    hypotheses = [rng.choice(["", "", " "]) + line for line in corpus["hypotheses"]]
    references = corpus["references"]
    values = score(rng, hypotheses, references)
    return {"hypotheses": hypotheses, "references": references, "values": values}


def bootstrap_case(
    rng: random.Random, lines: int, samples: int, ratio: float, seed: int
) -> dict[str, Any]:
    vocabulary = list("abcdefgh")
    meanings = [rng.choices(vocabulary, k=rng.randint(3, 9)) for _ in range(lines)]
    systems = [
        [vary(rng, words, vocabulary, noise).split() for words in meanings]
        for noise in (0.1, 0.12, 0.3)
    ]
    systems.append(systems[0][:-1] + meanings[-1:])  # ties wherever the last line is not drawn
    pairs = [(i, j) for i in range(len(systems)) for j in range(i + 1, len(systems))]
    np.random.seed(seed)  # noqa: NPY002 - compare-mt draws from the global generator
    wins, intervals = eval_with_paired_bootstrap(
        meanings, systems, None, BleuScorer(), pairs, samples, ratio
    )
    return {
        "settings": {"samples": str(samples), "ratio": str(ratio), "seed": str(seed)},
        "reference": "".join(" ".join(words) + "\n" for words in meanings),
        "systems": ["".join(" ".join(words) + "\n" for words in each) for each in systems],
        "wins": wins,
        "intervals": intervals,
    }


def table_case(rng: random.Random, seeds: int, effect: float, missing: float) -> dict[str, Any]:
    """Scores as [condition][value][seed], or None where missing. The baseline comes first."""
    luck = [rng.gauss(0, 2) for _ in range(seeds)]

    def scores(shift: float) -> list[float | None]:
        found = [round(70 + shift + each + rng.gauss(0, 1), 2) for each in luck]
        return [None if i > 1 and rng.random() < missing else x for i, x in enumerate(found)]

    table = [[scores(sign * effect * step) for sign in (1, -0.5)] for step in range(3)]
    tests = [
        ttest_rel(np.array(own, float), np.array(base, float), nan_policy="omit")
        for condition in table[1:]
        for own, base in zip(condition, table[0], strict=True)
    ]
    marked, corrected, *_ = multipletests([test.pvalue for test in tests], method="holm")
    return {
        "scores": table,
        "pairs": [int(test.df) + 1 for test in tests],
        "p": [float(test.pvalue) for test in tests],
        "corrected p": corrected.tolist(),
        "marked": marked.tolist(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=48)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path(__file__).with_suffix(".json"))
    arguments = parser.parse_args()

    # The tools complain of just the oddities that these corpora are made to have.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    rng = random.Random(arguments.seed)
    vocabularies = VOCABULARIES[2:] + MORE_VOCABULARIES
    cases = {
        "options": [
            options_case(rng, vocabularies[i % len(vocabularies)].split())
            for i in range(arguments.corpora)
        ],
        "bootstraps": [bootstrap_case(rng, 65, 1000, 0.5, 1), bootstrap_case(rng, 32, 201, 1, 7)],
        "tables": [
            table_case(rng, seeds, effect, missing)
            for seeds in (2, 3, 4, 5, 10, 25)
            for effect, missing in ((0.5, 0), (3, 0.2), (20, 0))
        ],
    }
    parts = [
        f'"{name}": [\n'
        + ",\n".join(json.dumps(each, ensure_ascii=False) for each in listed)
        + "\n]"
        for name, listed in cases.items()
    ]
    arguments.out.write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
