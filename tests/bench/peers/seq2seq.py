"""`seq2seq` with additive attention. A batch is sorted by target length, so that its live rows are
a prefix; the keys are packed and projected once; the output layer is trained in one product."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout
from torch.nn.utils.rnn import PackedSequence, pack_sequence, pad_packed_sequence

from .trained import Trained, length_mask, lines_of, vocabulary_of

SPECIALS = ["<pad>", "<sos>", "<eos>", "<unk>"]
SOS, EOS, UNK = 1, 2, 3
WORD, STATE, CONTEXT = 256, 512, 1024


@dataclass
class Pair:
    source: list[int]  # both with <sos> and <eos>
    target: list[int]
    links: list[tuple[int, int]]


def packed(rows: list[Tensor], is_sorted: bool = True) -> PackedSequence:
    with torch.device("cpu"):  # the lengths must stay there, wherever the rows are
        return pack_sequence(rows, is_sorted)


class Pairs:
    """A batch. What belongs to target words is packed step by step."""

    def __init__(self, unsorted: Sequence[Pair]):
        pairs = sorted(unsorted, key=lambda pair: -len(pair.target))
        lengths = [len(pair.source) for pair in pairs]
        self.source = packed([torch.tensor(pair.source) for pair in pairs], is_sorted=False)
        self.places = length_mask(lengths).flatten().nonzero()[:, 0]
        self.longest = max(lengths)
        self.row_of_key = self.places // self.longest
        self.keys_before = [0, *accumulate(lengths)]

        wanted = packed([torch.tensor(pair.target[1:]) for pair in pairs])
        self.live = wanted.batch_sizes.tolist()
        self.wanted = wanted.data
        self.examples, self.tokens = len(pairs), len(self.wanted)
        self.marks = packed([self.marks_of(pair) for pair in pairs]).data

    def marks_of(self, pair: Pair) -> Tensor:
        marks = [[0.0] * self.longest for _ in pair.target[1:]]
        for source_word, target_word in pair.links:
            marks[target_word][source_word + 1] = 1.0
        return torch.tensor(marks)


def read_split(stem: Path) -> Iterator[tuple[list[str], list[str], list[tuple[int, int]]]]:
    sides = (lines_of(stem.with_suffix(suffix)) for suffix in (".src", ".trg", ".align"))
    for source, target, links in zip(*sides, strict=True):
        ends = (link.split("-") for link in links.split())
        yield source.split(), target.split(), [(int(i), int(j)) for i, j in ends]


class Seq2seq(Trained):
    test_batch_size = 128
    clip = 1.0

    def __init__(self, data: Path):
        super().__init__()
        train = list(read_split(data / "train"))
        source_ids = vocabulary_of((source for source, _, _ in train), SPECIALS)
        target_ids = vocabulary_of((target for _, target, _ in train), SPECIALS)

        def pair(source: list[str], target: list[str], links: list[tuple[int, int]]) -> Pair:
            return Pair(
                [SOS, *(source_ids.get(word, UNK) for word in source), EOS],
                [SOS, *(target_ids.get(word, UNK) for word in target), EOS],
                links,
            )

        self.train_examples = [pair(*example) for example in train]
        self.test_examples = [pair(*example) for example in read_split(data / "test")]
        self.coins = random.Random(1)
        self.source_words = nn.Embedding(len(source_ids), WORD)
        self.encoder = nn.GRU(WORD, STATE, bidirectional=True)
        self.bridge = nn.Linear(CONTEXT, STATE)
        self.key = nn.Linear(CONTEXT, STATE)
        self.query = nn.Linear(STATE, STATE, bias=False)
        self.v = nn.Linear(STATE, 1, bias=False)
        self.target_words = nn.Embedding(len(target_ids), WORD)
        self.decoder = nn.GRUCell(WORD + CONTEXT, STATE)
        self.out = nn.Linear(STATE + CONTEXT + WORD, len(target_ids))

    def collate(self, examples: Sequence[Pair]) -> Pairs:
        return Pairs(examples)

    def encode(self, batch: Pairs) -> tuple[Tensor, Tensor, Tensor]:
        """The first state, the packed keys and the padded values."""
        words = dropout(self.source_words(batch.source.data), 0.5, self.training)
        states, last = self.encoder(batch.source._replace(data=words))
        values = pad_packed_sequence(states, batch_first=True)[0].contiguous()
        keys = self.key(values.flatten(0, 1).index_select(0, batch.places))
        return self.bridge(torch.cat(last.unbind(), dim=1)).tanh(), keys, values

    def compile_parts(self) -> None:
        self.step = torch.compile(self.step, dynamic=True)  # type: ignore[method-assign]

    def step(
        self,
        word: Tensor,
        state: Tensor,
        keys: Tensor,
        values: Tensor,
        places: Tensor,
        rows: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The next state, the features and the attention. Each key has its place among the padded
        values, and its row."""
        vector = dropout(self.target_words(word), 0.5, self.training)
        queries = self.query(state).index_select(0, rows)
        scores = self.v(queries.add_(keys).tanh_())[:, 0]
        padded = scores.new_full((values.shape[0] * values.shape[1],), -torch.inf)
        weights = padded.index_copy_(0, places, scores).view(values.shape[:2]).softmax(dim=1)
        context = (weights[:, None] @ values)[:, 0]
        state = self.decoder(torch.cat([vector, context], dim=1), state)
        return state, torch.cat([state, context, vector], dim=1), weights

    def unroll(self, batch: Pairs) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Each step's features, attention, and the words that the next step is fed."""
        state, keys, values = self.encode(batch)
        word = batch.wanted.new_full((len(state),), SOS)
        for wanted in torch.split(batch.wanted, batch.live):
            rows, count = len(wanted), batch.keys_before[len(wanted)]
            values = values[:rows]
            layout = batch.places[:count], batch.row_of_key[:count]
            state, features, weights = self.step(
                word[:rows], state[:rows], keys[:count], values, *layout
            )
            if self.training and self.coins.random() < 0.5:
                word = wanted
            else:
                with torch.no_grad():
                    word = self.out(features).argmax(dim=1)
            yield features, weights, word

    def loss(self, batch: Pairs) -> Tensor:
        features, weights, _ = zip(*self.unroll(batch), strict=True)
        mass = (torch.cat(weights) * batch.marks).sum() / batch.tokens
        return cross_entropy(self.out(torch.cat(features)), batch.wanted) - torch.log1p(-mass)

    def score(self, batch: Pairs) -> Tensor:
        _, weights, words = zip(*self.unroll(batch), strict=True)
        correct = (torch.cat(words) == batch.wanted).sum()
        return torch.stack([correct, (torch.cat(weights) * batch.marks).sum()])

    def decode(self, batch: Pairs) -> Tensor:
        """Greedy words, for the lengths of the batch's targets."""
        return torch.cat([words for _, _, words in self.unroll(batch)])
