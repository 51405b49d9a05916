"""The benchmark's rows, in the order in which they run."""

from collections.abc import Callable
from functools import partial

from comparison import Comparison
from workloads import WORKLOADS

from . import audits, encoders, explainers, products, scores, training

ROWS: dict[str, Callable[[Comparison], None]] = {
    "distilbert": encoders.distilbert,
    "distilbert-bf16": encoders.distilbert_bf16,
    "bert-short": encoders.bert_short,
    "language-model": audits.language_model,
    "gate": audits.gate,
    "gradients": explainers.gradients,
    "shapley": explainers.shapley,
    **{name: partial(training.compare, work) for name, work in WORKLOADS.items()},
    "scores": scores.compare,
    "products": products.compare,
}
GPU_ROWS = [name for name, work in WORKLOADS.items() if not work.small]
