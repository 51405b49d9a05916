"""The models and penalties in plain PyTorch, one example at a time: slow, and easy to check."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention


@dataclass
class Row:
    """The attention of one example, or of one target word."""

    weights: Tensor  # [heads, keys]
    impermissible: Tensor  # [keys]
    reference: Tensor | None = None  # another run's weights

    def mass(self) -> Tensor:
        return self.weights @ self.impermissible.to(self.weights.dtype)

    def log_permissible(self) -> Tensor:
        if self.impermissible.all():
            return torch.zeros(len(self.weights))
        return torch.log(1 - self.mass())

    def entropy(self) -> Tensor:
        return -(self.weights * self.weights.log()).sum(dim=1)

    def divergence(self) -> Tensor:
        assert self.reference is not None
        return (self.weights * (self.weights / self.reference).log()).sum(dim=1)


def mean_of(values: list[Tensor]) -> Tensor:
    return torch.stack(values).mean()


PENALTIES: dict[str, Callable[[list[Row]], Tensor]] = {
    "mean": lambda rows: -mean_of([row.log_permissible() for row in rows]),
    "max": lambda rows: -mean_of([row.log_permissible().min() for row in rows]),
    "pooled": lambda rows: -mean_of([row.log_permissible().exp() for row in rows]).log(),
    "entropy": lambda rows: -mean_of([row.entropy() for row in rows]),
    "divergence": lambda rows: -mean_of([row.divergence() for row in rows]),
}


class SmallClassifier(nn.Module):
    """`embedding-attention` if `hidden` is 0, else `bilstm-attention`."""

    def __init__(self, words: int, embedding: int, hidden: int, classes: int, learned: bool):
        super().__init__()
        width = 2 * hidden or embedding
        self.embedding = nn.Embedding(words, embedding)
        self.lstm = nn.LSTM(embedding, hidden, bidirectional=True) if hidden else None
        self.attention = nn.Linear(width, 1) if learned else None
        self.classifier = nn.Linear(width, classes)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and the attention [1, tokens]."""
        states = self.embedding(tokens)
        if self.lstm is not None:
            states, _ = self.lstm(states)
        scores = torch.zeros(len(tokens), 1) if self.attention is None else self.attention(states)
        weights = scores.T.softmax(dim=1)
        return self.classifier(weights @ states)[0], weights


def classify_with_bert(
    model: nn.Module, tokens: Tensor, marks: Tensor, restrict: bool, mark_segments: bool
) -> tuple[Tensor, Tensor]:
    """A `transformers` classifier's logits, and its last layer's attention from [CLS]."""
    inputs = {"input_ids": tokens[None]}
    if restrict:
        sees = marks[:, None] == marks[None, :]
        sees[:, 0] = False
        sees[0, :] = True
        inputs["attention_mask"] = torch.where(sees, 0.0, -torch.inf)[None, None]
    if mark_segments:
        inputs["token_type_ids"] = marks[None]
    output = model(**inputs, output_attentions=True)
    return output.logits[0], output.attentions[-1][0, :, 0]


class Encoder(nn.Module):
    def __init__(self, words: int, embedding: int, hidden: int, state: int):
        super().__init__()
        self.embedding = nn.Embedding(words, embedding)
        self.rnn = nn.GRU(embedding, hidden, bidirectional=True)
        self.fc = nn.Linear(2 * hidden, state)

    def forward(self, source: Tensor) -> tuple[Tensor, Tensor]:
        states, last = self.rnn(self.embedding(source))
        return states, self.fc(last.flatten()).tanh()


class Attention(nn.Module):
    def __init__(self, kind: str, context: int, state: int):
        super().__init__()
        self.kind = kind
        if kind == "additive":
            self.attn = nn.Linear(state + context, state)
            self.v = nn.Parameter(torch.randn(state))
        elif kind == "dot":
            self.key = nn.Linear(context, state, bias=False)
        elif kind == "scaled-dot":
            self.query = nn.Linear(state, context, bias=False)
            self.key = nn.Linear(context, context, bias=False)
            self.value = nn.Linear(context, context, bias=False)

    def forward(self, state: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        """The context and the weights."""
        if self.kind == "scaled-dot":
            query, keys = self.query(state)[None], self.key(states)
            return (
                scaled_dot_product_attention(query, keys, self.value(states))[0],
                scaled_dot_product_attention(query, keys, torch.eye(len(states)))[0],
            )
        scores = torch.zeros(len(states))
        if self.kind == "additive":
            pairs = torch.cat([state.expand(len(states), -1), states], dim=1)
            scores = self.attn(pairs).tanh() @ self.v
        elif self.kind == "dot":
            scores = self.key(states) @ state
        elif self.kind == "none":
            scores[1:] = -torch.inf
        weights = scores.softmax(dim=0)
        return weights @ states, weights


class Decoder(nn.Module):
    def __init__(self, words: int, embedding: int, context: int, state: int, attention: str):
        super().__init__()
        self.embedding = nn.Embedding(words, embedding)
        self.attention = Attention(attention, context, state)
        self.rnn = nn.GRU(embedding + context, state)
        self.out = nn.Linear(state + context + embedding, words)

    def forward(self, word: Tensor, state: Tensor, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits, the attention and the next state."""
        vector = self.embedding(word)
        context, weights = self.attention(state, states)
        state = self.rnn(torch.cat([vector, context])[None], state[None])[0][0]
        return self.out(torch.cat([state, context, vector])), weights, state


class Seq2seq(nn.Module):
    def __init__(self, encoder: Encoder, decoder: Decoder):
        super().__init__()
        self.encoder = encoder
        self.decoder = decoder

    def forward(self, source: Tensor, target: Tensor, forced: bool) -> tuple[Tensor, Tensor]:
        """The logits and the attention of each target word after <sos>."""
        states, state = self.encoder(source)
        word = target[0]
        all_logits, all_weights = [], []
        for wanted in target[1:]:
            logits, weights, state = self.decoder(word, state, states)
            all_logits.append(logits)
            all_weights.append(weights)
            word = wanted if forced else logits.argmax()
        return torch.stack(all_logits), torch.stack(all_weights)
