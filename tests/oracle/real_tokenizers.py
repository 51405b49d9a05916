"""Compares feint's tokenizer with `tokenizers` on published models: ids, offsets and speed.

It reads the three classification sets from FEINT_DATA. Speed is processor time on one thread. The
exit status is 1 if any piece differs, or if feint is the slower.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from huggingface_hub import snapshot_download
from tokenizer_inputs import AWKWARD, Input, answer, in_every_way, shuffled
from tokenizers import Tokenizer

MODELS = [
    "google-bert/bert-base-cased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "answerdotai/ModernBERT-base",
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
]
SETS = ["gender", "occupation", "occupation-small", "sst-wiki"]
TIMED_LINES = 5000


def read_lines(data: Path) -> list[str]:
    files = [file for name in SETS for file in sorted((data / name).glob("*.txt"))]
    lines = [line for file in files for line in file.read_bytes().decode().split("\n") if line]
    if not lines:
        sys.exit(f"{data} holds none of {', '.join(SETS)}")
    return list(dict.fromkeys(line.partition("\t")[2] for line in lines))


def run_feint(program: Path, folder: str, inputs: list[Input]) -> tuple[list[bytes], float]:
    done = subprocess.run(
        [program, folder], input=json.dumps(inputs).encode(), stdout=subprocess.PIPE, check=True
    )
    *pieces, seconds = done.stdout.splitlines()
    return pieces, float(seconds)


def count_differences(program: Path, folder: str, oracle: Tokenizer, inputs: list[Input]) -> int:
    differences = 0
    for given, line in zip(inputs, run_feint(program, folder, inputs)[0], strict=True):
        got, wanted = json.loads(line), answer(oracle, given)
        differences += got != wanted
        if got != wanted and differences <= 3:
            print(
                f"  {given!a}\n    feint alone: {[piece for piece in got if piece not in wanted]}"
            )
            print(f"    tokenizers alone: {[piece for piece in wanted if piece not in got]}")
    return differences


def compare(program: Path, model: str, lines: list[str]) -> bool:
    folder = snapshot_download(model, allow_patterns=["tokenizer.json", "tokenizer_config.json"])
    oracle = Tokenizer.from_file(f"{folder}/tokenizer.json")
    timed = lines[:: max(1, len(lines) // TIMED_LINES)]
    start = time.process_time()
    oracle.encode_batch(timed)
    theirs = time.process_time() - start
    ours = run_feint(program, folder, [{"text": line} for line in timed])[1]

    awkward = in_every_way(AWKWARD + shuffled(1000, seed=1))
    in_awkward = count_differences(program, folder, oracle, awkward)
    in_lines = count_differences(program, folder, oracle, [{"text": line} for line in lines])
    megabytes = sum(len(line.encode()) for line in timed) / 1e6
    print(
        f"{model}: {in_lines} of {len(lines)} lines and {in_awkward} of {len(awkward)} awkward "
        f"inputs differ; {megabytes / ours:.1f} MB/s against {megabytes / theirs:.1f}",
        flush=True,
    )
    return in_lines == in_awkward == 0 and ours <= theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="encode-texts, in the build folder")
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth line")
    options = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    lines = read_lines(Path(os.environ["FEINT_DATA"]))[:: options.every]
    passed = [compare(options.program, model, lines) for model in options.models]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
