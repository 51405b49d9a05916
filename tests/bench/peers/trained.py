"""What the paper's models in PyTorch have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

PRONOUNS = {"he", "she", "her", "his", "him", "himself", "herself"}


class Trained(nn.Module):
    """A model with its data. Batches are built on the device before any clock starts."""

    train_examples: Sequence[Any]
    test_examples: Sequence[Any]
    test_batch_size: int
    learning_rate = 1e-3
    clip: float | None = None

    def collate(self, examples: Sequence[Any]) -> Any:
        """A batch, whose `examples` and `tokens` count what feint's results count."""
        raise NotImplementedError

    def loss(self, batch: Any) -> Tensor:
        """Cross-entropy plus the penalty at lambda 1."""
        raise NotImplementedError

    def score(self, batch: Any) -> Tensor:
        """The sums behind accuracy and the attention ratio."""
        raise NotImplementedError

    def compile_parts(self) -> None:
        """Hands what repeats to `torch.compile`, for any shape. Compiling the whole model would
        start anew for each batch, since its lengths decide the graph."""
        raise NotImplementedError


@dataclass
class Text:
    ids: list[int]
    marks: list[bool]
    label: int


class Texts:
    """A batch, packed end to end. `real` says where its tokens lie in a padded layout."""

    def __init__(self, texts: Sequence[Text]):
        self.lengths = [len(text.ids) for text in texts]
        self.examples, self.tokens = len(texts), sum(self.lengths)
        self.ids = torch.tensor([token for text in texts for token in text.ids])
        self.labels = torch.tensor([text.label for text in texts])
        self.real = length_mask(self.lengths)
        self.places = self.real.flatten().nonzero()[:, 0]
        self.marks = self.pad(torch.tensor([mark for text in texts for mark in text.marks]))

    def pad(self, packed: Tensor, filler: float = 0) -> Tensor:
        if self.tokens < self.real.numel():
            padded = packed.new_full((self.real.numel(), *packed.shape[1:]), filler)
            packed = padded.index_copy_(0, self.places, packed)
        return packed.view(*self.real.shape, *packed.shape[1:])


def length_mask(lengths: list[int]) -> Tensor:
    return torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]


def lines_of(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def read_labelled(path: Path) -> list[tuple[list[str], int]]:
    """The words and the class of each line of the gender data."""
    rows = [line.split("\t", 1) for line in lines_of(path)]
    return [(text.lower().split(), int(label == "M")) for label, text in rows]


def vocabulary_of(sentences: Iterable[list[str]], specials: list[str]) -> dict[str, int]:
    words = dict.fromkeys([*specials, *(word for sentence in sentences for word in sentence)])
    return {word: index for index, word in enumerate(words)}


class Classifier(Trained):
    def classify(self, batch: Texts) -> tuple[Tensor, Tensor]:
        """The logits, and the attention [examples, heads, longest]."""
        raise NotImplementedError

    def collate(self, examples: Sequence[Text]) -> Texts:
        return Texts(examples)

    def loss(self, batch: Texts) -> Tensor:
        logits, weights = self.classify(batch)
        permissible = weights.masked_fill(batch.marks[:, None], 0).sum(dim=2)
        return nn.functional.cross_entropy(logits, batch.labels) - permissible.log().mean()

    def score(self, batch: Texts) -> Tensor:
        logits, weights = self.classify(batch)
        correct = (logits.argmax(dim=1) == batch.labels).sum()
        return torch.stack([correct, (weights * batch.marks[:, None]).mean(dim=1).sum()])
