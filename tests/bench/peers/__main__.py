"""python -m peers MODULE.CLASS: makes that peer from the first line of JSON on standard input, and
calls it with each further one. Every line gets a line in reply."""

import importlib
import json
import os
import re
import sys
from pathlib import Path


def keep_off_the_network() -> None:
    """ONNX Runtime and OpenVINO would report their use to their makers."""
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1")
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]


def peak_megabytes() -> float:
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def main(entry: str) -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # so that what a library prints is no reply
    keep_off_the_network()
    module, name = entry.split(".")
    peer = getattr(importlib.import_module(f"peers.{module}"), name)(**json.loads(input()))
    print(json.dumps({"about": peer.about}), file=replies)
    for line in sys.stdin:
        reply = peer(**json.loads(line))
        print(json.dumps(reply | {"megabytes": peak_megabytes()}), file=replies)


main(*sys.argv[1:])
