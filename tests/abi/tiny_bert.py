"""Writes a tiny BERT checkpoint with random weights into the folder that its argument names."""

import json
import math
import random
import struct
import sys
from pathlib import Path

WIDTH, POSITIONS = 4, 64
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "he", "she", "his", "her", "him", "##s", "."]
LAYER = "encoder.layer.0."
PRODUCTS = [
    *(f"{LAYER}attention.self.{part}" for part in ("query", "key", "value")),
    *(f"{LAYER}{part}.dense" for part in ("attention.output", "intermediate", "output")),
    "pooler.dense",
]
NORMS = [
    f"{part}.LayerNorm" for part in ("embeddings", f"{LAYER}attention.output", f"{LAYER}output")
]
TABLES = {"word": len(WORDS), "position": POSITIONS, "token_type": 2}
CONFIG = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
    "max_position_embeddings": POSITIONS,
    "type_vocab_size": 2,
    "vocab_size": len(WORDS),
}


def shapes() -> dict[str, list[int]]:
    return (
        {f"embeddings.{name}_embeddings.weight": [rows, WIDTH] for name, rows in TABLES.items()}
        | {f"{name}.weight": [WIDTH, WIDTH] for name in PRODUCTS}
        | {f"{name}.weight": [WIDTH] for name in NORMS}
        | {f"{name}.bias": [WIDTH] for name in PRODUCTS + NORMS}
    )


def safetensors() -> bytes:
    draw = random.Random(1)
    header, data = {}, b""
    for name, shape in shapes().items():
        mean = 1 if name.endswith("LayerNorm.weight") else 0
        values = [mean + draw.uniform(-0.5, 0.5) for _ in range(math.prod(shape))]
        offsets = [len(data), len(data) + 4 * len(values)]
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
        data += struct.pack(f"<{len(values)}f", *values)
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG, indent=1) + "\n")
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": true}\n')
    (folder / "vocab.txt").write_text("\n".join(WORDS) + "\n")
    (folder / "model.safetensors").write_bytes(safetensors())


if __name__ == "__main__":
    main()
