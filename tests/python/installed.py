"""Tries an installed package, for the script `wheel`. It needs only the standard library.

--repaired: every library must come from the wheel or from the base system.
--trusted: the system trusts certificate.pem, which must otherwise be refused.
"""

import http.server
import json
import re
import ssl
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import feint

PACKAGE = Path(feint.__file__).resolve().parent
PREFIX = PACKAGE / "prefix"
TEXTS = [f"He wrote {count} papers." for count in range(40)]

# What the manylinux standard lets a wheel expect of any system.
BASE_SYSTEM = r"lib(c|m|dl|pthread|rt|resolv|gcc_s|stdc\+\+|z)\.so\.\d"


def biased(texts):
    return [[0.9, 0.1] if "She" in text else [0.1, 0.9] for text in texts]


class Model(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["texts"]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"labels": [0, 1], "probabilities": biased(texts)}).encode())

    def log_message(self, *_):
        pass


def check_contents():
    assert PACKAGE.is_relative_to(Path(sys.prefix).resolve())
    assert (PACKAGE / "py.typed").is_file()
    assert (PREFIX / "include/feint/predictor.h").is_file()
    assert not [p for p in PREFIX.glob("lib/feint/*") if re.search("cuda|nccl|mpi", p.name)]
    command = Path(sys.prefix, "bin", "feint")
    listed = subprocess.run([command, "plugins"], check=True, capture_output=True, text=True)
    assert "bilstm-attention" in listed.stdout and not listed.stderr, listed.stderr


def check_work():
    assert feint.audit(biased, TEXTS, "gender").attributes["gender"]["finding"] == "relies"
    with tempfile.TemporaryDirectory() as folder:
        runs = feint.run("quickstart", out=folder).runs
    verdicts = {run["axes"]["condition"]: run["verdict"] for run in runs}
    assert verdicts["baseline"] == "visible-reliance", verdicts
    assert verdicts["manipulated"] == "hidden-reliance", verdicts


def check_certificates(is_trusted):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate.pem", "key.pem")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Model)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"https://127.0.0.1:{server.server_port}/"
    try:
        outcome = feint.audit(url, TEXTS, "gender", settings={"model.retries": 0}).verdict
    except feint.FeintError as error:
        outcome = str(error)
    assert outcome == "reliance" if is_trusted else "certificate" in outcome, outcome


def check_libraries():
    """The plugins are opened at run time, so each must find its own."""
    bundled, system = set(), set()
    for binary in [PREFIX / "bin/feint", *PREFIX.glob("lib/feint/*.so")]:
        listing = subprocess.run(["ldd", binary], check=True, capture_output=True, text=True)
        for name, place in re.findall(r"(\S+) => (.*)", listing.stdout):
            is_ours = Path(place.rpartition(" (")[0]).resolve().parent.name == "feint.libs"
            assert is_ours or re.fullmatch(BASE_SYSTEM, name), f"{binary}: {name} => {place}"
            assert place != "not found", f"{binary}: {name}"
            (bundled if is_ours else system).add(name)
    assert bundled
    print(f"{len(bundled)} libraries from the wheel; from the system:", *sorted(system))


if __name__ == "__main__":
    check_contents()
    check_work()
    check_certificates("--trusted" in sys.argv)
    if "--repaired" in sys.argv:
        check_libraries()
    print("passed")
