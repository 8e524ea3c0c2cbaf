"""Cut text into a model's tokens.

The tokenizers library takes 150 to 300 MiB for a unigram vocabulary, and sentencepiece a quarter of that. So where a
model is converted, such a vocabulary is converted with it.
"""

import base64
import json
from pathlib import Path

import tokenizers
from sentencepiece import SentencePieceProcessor

_MAX_TOKENS = 256
Encoded = tuple[list[int], list[int]]
"""The ids, of which the first and the last are the model's own, and the token types."""


class Vocabulary:
    """A model's `tokenizer.json`."""

    def __init__(self, file: Path) -> None:
        tokenizer = tokenizers.Tokenizer.from_file(str(file))
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self.size: int = self._tokenizer.get_vocab_size()

    def encode(self, *texts: str) -> Encoded:
        encoding = self._tokenizer.encode(texts if len(texts) > 1 else texts[0])
        return encoding.ids, encoding.type_ids


class SmallVocabulary:
    """What `as_sentencepiece` made."""

    def __init__(self, file: Path) -> None:
        self._pieces = SentencePieceProcessor(model_file=str(file))
        self.size: int = self._pieces.get_piece_size()

    def encode(self, *texts: str) -> Encoded:
        ids = [self._pieces.bos_id(), *self._pieces.encode(" ".join(texts))[: _MAX_TOKENS - 2], self._pieces.eos_id()]
        return ids, [0] * len(ids)


def as_sentencepiece(file: Path) -> bytes | None:
    """None if the `tokenizer.json` was not made from a sentencepiece model."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    given = json.loads(file.read_bytes())
    normalizer = given["normalizer"] or {}
    steps = {step.get("type"): step for step in normalizer.get("normalizers", [normalizer])}
    if given["model"].get("type") != "Unigram" or steps.keys() - {"Strip", "Replace"} != {"Precompiled"}:
        return None
    model, special = ModelProto(), {token["id"] for token in given["added_tokens"] if token["special"]}
    for n, (piece, score) in enumerate(given["model"]["vocab"]):
        kind = "UNKNOWN" if n == given["model"]["unk_id"] else "CONTROL" if n in special else "NORMAL"
        model.pieces.add(piece=piece, score=score, type=kind)
    first, _, last = given["post_processor"]["single"]
    model.trainer_spec.bos_piece, model.trainer_spec.eos_piece = first["SpecialToken"]["id"], last["SpecialToken"]["id"]
    model.normalizer_spec.precompiled_charsmap = base64.b64decode(steps["Precompiled"]["precompiled_charsmap"])
    return bytes(model.SerializeToString())
