"""Compares the feint program with `transformers` on real checkpoints and real text.

It downloads about 800 MB of models once, and reads the data sets from FEINT_DATA or the cache.
The exit status is 1 if a check fails.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
import transformers
from models import classify_with_bert

BERT = "google-bert/bert-base-uncased"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
PRONOUNS = {"he", "she", "her", "his", "him", "himself", "herself"}
SENTENCES = 40
STEPS, BATCH = 12, 8
TOLERANCE = 1e-3
# Adam magnifies rounding: the steps move the logits by 1.6, and PyTorch's own f32 and f64 end
# 1.4e-3 apart.
TRAINED_TOLERANCE = 1e-2

AWKWARD = [
    "Hello, world! unaffable Café 中文 hi😀 isn't $5 €5 a≠b ¿qué? İstanbul ΟΔΟΣ Straße ﬁn øre",
    "zero\u200bwidth soft\u00adhyphen \u200b no\u00a0break line\u2028separator bad\ufffdbyte",
    "한국어 がぎぐ ｶﾀｶﾅ \uf900 \U00020000 नमस्ते مَرْحَبًا שָׁלוֹם ภาษาไทย e\u0301 \ue000 👩\u200d💻",
    "a[SEP]b [sep] [CLS] [MASK] [UNK] [unused1] ##ing # ; " + "a" * 100 + " " + "a" * 101,
]

Classifiers: Any = transformers.AutoModelForSequenceClassification
Tokenizers: Any = transformers.AutoTokenizer


class Checks:
    def __init__(self, feint: Path, scratch: Path):
        self.feint = feint
        self.scratch = scratch

    def call(self, *arguments: str | Path, text: str = "") -> str:
        done = subprocess.run([self.feint, *arguments], input=text.encode(), capture_output=True)
        if done.returncode != 0:
            raise SystemExit(f"feint {arguments[0]} failed:\n{done.stderr.decode()}")
        return done.stdout.decode()

    def texts(self, dataset: str, splits: tuple[str, ...] = ("train", "dev", "test")) -> list[str]:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "feint"
        folder = Path(os.environ.get("FEINT_DATA") or cache) / dataset
        if not folder.exists():
            self.call("fetch", dataset)
        texts = []
        for path in (folder / f"{split}.txt" for split in splits):
            if not path.exists():
                print(f"{path} is missing, and goes unchecked")
                continue
            texts += [line.split(b"\t")[1].decode() for line in path.read_bytes().splitlines()]
        return texts

    def run(self, name: str, pipeline: str) -> Path:
        """The folder of the pipeline's one run."""
        file, out = self.scratch / f"{name}.ini", self.scratch / name
        file.write_text(pipeline + "[metric.accuracy]\n[selector]\nplugin = last\n")
        self.call("run", file, "--out", out)
        return out / str(json.loads((out / "results.json").read_text())["runs"][0]["dir"])

    def load(self, name: str, checkpoint: str | Path, labels: tuple[str, str]) -> Path:
        """A run that is the checkpoint as it stands, unrestricted."""
        rows = "".join(f"a text,{label}\n" for label in labels)
        (self.scratch / f"{name}.csv").write_text("text,label\n" + rows)
        return self.run(
            name,
            f"[source]\nplugin = table\ntest = {name}.csv\ntokenise = false\n[train]\nepochs = 0\n"
            f"[model]\nplugin = bert\nfrom = {checkpoint}\nrestrict = false\nmax_pieces = 512\n",
        )

    def with_head(self, name: str) -> Path:
        """A copy of a checkpoint, with a head that `transformers` drew."""
        folder = self.scratch / "with-head"
        torch.manual_seed(1)
        classifier(name).save_pretrained(folder)
        Tokenizers.from_pretrained(name).save_pretrained(folder)
        return folder

    def predict(self, run: Path, texts: list[str]) -> list[dict[str, Any]]:
        output = self.call("predict", run, text="".join(f"{text}\n" for text in texts))
        return [json.loads(line) for line in output.removesuffix("\n").split("\n")]

    def compare(
        self,
        run: Path,
        model: Any,
        tokenizer: Any,
        data: str,
        restrict: bool,
        tolerance: float = TOLERANCE,
    ) -> bool:
        texts = self.texts(data, ("test",))
        texts = texts[:: len(texts) // SENTENCES][:SENTENCES]
        differences, same = [], 0
        for text, ours in zip(texts, self.predict(run, texts), strict=True):
            logits, attention = classify(model, tokenizer, text, restrict)
            differences.append(logits - torch.tensor(ours["logits"]))
            differences.append(attention.mean(dim=0) - torch.tensor(ours["attention"]))
            same += ours["prediction"] == model.config.id2label[int(logits.argmax())]
        worst = float(torch.cat(differences).abs().max())
        print(f"{same} of {len(texts)} predictions equal; logits and attention within {worst:.1e}")
        return worst <= tolerance and same == len(texts)

    def bert(self) -> bool:
        """bert-base as published, under a new head."""
        folder = self.with_head(BERT)
        run = self.load("bert", folder, ("LABEL_0", "LABEL_1"))
        return self.compare(
            run, classifier(folder), Tokenizers.from_pretrained(BERT), "gender", False
        )

    def distilbert(self) -> bool:
        """A head that somebody else trained."""
        run = self.load("distilbert", DISTILBERT, ("POSITIVE", "NEGATIVE"))
        tokenizer = Tokenizers.from_pretrained(DISTILBERT)
        return self.compare(run, classifier(DISTILBERT), tokenizer, "sst-wiki", False)

    def export(self) -> bool:
        """A restricted run, loaded from its own folder with its mask."""
        run = self.run(
            "export",
            f"[source]\nplugin = gender\nlimit = 32\n[model]\nplugin = bert\nfrom = {MINILM}\n"
            "[penalty]\nplugin = mean\nlambda = 1\n[train]\nepochs = 1\nbatch_size = 8\n",
        )
        _, loading = Classifiers.from_pretrained(run, output_loading_info=True)
        if any(loading.values()):
            print(f"transformers did not load the run cleanly: {loading}")
            return False
        return self.compare(run, classifier(run), Tokenizers.from_pretrained(run), "gender", True)

    def training(self) -> bool:
        """Restricted bert-base after the same steps of Adam on both sides, without dropout."""
        texts = self.texts("gender", ("train",))
        texts = texts[:: len(texts) // (STEPS * BATCH)][: STEPS * BATCH]
        labels = [int(bool({"he", "his", "him"} & set(text.split()))) for text in texts]
        rows = "".join(f"{label}\t{text}\n" for label, text in zip(labels, texts, strict=True))
        for split in ("train", "dev", "test"):
            (self.scratch / f"{split}.txt").write_text(rows if split == "train" else "0\ta\n")
        start = self.with_head(BERT)
        pipeline = (
            f"[source]\nplugin = gender\ndir = .\n[model]\nplugin = bert\nfrom = {start}\n"
            "restrict = true\n"
            "hidden_dropout = 0\nattention_dropout = 0\nhead_dropout = 0\n"
            f"[train]\nshuffle = false\nbatch_size = {BATCH}\n"
        )
        model = classifier(start)
        tokenizer = Tokenizers.from_pretrained(BERT)
        adam = torch.optim.Adam(model.parameters(), lr=5e-5)
        for done, (text, label) in enumerate(zip(texts, labels, strict=True), start=1):
            with torch.enable_grad():
                logits, _ = classify(model, tokenizer, text, True)
                (-logits.log_softmax(dim=0)[label] / BATCH).backward()
            if done % BATCH == 0:
                adam.step()
                adam.zero_grad()
        after = self.run("after", pipeline + "epochs = 1\n")
        return self.compare(after, model, tokenizer, "gender", True, TRAINED_TOLERANCE)

    def tokens(self) -> bool:
        """Every line of the data sets, through a tiny model with the real vocabulary."""
        tokenizer = Tokenizers.from_pretrained(BERT)
        folder = self.scratch / "tiny"
        sizes = {"hidden_size": 2, "intermediate_size": 2, "num_attention_heads": 1}
        config = transformers.AutoConfig.for_model("bert", num_hidden_layers=1, **sizes)
        Classifiers.from_config(config).save_pretrained(folder)
        vocabulary = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        (folder / "vocab.txt").write_bytes("".join(f"{piece}\n" for piece in vocabulary).encode())
        run = self.load("tokens", folder, ("LABEL_0", "LABEL_1"))

        texts = AWKWARD + self.texts("gender") + self.texts("occupation") + self.texts("sst-wiki")
        wanted = tokenizer(texts, truncation=True, max_length=512).input_ids
        got = [tokenizer.convert_tokens_to_ids(ours["tokens"]) for ours in self.predict(run, texts)]
        wrong = [text for text, a, b in zip(texts, got, wanted, strict=True) if a != b]
        print(f"{len(texts)} lines: {len(wrong)} differ", *map(ascii, wrong[:5]), sep="\n  ")
        return not wrong


def classifier(checkpoint: str | Path) -> Any:
    return Classifiers.from_pretrained(checkpoint, attn_implementation="eager").eval()


def classify(model: Any, tokenizer: Any, text: str, restrict: bool) -> tuple[Any, Any]:
    words = text.split()
    pieces = tokenizer(words, is_split_into_words=True)
    marks = torch.tensor([at is not None and words[at] in PRONOUNS for at in pieces.word_ids()])
    return classify_with_bert(model, torch.tensor(pieces.input_ids), marks, restrict, False)


CHECKS: dict[str, Callable[[Checks], bool]] = {
    check.__name__: check
    for check in (Checks.bert, Checks.distilbert, Checks.export, Checks.training, Checks.tokens)
}


def main(checks: Mapping[str, Callable[[Checks], bool]], description: str | None) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", choices=checks, action="append")
    parser.add_argument("--feint", type=Path, default=Path(__file__).parents[2] / "build/feint")
    arguments = parser.parse_args()
    quieten: Any = transformers.logging
    quieten.set_verbosity_error()
    quieten.disable_progress_bar()
    failures = 0
    for name in arguments.only or checks:
        with tempfile.TemporaryDirectory(prefix="feint-oracle-") as scratch, torch.no_grad():
            passed = checks[name](Checks(arguments.feint, Path(scratch)))
        print(f"{name}: {'pass' if passed else 'FAIL'}", flush=True)
        failures += not passed
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(CHECKS, __doc__))
