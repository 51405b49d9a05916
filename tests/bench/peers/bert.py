"""Restricted BERT base on the gender data. Tokens are packed everywhere but inside attention, and
the last layer computes only [CLS]. The weights are random, which takes the same time."""

from pathlib import Path

import torch
from tokenizers import BertWordPieceTokenizer
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, scaled_dot_product_attention

from .trained import PRONOUNS, Classifier, Text, Texts, read_labelled

WIDTH, HEADS, LAYERS = 768, 12, 12
HIDDEN_DROPOUT, ATTENTION_DROPOUT = 0.3, 0.1


def by_head(padded: Tensor) -> Tensor:
    return torch.unflatten(padded, 2, (HEADS, -1)).transpose(1, 2)


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key_value = nn.Linear(WIDTH, 2 * WIDTH)
        self.mixed = nn.Linear(WIDTH, WIDTH)
        self.mixed_norm = nn.LayerNorm(WIDTH)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.output_norm = nn.LayerNorm(WIDTH)

    def keys_and_values(self, x: Tensor, batch: Texts) -> tuple[Tensor, Tensor]:
        keys, values = batch.pad(self.key_value(x)).chunk(2, dim=2)
        return by_head(keys), by_head(values)

    def finish(self, x: Tensor, mixed: Tensor) -> Tensor:
        x = self.mixed_norm(x + dropout(self.mixed(mixed), HIDDEN_DROPOUT, self.training))
        change = dropout(self.narrow(gelu(self.widen(x))), HIDDEN_DROPOUT, self.training)
        states: Tensor = self.output_norm(x + change)
        return states

    def forward(self, x: Tensor, batch: Texts, sees: Tensor) -> Tensor:
        queries = by_head(batch.pad(self.query(x)))
        rate = ATTENTION_DROPOUT * self.training
        mixed = scaled_dot_product_attention(queries, *self.keys_and_values(x, batch), sees, rate)
        return self.finish(
            x, mixed.transpose(1, 2).reshape(-1, WIDTH).index_select(0, batch.places)
        )

    def forward_cls(self, x: Tensor, batch: Texts) -> tuple[Tensor, Tensor]:
        cls = batch.pad(x)[:, 0]
        keys, values = self.keys_and_values(x, batch)
        scores = by_head(self.query(cls)[:, None]) @ keys.mT * (HEADS / WIDTH) ** 0.5
        weights = scores.masked_fill(~batch.real[:, None, None], -torch.inf).float().softmax(dim=3)
        mixed = dropout(weights, ATTENTION_DROPOUT, self.training) @ values
        return self.finish(cls, mixed.flatten(1)), weights[:, :, 0]


class Bert(Classifier):
    test_batch_size = 64
    learning_rate = 5e-5

    def __init__(self, data: Path, vocabulary: Path):
        super().__init__()
        tokenizer = BertWordPieceTokenizer(str(vocabulary))
        tokenizer.enable_truncation(180)

        def text(words: list[str], label: int) -> Text:
            pieces = tokenizer.encode(words, is_pretokenized=True)
            marks = [word is not None and words[word] in PRONOUNS for word in pieces.word_ids]
            return Text(pieces.ids, marks, label)

        self.train_examples = [text(*example) for example in read_labelled(data / "train.txt")]
        test = [text(*example) for example in read_labelled(data / "test.txt")]
        self.test_examples = sorted(test, key=lambda example: len(example.ids))
        self.words = nn.Embedding(tokenizer.get_vocab_size(), WIDTH)
        self.positions = nn.Embedding(512, WIDTH)
        self.segments = nn.Embedding(2, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS - 1))
        self.last = Layer()
        self.pooler = nn.Linear(WIDTH, WIDTH)
        self.classifier = nn.Linear(WIDTH, 2)

    def compile_parts(self) -> None:
        for layer in (*self.layers, self.last):
            layer.finish = torch.compile(layer.finish, dynamic=True)  # type: ignore[method-assign]

    def classify(self, batch: Texts) -> tuple[Tensor, Tensor]:
        sees = batch.marks[:, :, None] == batch.marks[:, None, :]
        sees[:, :, 0] = False
        sees[:, 0, :] = True
        sees = (sees & batch.real[:, None, :])[:, None]

        positions = self.positions(batch.places % batch.real.shape[1])
        x = self.norm(self.words(batch.ids) + self.segments.weight[0] + positions)
        x = dropout(x, HIDDEN_DROPOUT, self.training)
        for layer in self.layers:
            x = layer(x, batch, sees)
        cls, weights = self.last.forward_cls(x, batch)
        pooled = dropout(self.pooler(cls).tanh(), HIDDEN_DROPOUT, self.training)
        return self.classifier(pooled), weights
