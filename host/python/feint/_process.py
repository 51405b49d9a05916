"""Finds the program, runs it, and makes sure that it has ended."""

import codecs
import os
import re
import selectors
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ._relay import READ_BYTES, Relay

StrPath = str | os.PathLike[str]
Settings = Mapping[str, Any]

PACKAGE = Path(__file__).resolve().parent
SECONDS_TO_STOP = 30  # for a run to save its checkpoint
MESSAGE_CHARACTERS = 2000
SCRATCH_PREFIX = "feint-scratch-"
SCRATCH_NOTE = re.compile(f"^wrote .*/{SCRATCH_PREFIX}.*\n", re.MULTILINE)  # of a file soon gone

# Where Debian, Fedora and SUSE keep the certificates that they trust.
CERTIFICATES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
)


class FeintError(Exception):
    """The program failed, with this message. `status` is its exit status: 2 for bad input."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def program() -> str:
    path = os.environ.get("FEINT_PROGRAM") or PACKAGE / "prefix" / "bin" / "feint"
    if not os.path.isfile(path):
        raise FeintError(f"no program at {path}; install the package, or set FEINT_PROGRAM")
    return os.path.abspath(path)


def environment() -> dict[str, str]:
    """A wheel's own libcurl knows only where its builder's system keeps certificates."""
    variables = dict(os.environ)
    found = next(filter(os.path.isfile, CERTIFICATES), None)
    if found and PACKAGE.with_name("feint.libs").is_dir():
        variables.setdefault("CURL_CA_BUNDLE", found)
    return variables


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX) as folder:
        yield Path(folder).absolute()


def flags(**values: Any) -> list[str]:
    """`--name=value` for each value that is not None."""
    return [f"--{k.replace('_', '-')}={v}" for k, v in values.items() if v is not None]


def quoted(value: object) -> str:
    """One item of a pipeline's value, whatever commas or quotes it has."""
    return '"' + str(value).replace('"', '""') + '"'


def setting_flags(settings: Settings | None) -> list[str]:
    return [f"--set={key}={_spelt(value)}" for key, value in (settings or {}).items()]


def _spelt(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_spelt, value))
    if isinstance(value, str | os.PathLike):
        return quoted(os.fspath(value))
    return str(value).lower()


def call(arguments: Sequence[str], given: str = "", relay: Relay | None = None) -> str:
    """Runs the program on the input `given`, and returns its output."""
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as output:
        source.write(given.encode())
        source.seek(0)
        process = subprocess.Popen(
            [program(), *arguments],
            stdin=source,
            stdout=output,
            stderr=subprocess.PIPE,
            env=environment(),
        )
        try:
            said = _attend(process, relay)
        finally:
            _stop(process)
        if process.returncode != 0:
            raise FeintError(_cause(said, process.returncode), process.returncode)
        output.seek(0)
        return output.read().decode()


def _attend(process: subprocess.Popen[bytes], relay: Relay | None) -> str:
    """Serves the relay until the program ends. Its messages go to `sys.stderr`, which a notebook
    shows, and the last of them are returned."""
    assert process.stderr
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    said = ""
    with selectors.DefaultSelector() as selector:
        selector.register(process.stderr, selectors.EVENT_READ)
        if relay:
            relay.register(selector)
        # Something that a user's program has started may hold the pipe open for longer.
        while (ready := selector.select(timeout=1)) or process.poll() is None:
            for key, _ in ready:
                if key.data:
                    key.data()
                elif chunk := os.read(key.fd, READ_BYTES):
                    text = decoder.decode(chunk)
                    print(SCRATCH_NOTE.sub("", text), end="", file=sys.stderr, flush=True)
                    said = (said + text)[-MESSAGE_CHARACTERS:]
                else:
                    process.wait()
                    return said
    return said


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Asks it to save its work, if it still runs. A second Ctrl-C kills it at once."""
    try:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=SECONDS_TO_STOP)
    finally:
        process.kill()
        process.wait()


def _cause(said: str, status: int) -> str:
    if status < 0:
        return f"feint was killed by signal {-status}"
    return ("\n" + said).rpartition("\nfeint: ")[2].strip() or f"feint exited with status {status}"
