"""A BERT-like model on ONNX Runtime, with its tokenizer."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray
from platformdirs import user_cache_path

from remefs.errors import ModelUnavailable, cause
from remefs.models.files import model_file

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx", "model.safetensors")
_MAX_TOKENS = 256


class Encoder:
    def __init__(self, model: str, download: bool) -> None:
        vocabulary = model_file(model, ["tokenizer.json"], download)
        weights = model_file(model, _WEIGHTS, download)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = max(1, min(4, (os.cpu_count() or 1) // 2))
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        with weights.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()
        try:
            if weights.name.endswith(".safetensors"):
                weights = _converted(model_file(model, ["config.json"], download), weights, self.digest)
            tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary))
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(max_length=_MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Neither library has a base class for its errors.
            raise ModelUnavailable(f"cannot load the model {model}: {cause(error)}") from error
        self._inputs = {given.name for given in self._session.get_inputs()}
        self.vocabulary_size: int = self._tokenizer.get_vocab_size()

    def pieces(self, text: str) -> list[tuple[str, int]]:
        """The tokens that `run` gives a vector each, with their ids. The first and the last are the model's own."""
        return [(self._tokenizer.id_to_token(n) or "", n) for n in self._tokenizer.encode(text).ids]

    def run(self, text: str | tuple[str, str]) -> NDArray[np.float32]:
        """The model's first output for one text.

        One at a time, because a quantised model scales a batch as a whole: a text's result would depend on
        the others in it. With no padding to pay for, a CPU is as fast this way.
        """
        encoding = self._tokenizer.encode(text)
        feed = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        outputs = self._session.run(None, {name: np.array([feed[name]], np.int64) for name in self._inputs})
        return np.asarray(outputs[0][0], np.float32)


def _converted(config: Path, weights: Path, digest: str) -> Path:
    """Made once, in a process of its own, which takes the memory that it needed away with it."""
    target = user_cache_path("remefs") / "models" / f"{digest[:32]}.onnx"
    if not target.exists():
        command = [sys.executable, "-m", "remefs.models.bert", *map(str, (config, weights, target))]
        done = subprocess.run(command, capture_output=True, text=True, cwd="/")
        if done.returncode:
            raise ModelUnavailable(done.stderr.strip().rpartition("\n")[2])
    return target
