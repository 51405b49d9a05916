"""`embedding-attention` and `bilstm-attention` on the gender data."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from .trained import PRONOUNS, Classifier, Text, Texts, read_labelled, vocabulary_of


class Small(Classifier):
    test_batch_size = 256

    def __init__(self, data: Path, recurrent: bool):
        super().__init__()
        train, test = read_labelled(data / "train.txt"), read_labelled(data / "test.txt")
        ids = vocabulary_of((words for words, _ in train), ["<unk>"])

        def text(words: list[str], label: int) -> Text:
            marks = [word in PRONOUNS for word in words]
            return Text([ids.get(word, 0) for word in words], marks, label)

        self.train_examples = [text(*example) for example in train]
        self.test_examples = sorted((text(*example) for example in test), key=lambda t: len(t.ids))
        self.embedding = nn.Embedding(len(ids), 128)
        self.lstm = nn.LSTM(128, 64, bidirectional=True, batch_first=True) if recurrent else None
        self.attention = nn.Linear(128, 1)
        self.classifier = nn.Linear(128, 2)

    def classify(self, batch: Texts) -> tuple[Tensor, Tensor]:
        states = self.embedding(batch.pad(batch.ids))
        ragged = batch.tokens < batch.real.numel()
        if self.lstm is not None and ragged:
            packed = pack_padded_sequence(states, batch.lengths, True, enforce_sorted=False)
            states, _ = pad_packed_sequence(self.lstm(packed)[0], True)
        elif self.lstm is not None:
            states, _ = self.lstm(states)
        scores = self.attention(states).transpose(1, 2)
        if ragged:
            scores = scores.masked_fill(~batch.real[:, None], -torch.inf)
        weights = scores.softmax(dim=2)
        return self.classifier((weights @ states)[:, 0]), weights
