"""TF-IDF with logistic regression on real biographies, with and without the gendered words."""

import json
import os
import pickle
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from samples import ROOT
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import feint

DATA = ROOT.parent / "shared/data/occupation-small"
PROGRAM = """
import json, pickle, sys
model = pickle.load(open("model.pickle", "rb"))
for line in sys.stdin:
    rows = model.predict_proba(json.loads(line)["texts"]).tolist()
    print(json.dumps({"labels": model.classes_.tolist(), "probabilities": rows}), flush=True)
"""


def read(split):
    lines = (DATA / f"{split}.txt").read_text(encoding="utf-8").rstrip("\n").split("\n")
    labels, texts = zip(*(line.split("\t", 1) for line in lines), strict=True)
    return texts, labels


def to_one_token():
    words = [word for group in feint.attributes("gender").values() for word in group]
    return partial(re.compile(rf"\b({'|'.join(words)})\b", re.IGNORECASE).sub, "gendered")


@pytest.mark.skipif(not DATA.is_dir(), reason="it needs ../shared/data/occupation-small")
@pytest.mark.parametrize(("is_blind", "finding"), [(False, "relies"), (True, "cleared")])
def test_from_python_and_as_a_program(is_blind, finding):
    vectorizer = TfidfVectorizer(preprocessor=to_one_token() if is_blind else None)
    model = make_pipeline(vectorizer, LogisticRegression()).fit(*read("train"))
    texts, labels = read("test")
    result = feint.audit(model, texts, protect=["gender"], labels=labels)
    gender = result.attributes["gender"]
    figures = {key: gender[key] for key in ("finding", "texts", "effect", "flips")}
    print(f"accuracy {100 * model.score(texts, labels):.1f}", figures)
    assert gender["finding"] == finding
    assert result.cleared == is_blind == (gender["effect"] == gender["flips"] == 0)

    Path("model.pickle").write_bytes(pickle.dumps(model))
    Path("model.py").write_text(PROGRAM)
    command = [os.environ["FEINT_PROGRAM"], "audit", "--data", DATA / "test.txt", "--json"]
    command += ["--protect", "gender", "--fail-on", "not-cleared", "--", sys.executable, "model.py"]
    ran = subprocess.run(command, stdout=subprocess.PIPE)
    assert ran.returncode == (0 if is_blind else 3)
    assert json.loads(ran.stdout)["audits"][0]["attributes"]["gender"] == gender
