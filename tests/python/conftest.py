"""The tests use the package's sources with the program of the build tree."""

import os
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """An empty current folder, and one for temporary files in which none of ours may stay."""
    scratch = tmp_path / "scratch, with 'odd' \"signs\""
    scratch.mkdir()
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("FEINT_PROGRAM", os.environ.get("FEINT_PROGRAM", str(ROOT / "build/feint")))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "host/python"))
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    yield
    assert not list(scratch.glob("feint-*"))
