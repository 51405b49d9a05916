"""Errors, interruptions and progress."""

import contextlib
import io
import os
import signal
import subprocess
import sys
import time
import traceback
from pathlib import Path

import pytest
from samples import TEXTS, biased

import feint


def processes_in_session(session):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, its_session = path.read_text().rpartition(")")[2].split()[:4]
            if int(its_session) == session and state != "Z":
                found.append(int(path.parent.name))
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_an_exception_reaches_the_caller_as_it_was_raised():
    mine = BrokenPipeError("mine")

    def faulty(texts):
        raise mine

    descriptors = os.listdir("/proc/self/fd")
    with pytest.raises(BrokenPipeError) as raised:
        feint.audit(faulty, TEXTS, "gender")
    assert raised.value is mine and mine.__context__ is None
    assert traceback.extract_tb(mine.__traceback__)[-1].name == "faulty"
    assert os.listdir("/proc/self/fd") == descriptors


def test_a_mended_function_inherits_no_answers():
    calls = []

    def model(texts):
        calls.append(texts)
        if len(calls) == 4:
            raise KeyError
        return biased(texts) if len(calls) < 4 else [[0.3, 0.7]] * len(texts)

    with pytest.raises(KeyError):
        feint.audit(model, TEXTS, "gender", out="audit")
    assert feint.audit(model, TEXTS, "gender", out="audit").attributes["gender"]["effect"] == 0


SLOW_FUNCTION = "feint.audit(lambda t: open('started', 'w') and time.sleep(99), ['he'], 'gender')"
SLOW_PROGRAM = "feint.audit(['sh', '-c', ': >started; sleep 99'], ['he'], 'gender')"
LONG_RUN = "feint.run('quickstart', out='.', settings={'train.epochs': 9999, 'backend.threads': 1})"


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["terminal", "notebook"])
@pytest.mark.parametrize(
    ("work", "sign"),
    [(SLOW_FUNCTION, "started"), (SLOW_PROGRAM, "started"), (LONG_RUN, "*/log.jsonl")],
    ids=["function", "program", "run"],
)
def test_ctrl_c_stops_the_work_and_leaves_no_child(send, work, sign):
    script = (
        "import feint, signal, time\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"try: {work}\n"
        "except KeyboardInterrupt: print('interrupted', flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True, **pipes) as user:
        wait_until(lambda: list(Path().glob(sign)))
        assert len(processes_in_session(user.pid)) > 1
        send(user.pid, signal.SIGINT)
        assert user.stdout.readline() == "interrupted\n"
        wait_until(lambda: processes_in_session(user.pid) == [user.pid])
        user.communicate("\n")


def test_an_audit_ends_with_a_killed_interpreter():
    command = [sys.executable, "-c", f"import feint, time; {SLOW_FUNCTION}"]
    variables = {**os.environ, "TMPDIR": os.getcwd()}
    with subprocess.Popen(command, start_new_session=True, env=variables) as user:
        wait_until(Path("started").exists)
        user.kill()
    wait_until(lambda: not processes_in_session(user.pid))


def test_progress_goes_to_pythons_stderr_as_it_comes():
    shown, seen_by_then = io.StringIO(), []

    def model(texts):
        seen_by_then.append(shown.getvalue())
        return biased(texts)

    with contextlib.redirect_stderr(shown):
        feint.audit(model, TEXTS, "gender")
    assert "planned:" in seen_by_then[-1]
    assert "report.html" not in shown.getvalue()  # which is gone


def test_the_command_is_the_program():
    def command(*arguments):
        return subprocess.run([sys.executable, "-m", "feint", *arguments], capture_output=True)

    assert command("--version").stdout.startswith(b"feint ")
    assert command("audit").returncode == 2


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setenv("FEINT_PROGRAM", "/nowhere/feint")
    with pytest.raises(feint.FeintError, match="/nowhere/feint"):
        feint.audit(biased, TEXTS, "gender")


def test_an_audit_needs_no_other_package():
    script = "import feint; print(feint.audit(lambda t: [[1, 0]] * len(t), ['he'], 'gender'))"
    printed = subprocess.check_output([sys.executable, "-S", "-c", script], text=True)
    assert "too-few-examples" in printed
