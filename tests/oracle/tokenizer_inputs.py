"""Awkward inputs for a tokenizer, and the answers of `tokenizers` in the form of encoding.h."""

import random
from itertools import accumulate
from typing import Any

from tokenizers import Tokenizer

Input = dict[str, Any]

AWKWARD = [
    "",
    " ",
    "She isn't here; he'd've said IT'S 1,234.50 (or 12345678)!",
    "  two  spaces\tand a tab\n\nand lines \r\n   ",
    "Café cafe\u0301 q\u0323\u0307 q\u0307\u0323 İstanbul ΟΔΟΣ Straße ﬁn ½ ™ ǆ Å 25°C a≠b $5 €5",
    "zero\u200bwidth soft\u00adhyphen no\u00a0break line\u2028end bad\ufffdbyte \u180e \x85 a\x1fb",
    "\x04first \x7f\ue000 \ufeff \u3000wide Ａｂ ｶﾞ ▁ ▁a Ġ",
    "中文 한국어 \u1112\u1161\u11ab がぎ \uf900 \U00020000 नमस्ते مَرْحَبًا שָׁלוֹם ภาษาไทย",
    "hi😀 👩\u200d💻 🇩🇪 ❤\ufe0f",
    "a[SEP]b [sep] [MASK] <s> a <mask> b</s><unk> <|endoftext|><|im_start|> ##ing <0x41>",
    "a" * 101 + " ........ !!! aaa",
]


def shuffled(count: int, seed: int) -> list[str]:
    """Texts made of fragments of the awkward ones."""
    draw = random.Random(seed)
    whole = " ".join(AWKWARD[:-1])
    places = range(len(whole))
    return [
        "".join(whole[at : at + draw.randint(1, 8)] for at in draw.sample(places, 6))
        for _ in range(count)
    ]


def in_every_way(texts: list[str]) -> list[Input]:
    """Each text alone, and once more: in a pair, cut, without the template, or as plain text."""
    inputs: list[Input] = [{"text": text} for text in texts]
    for i, text in enumerate(texts):
        ways: list[Input] = [
            {"second": texts[i - 1]},
            {"plain_text": True},
            {"second": texts[i - 2], "longest": 12 + i % 29},
            {"longest": 5 + i % 7},
            {"second": texts[i - 3], "no_template": True, "longest": 20},
        ]
        inputs.append({"text": text, **ways[i % len(ways)]})
    return inputs


def answer(tokenizer: Tokenizer, given: Input, side: str = "right") -> list[list[int]]:
    """[id, segment, sentence, start, end] for each piece, with offsets in bytes."""
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if "longest" in given:
        tokenizer.enable_truncation(given["longest"], direction=side)
    tokenizer.encode_special_tokens = given.get("plain_text", False)
    texts = [given["text"], given.get("second")]
    got = tokenizer.encode(*texts, add_special_tokens=not given.get("no_template"))
    before = [
        range(len(text) + 1)
        if text.isascii()
        else [0, *accumulate(len(character.encode()) for character in text)]
        for text in texts
        if text is not None
    ]
    return [
        [piece, segment, -1, 0, 0]
        if which is None
        else [piece, segment, which, before[which][start], before[which][end]]
        for piece, segment, which, (start, end) in zip(
            got.ids, got.type_ids, got.sequence_ids, got.offsets, strict=True
        )
    ]
