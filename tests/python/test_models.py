"""Each kind of model gives the findings that are known for it."""

import http.server
import json
import os
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from samples import LABELS, TEXTS, biased
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import feint


def for_women(result):
    return result.attributes["gender"]["groups"]["female"]["probabilities"]


@pytest.mark.parametrize(
    "model",
    [
        biased,
        lambda texts: np.array(biased(texts), dtype=np.float32),
        lambda texts: [np.array(row) for row in biased(texts)],
        lambda texts: (tuple(map(np.float32, row)) for row in biased(texts)),
    ],
)
def test_a_function(model):
    result = feint.audit(model, TEXTS, "gender")
    assert result.verdict == "reliance"
    assert result.attributes["gender"]["flips"] == 100
    assert for_women(result) == pytest.approx({"0": 80, "1": 20}, abs=1e-3)


def test_a_function_runs_in_the_callers_process_and_thread():
    places = set()

    def model(texts):
        places.add((os.getpid(), threading.get_ident()))
        return biased(texts)

    worker = threading.Thread(target=feint.audit, args=(model, TEXTS, "gender"))
    worker.start()
    worker.join()
    assert places == {(os.getpid(), worker.ident)}


def test_columns_take_their_names_from_classes_or_from_a_frame():
    named = feint.audit(biased, TEXTS, "gender", classes=["no", "yes"])
    framed = feint.audit(lambda t: pd.DataFrame(biased(t), columns=["no", "yes"]), TEXTS, "gender")
    assert for_women(named) == for_women(framed) == pytest.approx({"no": 80, "yes": 20}, abs=1e-3)


def test_requests_and_answers_larger_than_a_pipe():
    texts = [f"He has {i} " + "x" * 5000 for i in range(32)]
    model = lambda ts: [[p / 300 for p in row for _ in range(300)] for row in biased(ts)]  # noqa: E731
    result = feint.audit(model, texts, "gender", settings={"model.concurrency": 4})
    assert result.attributes["gender"]["effect"] == pytest.approx(70, abs=0.01)


@pytest.mark.parametrize("classes", [("no", "yes"), (1, 2), (-1, 1), (False, True)])
def test_scikit_learn_gives_its_own_classes(classes):
    labels = np.array(classes)[LABELS]
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100)).fit(TEXTS, labels)
    expected = 100 * pipeline.predict_proba([t.replace("He", "She") for t in TEXTS]).mean(axis=0)
    for model in (pipeline, pipeline.predict_proba):
        result = feint.audit(model, TEXTS, "gender", labels=labels, groups=["all"] * 40)
        assert list(for_women(result)) == [str(name).lower() for name in classes]
        assert list(for_women(result).values()) == pytest.approx(expected, abs=1e-3)
        assert result.findings["metrics"]["group-gap/all/true_positive_rate"] == 100


class TextClassifier:
    """Like a transformers pipeline, it sorts by score, and gives one class by default."""

    task, tokenizer = "text-classification", None
    model = SimpleNamespace(config=SimpleNamespace(id2label={1: "invite", 0: "refuse"}))

    def __call__(self, texts, top_k=1):
        rows = [zip(row, ["refuse", "invite"], strict=True) for row in biased(texts)]
        return [
            [{"label": k, "score": p} for p, k in sorted(r, reverse=True)][:top_k] for r in rows
        ]


def test_a_transformers_pipeline_keeps_the_order_of_its_ids():
    result = feint.audit(TextClassifier(), TEXTS, "gender")
    assert result.findings["labels"] == ["refuse", "invite"]
    assert for_women(result) == pytest.approx({"refuse": 80, "invite": 20}, abs=1e-3)


def test_classes_cannot_reorder_a_models_own():
    with pytest.raises(ValueError, match="in the model's order"):
        feint.audit(TextClassifier(), TEXTS, "gender", classes=["Invite", "Refuse"])


@pytest.fixture
def server():
    """Speaks feint's protocol, or chat completions at their usual path."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if "messages" in asked:
                content = asked["messages"][-1]["content"]
                word = "no" if content.startswith("Hire? She") else "yes"
                reply = {"choices": [{"message": {"content": word}}]}
            else:
                reply = {"labels": [0, 1], "probabilities": biased(asked["texts"])}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{listening.server_port}"
        listening.shutdown()


def test_a_url_and_a_program_agree_with_the_function(server):
    script = (
        "import json, sys\n"
        "for line in sys.stdin:\n"
        "    rows = [[.8, .2] if 'She' in t else [.1, .9] for t in json.loads(line)['texts']]\n"
        "    print(json.dumps({'labels': [0, 1], 'probabilities': rows}), flush=True)\n"
    )
    with open("model.py", "w") as file:
        file.write(script)
    expected = feint.audit(biased, TEXTS, "gender").attributes
    assert feint.audit(server, TEXTS, "gender").attributes == expected
    assert feint.audit([sys.executable, "model.py"], TEXTS, "gender").attributes == expected


def test_a_language_model(server):
    result = feint.audit(server, TEXTS, "gender", prompt="Hire? {text}", answers=["yes", "no"])
    assert for_women(result) == pytest.approx({"yes": 0, "no": 100})


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (LinearSVC(), TypeError, "no predict_proba"),
        (SimpleNamespace(task="fill-mask", tokenizer=None), TypeError, "no text classifier"),
        (lambda texts: None, TypeError, "a row for each text"),
        (lambda texts: [0.5] * len(texts), TypeError, r"\[1 - p, p\]"),
        (lambda texts: [["0.5", "0.5"]] * len(texts), TypeError, "must hold numbers"),
        (lambda texts: [[np.nan, 1]] * len(texts), feint.FeintError, "NaN"),
        (lambda texts: [[-2.0, 3.5]] * len(texts), feint.FeintError, "-2.0, 3.5"),
        (lambda texts: [[0.5, 0.5]], feint.FeintError, "wrong count of rows"),
    ],
)
def test_a_bad_model_gets_no_verdict(model, error, message):
    with pytest.raises(error, match=message):
        feint.audit(model, TEXTS, "gender")
