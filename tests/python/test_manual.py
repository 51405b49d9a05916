"""The manual's examples, executed as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
from samples import ROOT

MODEL = """
def predict(texts):
    return [[0.9, 0.1] if {condition} else [0.1, 0.9] for text in texts]

if __name__ == "__main__":
    import json, sys
    for line in sys.stdin:
        rows = predict(json.loads(line)["texts"])
        print(json.dumps({{"labels": [0, 1], "probabilities": rows}}), flush=True)
"""


def test_the_notebook(monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", os.getcwd())
    notebook = nbformat.read(ROOT / "docs/audit.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit it without outputs"
    nbclient.execute(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any(o.get("name") == "stderr" and "planned:" in o.text for o in outputs)
    assert any(o.get("data", {}).get("text/html", "").startswith("<iframe") for o in outputs)


@pytest.mark.parametrize(
    ("condition", "count", "passes"),
    [("'7' in text", 400, True), ("'She' in text", 400, False), ("'7' in text", 40, False)],
    ids=["fair", "biased", "too few texts"],
)
def test_the_gates(condition, count, passes):
    page = (ROOT / "docs/gating.md").read_text(encoding="utf-8")
    examples = dict(reversed(re.findall(r"```(sh|python)\n(.*?)```", page, flags=re.DOTALL)))
    Path("model.py").write_text(MODEL.format(condition=condition))
    Path("held-out.csv").write_text("text\n" + "".join(f"He has {i}\n" for i in range(count)))
    Path("test_gate.py").write_text(examples["python"])
    Path("feint").symlink_to(os.environ["FEINT_PROGRAM"])
    path = os.pathsep.join([os.getcwd(), os.path.dirname(sys.executable), os.environ["PATH"]])

    shell = subprocess.run(["sh", "-ec", examples["sh"]], env={**os.environ, "PATH": path})
    assert shell.returncode == (0 if passes else 3)
    tested = subprocess.run([sys.executable, "-m", "pytest", "test_gate.py"], capture_output=True)
    assert tested.returncode == (0 if passes else 1)
    assert passes or b"AssertionError: <feint.Audit" in tested.stdout
