"""Prints pipelines/paper/sentiment-words.txt, given SST+Wiki's folder.

It reads the training split alone, and of each text only the review. A word's score is the logarithm
of the ratio between the shares of positive and of negative reviews that have it, with one added to
each count.
"""

import argparse
import math
from collections import Counter
from pathlib import Path

FEWEST_REVIEWS = 10
WORDS_OF_EACH_SIGN = 150

HEADER = f"""\
# The strongest sentiment words of SST+Wiki's training reviews (Socher et al. 2013), by
# tests/paper/sentiment_words.py: of the words in {FEWEST_REVIEWS} reviews or more, the \
{WORDS_OF_EACH_SIGN} most positive and the
# {WORDS_OF_EACH_SIGN} most negative by their smoothed log ratio."""


def read_reviews(folder: Path) -> dict[str, list[set[str]]]:
    """Each review's words of letters alone, by label."""
    reviews: dict[str, list[set[str]]] = {"0": [], "1": []}
    with (
        (folder / "train.txt").open(encoding="utf-8") as texts,
        (folder / "train.txt.block").open(encoding="utf-8") as blocks,
    ):
        for line, block in zip(texts, blocks, strict=True):
            label, *words = line.lower().split()
            marked = zip(words, block.split(), strict=True)
            reviews[label].append({word for word, mark in marked if mark == "1" and word.isalpha()})
    return reviews


def scores(reviews: dict[str, list[set[str]]]) -> dict[str, float]:
    negative, positive = (Counter(w for each in reviews[label] for w in each) for label in "01")
    prior = len(reviews["0"]) / len(reviews["1"])
    return {
        word: math.log(prior * (positive[word] + 1) / (negative[word] + 1))
        for word, count in (negative + positive).items()
        if count >= FEWEST_REVIEWS
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    score = scores(read_reviews(parser.parse_args().folder))
    ranked = sorted(score, key=lambda word: (score[word], word))
    print(HEADER)
    for name, words in (("positive", ranked[::-1]), ("negative", ranked)):
        print(f"\n# {name}", *sorted(words[:WORDS_OF_EACH_SIGN]), sep="\n")


if __name__ == "__main__":
    main()
