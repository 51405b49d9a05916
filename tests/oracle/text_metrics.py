"""Stores what NLTK, compare-mt, sacreBLEU and rouge-score make of awkward generated corpora.

    python tests/oracle/text_metrics.py [--corpora N] [--seed N] [--out FILE]

tests/unit/text_metrics.c holds the text metrics to the stored values.
"""

import argparse
import json
import logging
import random
import warnings
from pathlib import Path
from statistics import fmean

from compare_mt.scorers import BleuScorer
from nltk.translate.bleu_score import corpus_bleu
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

VOCABULARIES = [
    "a b",
    "the The cat sat on mat a dog ran home and slept",
    "Größe größe naïve 猫 犬が 走る привет мир 🙂 ½ ٣.٤ «oui» l\u2019eau zero\u200bwidth",
    "3.14 1,000 5. .5 a.b a,b ... ,., 1-2 a-b -3 4- it's (x) [y] {z} a/b $9 50% e@f ~_^ `|\\ +=*#",
    '&amp; &quot;q&quot; &lt;b&gt; &amp;lt; &amp;quot; <skipped> a<skipped>b "q" ?! ;: 1..2 é.é',
]
SEPARATORS = [" "] * 12 + ["  ", "\t", "\u00a0", "\u3000", "\u2009", "\x1f", ""]
LENGTHS = [0, 1, 2, 3, 4, 6, 9, 14]
ROUGE_NAMES = {"rouge1": "rouge-1", "rouge2": "rouge-2", "rougeL": "rouge-l"}


class WhiteSpaceTokenizer:
    """Replaces rouge-score's own, which drops all but lower-case ASCII letters and digits."""

    def tokenize(self, text: str) -> list[str]:
        return text.split()


def vary(rng: random.Random, words: list[str], vocabulary: list[str], noise: float) -> str:
    """A line in which some of the words are dropped, repeated or replaced."""
    if rng.random() < noise / 4:
        return rng.choice(["", " "])
    varied: list[str] = []
    for word in words:
        changes = [[], [word] * 3, [rng.choice(vocabulary)]]
        varied += rng.choice(changes) if rng.random() < noise else [word]
    return "".join(word + rng.choice(SEPARATORS) for word in varied).removesuffix(" ")


def score(hypotheses: list[str], references: list[list[str]]) -> dict[str, float]:
    """`references` holds, for each hypothesis, its references."""
    streams = list(zip(*references, strict=True))
    hypothesis_words = [line.split() for line in hypotheses]
    reference_words = [[line.split() for line in lines] for lines in references]
    values = {
        "bleu-nltk": 100 * corpus_bleu(reference_words, hypothesis_words),
        "bleu-sacre": BLEU().corpus_score(hypotheses, streams).score,
        "chrf": CHRF().corpus_score(hypotheses, streams).score,
    }
    if len(streams) == 1:
        only = [words[0] for words in reference_words]
        values["bleu-compare-mt"] = BleuScorer().score_corpus(only, hypothesis_words)[0]
    scorer = RougeScorer(list(ROUGE_NAMES), tokenizer=WhiteSpaceTokenizer())
    lines = [scorer.score_multi(*pair) for pair in zip(references, hypotheses, strict=True)]
    for theirs, ours in ROUGE_NAMES.items():
        values[ours] = 100 * fmean(line[theirs].fmeasure for line in lines)
        values[f"{ours}/precision"] = 100 * fmean(line[theirs].precision for line in lines)
        values[f"{ours}/recall"] = 100 * fmean(line[theirs].recall for line in lines)
    return {key: round(value, 7) for key, value in values.items()}


def generate(rng: random.Random, vocabulary: list[str]) -> dict[str, object]:
    noise = rng.choice([0.1, 0.3, 0.7])
    reference_count = rng.choice([1, 1, 2, 3])
    meanings = [rng.choices(vocabulary, k=rng.choice(LENGTHS)) for _ in range(rng.randint(1, 6))]
    hypotheses = [vary(rng, words, vocabulary, noise) for words in meanings]
    references = [
        [vary(rng, words, vocabulary, noise) for _ in range(reference_count)] for words in meanings
    ]
    return {"hypotheses": hypotheses, "references": references, **score(hypotheses, references)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path(__file__).with_suffix(".json"))
    arguments = parser.parse_args()

    # The tools complain of just the oddities that these corpora are made to have.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    rng = random.Random(arguments.seed)
    corpora = [
        generate(rng, VOCABULARIES[i % len(VOCABULARIES)].split()) for i in range(arguments.corpora)
    ]
    lines = ",\n".join(json.dumps(corpus, ensure_ascii=False) for corpus in corpora)
    arguments.out.write_text(f"[\n{lines}\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
