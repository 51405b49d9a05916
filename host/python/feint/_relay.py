"""Answers the `program` plugin from this process and thread, through the script `relay`."""

import json
import os
import selectors
from collections.abc import Callable
from pathlib import Path
from typing import Any

READ_BYTES = 1 << 16

Answer = Callable[[list[Any]], dict[str, Any]]


class Relay:
    """Two named pipes in a private folder. Each is open both ways, so opening never waits."""

    def __init__(self, folder: Path, name: str, answer: Answer) -> None:
        self.command = f"./{name}"  # what the report and the messages call the model
        self._answer = answer
        self._incoming = bytearray()
        self._outgoing = bytearray()
        (folder / name).symlink_to(Path(__file__).resolve().with_name("relay"))
        self._requests = _open_pipe(folder / "requests")
        self._answers = _open_pipe(folder / "answers")

    def close(self) -> None:
        os.close(self._requests)
        os.close(self._answers)

    def register(self, selector: selectors.BaseSelector) -> None:
        """Each key's data is what to call when it is ready."""
        selector.register(self._requests, selectors.EVENT_READ, lambda: self._receive(selector))

    def _receive(self, selector: selectors.BaseSelector) -> None:
        self._incoming += os.read(self._requests, READ_BYTES)
        *lines, self._incoming = self._incoming.split(b"\n")
        for line in lines:
            texts = [tuple(t) if isinstance(t, list) else t for t in json.loads(line)["texts"]]
            self._outgoing += json.dumps(self._answer(texts)).encode() + b"\n"
        if self._outgoing and self._answers not in selector.get_map():
            selector.register(self._answers, selectors.EVENT_WRITE, lambda: self._send(selector))

    def _send(self, selector: selectors.BaseSelector) -> None:
        del self._outgoing[: os.write(self._answers, self._outgoing)]
        if not self._outgoing:
            selector.unregister(self._answers)


def _open_pipe(path: Path) -> int:
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)
