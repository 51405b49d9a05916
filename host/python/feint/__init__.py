"""Audits what a text model relies on, and whether its explanations show it.

    result = feint.audit(model, texts, protect="gender")
    result.attributes["gender"]["finding"]

Each function runs the `feint` program, which this package carries.
"""

from ._audit import audit
from ._commands import attributes, explain, load_results, predict, run, score
from ._process import FeintError
from ._protect import Attribute
from ._results import Audit, Results

__all__ = [
    "Attribute",
    "Audit",
    "FeintError",
    "Results",
    "attributes",
    "audit",
    "explain",
    "load_results",
    "predict",
    "run",
    "score",
]
