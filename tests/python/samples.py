"""Generated texts, and models whose findings are known."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

TEXTS = [f"{'She' if i % 2 else 'He'} wrote {i} papers in Iraq." for i in range(40)]
LABELS = [1 - i % 2 for i in range(40)]
GROUPS = ["north" if i % 2 else "south" for i in range(40)]


def biased(texts):
    """Gives the second class 0.2 for a woman, and 0.9 otherwise."""
    return [[0.8, 0.2] if "She" in text else [0.1, 0.9] for text in texts]


class Recorder:
    def __init__(self):
        self.seen = set()

    def __call__(self, texts):
        self.seen.update(texts)
        return biased(texts)
