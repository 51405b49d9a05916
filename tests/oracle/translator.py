"""The `transformer` model in plain PyTorch, one example at a time, on PyTorch's own attention. It
has no cache: each word is decided by a new pass over the words before it."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import multi_head_attention_forward


class Attention(nn.Module):
    def __init__(self, width: int, heads: int):
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def forward(self, x: Tensor, source: Tensor | None, causal: bool) -> tuple[Tensor, Tensor]:
        """The new x, and the weights [heads, queries, keys]."""
        queries = self.norm(x)
        keys = queries if source is None else source
        biases = [self.query.bias, torch.zeros_like(self.query.bias), self.value.bias]
        change, weights = multi_head_attention_forward(
            queries,
            keys,
            keys,
            embed_dim_to_check=x.shape[1],
            num_heads=self.heads,
            in_proj_weight=torch.cat([self.query.weight, self.key.weight, self.value.weight]),
            in_proj_bias=torch.cat(biases),
            bias_k=None,
            bias_v=None,
            add_zero_attn=False,
            dropout_p=0,
            out_proj_weight=self.output.weight,
            out_proj_bias=self.output.bias,
            attn_mask=torch.ones(len(x), len(x), dtype=torch.bool).triu(1) if causal else None,
            average_attn_weights=False,
        )
        assert weights is not None
        return x + change, weights


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int):
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.widen = nn.Linear(width, inner)
        self.narrow = nn.Linear(inner, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.narrow(self.widen(self.norm(x)).relu())


def sinusoids(length: int, width: int) -> Tensor:
    angles = torch.arange(length)[:, None] / 10000 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)


class Stack(nn.Module):
    """The encoder, or the decoder."""

    def __init__(self, words: int, width: int, heads: int, inner: int, layers: int, decodes: bool):
        super().__init__()
        self.embedding = nn.Embedding(words, width)
        attentions = ["self", "cross"] if decodes else ["self"]
        self.layers = nn.ModuleList(
            nn.ModuleDict(
                {name: Attention(width, heads) for name in attentions}
                | {"feed": FeedForward(width, inner)}
            )
            for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, words: Tensor, source: Tensor | None = None) -> tuple[Tensor, list[Tensor]]:
        """The last states, and each layer's weights on the source."""
        width = self.embedding.embedding_dim
        x = self.embedding(words) * math.sqrt(width) + sinusoids(len(words), width)
        all_weights = []
        for layer in self.layers:
            x, _ = layer["self"](x, None, causal=source is not None)
            if source is not None:
                x, weights = layer["cross"](x, source, causal=False)
                all_weights.append(weights)
            x = layer["feed"](x)
        return self.norm(x), all_weights


class Translator(nn.Module):
    def __init__(self, encoder: Stack, decoder: Stack):
        super().__init__()
        self.encoder = encoder
        self.decoder = decoder

    def forward(self, source: Tensor, target: Tensor, forced: bool) -> tuple[Tensor, Tensor]:
        """The logits of each target word after <sos>, and its attention [words, heads, keys]."""
        encoded, _ = self.encoder(source)
        words = target[:1]
        for wanted in target[1:]:
            states, weights = self.decoder(words, encoded)
            logits = states @ self.decoder.embedding.weight.T
            words = torch.cat([words, (wanted if forced else logits[-1].argmax())[None]])
        return logits, torch.cat(weights).transpose(0, 1)
