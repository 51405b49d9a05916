"""sacreBLEU's BLEU and chrF, with their defaults."""

from pathlib import Path
from typing import Any

import sacrebleu

from .tuning import timed


class SacreBleu:
    about = sacrebleu.__version__

    def __call__(self, outputs: str, references: str) -> dict[str, Any]:
        def score() -> list[float]:
            hypotheses, wanted = (
                Path(path).read_text(encoding="utf-8").removesuffix("\n").split("\n")
                for path in (outputs, references)
            )
            metrics = (sacrebleu.BLEU(force=True), sacrebleu.CHRF())  # new, so they have no cache
            return [metric.corpus_score(hypotheses, [wanted]).score for metric in metrics]

        seconds, scores = timed(score)
        return {"seconds": seconds, "scores": scores}
