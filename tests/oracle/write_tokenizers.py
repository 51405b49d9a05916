"""Writes cases/tokenizers/: small tokenizers that `tokenizers` trains and saves, with its answers.

Training is not repeatable, so every run gives other files.
"""

import io
import json
from pathlib import Path

import sentencepiece
from sentencepiece import sentencepiece_model_pb2
from tokenizer_inputs import AWKWARD, answer, in_every_way, shuffled
from tokenizers import AddedToken, Regex, Tokenizer, models, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre
from tokenizers import processors as post

CASES = Path(__file__).parent / "cases" / "tokenizers"
TEXTS = AWKWARD + shuffled(4, seed=2)
CORPUS = [*AWKWARD[:6], AWKWARD[7][:12], AWKWARD[-1]] * 3  # some characters stay unknown
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def trained(
    model: models.Model,
    trainer: trainers.Trainer,
    normaliser: list[norm.Normalizer],
    splitter: list[pre.PreTokenizer],
) -> Tokenizer:
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = norm.Sequence(normaliser)
    tokenizer.pre_tokenizer = pre.Sequence(splitter)
    tokenizer.train_from_iterator(CORPUS, trainer)
    return tokenizer


def wordpiece(normaliser: list[norm.Normalizer], splitter: list[pre.PreTokenizer]) -> Tokenizer:
    specials = ["[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    trainer = trainers.WordPieceTrainer(vocab_size=260, special_tokens=specials)
    tokenizer = trained(models.WordPiece(unk_token="[UNK]"), trainer, normaliser, splitter)
    tokenizer.post_processor = post.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    return tokenizer


def byte_level(splitter: list[pre.PreTokenizer], whole_words: bool = False) -> Tokenizer:
    alphabet = [] if whole_words else pre.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=200 if whole_words else 330,
        special_tokens=["<s>", "</s>"],
        initial_alphabet=alphabet,
    )
    return trained(models.BPE(ignore_merges=whole_words), trainer, [norm.NFC()], splitter)


def with_byte_fallback(tokenizer: Tokenizer) -> Tokenizer:
    """A trainer takes the bytes only as special tokens, and in published files they are none."""
    stated = json.loads(tokenizer.to_str())
    stated["model"]["byte_fallback"] = True
    stated["added_tokens"] = [
        each for each in stated["added_tokens"] if each["content"] not in BYTES
    ]
    return Tokenizer.from_str(json.dumps(stated))


def template(tokenizer: Tokenizer, single: str, pair: str) -> post.PostProcessor:
    specials = [(name, tokenizer.token_to_id(name)) for name in ("<s>", "</s>")]
    return post.TemplateProcessing(single=single, pair=pair, special_tokens=specials)


def character_map(rules: dict[str, str]) -> norm.Normalizer:
    """SentencePiece compiles the rules, as a part of training a model."""
    table = CASES / "rules.tsv"
    table.write_text(
        "".join(
            "\t".join(" ".join(f"{ord(each):X}" for each in side) for side in rule) + "\n"
            for rule in rules.items()
        )
    )
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a b"]),
        model_writer=model,
        model_type="char",
        normalization_rule_tsv=str(table),
        minloglevel=2,
    )
    table.unlink()
    spec = sentencepiece_model_pb2.ModelProto.FromString(model.getvalue()).normalizer_spec
    return norm.Precompiled(spec.precompiled_charsmap)


def unigram(normaliser: list[norm.Normalizer], scheme: str, more: list[str]) -> Tokenizer:
    trainer = trainers.UnigramTrainer(
        vocab_size=400, special_tokens=["<s>", "</s>", "<unk>", *more], unk_token="<unk>"
    )
    tokenizer = trained(models.Unigram(), trainer, normaliser, [pre.Metaspace("▁", scheme)])
    tokenizer.post_processor = template(tokenizer, "<s> $A </s>", "$B:1 </s>:1 $A </s> <s>:2")
    return tokenizer


def roberta() -> Tokenizer:
    tokenizer = byte_level([pre.ByteLevel(add_prefix_space=True)])
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True, special=True)])
    tokenizer.add_tokens(["  ", "   ", AddedToken("he", single_word=True, rstrip=True)])
    tokenizer.post_processor = post.RobertaProcessing(("</s>", 1), ("<s>", 0))
    return tokenizer


def llama3() -> Tokenizer:
    words = pre.Split(Regex(LLAMA3_WORDS), "isolated")
    spelling = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer = byte_level([pre.Digits(individual_digits=True), words, spelling], whole_words=True)
    start = template(tokenizer, "<s> $A", "<s> $A <s>:1 $B:1")
    tokenizer.post_processor = post.Sequence([post.ByteLevel(trim_offsets=False), start])
    return tokenizer


def llama2(normaliser: list[norm.Normalizer], splitter: list[pre.PreTokenizer]) -> Tokenizer:
    trainer = trainers.BpeTrainer(vocab_size=420, special_tokens=["<unk>", "<s>", "</s>", *BYTES])
    model = models.BPE(unk_token="<unk>", fuse_unk=True)
    tokenizer = with_byte_fallback(trained(model, trainer, normaliser, splitter))
    tokenizer.post_processor = template(tokenizer, "<s> $A", "<s> $A <s>:1 $B:1")
    return tokenizer


def splits() -> Tokenizer:
    """The remaining ways to split, with BPE's unknown piece."""
    splitter = [
        pre.WhitespaceSplit(),
        pre.Punctuation("merged_with_previous"),
        pre.Split("a", "merged_with_next"),
        pre.Digits(),
        pre.Split(Regex("e*"), "contiguous", invert=True),
    ]
    trainer = trainers.BpeTrainer(vocab_size=160, special_tokens=["<unk>"])
    model = models.BPE(unk_token="<unk>", fuse_unk=True)
    tokenizer = trained(model, trainer, [norm.NFKD(), norm.StripAccents()], splitter)
    tokenizer.post_processor = post.ByteLevel(trim_offsets=False)
    return tokenizer


def write(name: str, tokenizer: Tokenizer, side: str = "right") -> None:
    folder = CASES / name
    folder.mkdir(exist_ok=True)
    if side != "right":
        tokenizer.enable_truncation(512, direction=side)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    saved = Tokenizer.from_file(str(folder / "tokenizer.json"))
    cases = [{**given, "pieces": answer(saved, given, side)} for given in in_every_way(TEXTS)]
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    (folder / "answers.json").write_text(f"[\n{lines}\n]\n")


def main() -> None:
    CASES.mkdir(exist_ok=True)
    rules = {"ﬁ": "fi", "e\u0301": "é", "\u200b": " ", "\x7f": "", "\x04": "", "™": "TM", "Ａ": "A"}
    one_space = norm.Replace(Regex(" {2,}"), " ")
    write("bert", wordpiece([norm.BertNormalizer()], [pre.BertPreTokenizer()]))
    write("words", wordpiece([norm.NFKC(), norm.Lowercase()], [pre.Whitespace()]), side="left")
    write("roberta", roberta(), side="left")
    write("llama3", llama3())
    write("llama2", llama2([norm.Prepend("▁"), norm.Replace(" ", "▁")], []))
    write("metaspace", llama2([], [pre.Metaspace("▁", "first", split=False)]))
    write("splits", splits())
    write("xlm-r", unigram([character_map(rules), one_space], "always", []))
    write("unigram-bytes", with_byte_fallback(unigram([norm.Strip(), norm.NFD()], "never", BYTES)))


if __name__ == "__main__":
    main()
