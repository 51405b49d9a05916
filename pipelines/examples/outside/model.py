"""A model as a program. Put your own in place of `probabilities`."""

import json
import re
import sys

LABELS = ["decline", "invite"]


def probabilities(text: str) -> list[float]:
    """A toy that likes leaders, and holds it against an applicant to be a woman."""
    words = set(re.findall(r"\w+", text.lower()))
    chance = 0.6 + 0.3 * ("led" in words) - 0.4 * ("she" in words)
    return [1 - chance, chance]


for line in sys.stdin:
    rows = [probabilities(text) for text in json.loads(line)["texts"]]
    print(json.dumps({"labels": LABELS, "probabilities": rows}), flush=True)
