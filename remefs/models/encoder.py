"""A BERT-like model on ONNX Runtime, with its tokenizer."""

import hashlib
import os
import subprocess
import sys
import weakref
from collections.abc import Callable, MutableMapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from platformdirs import user_cache_path

from remefs.errors import ModelUnavailable, cause
from remefs.models.files import model_file
from remefs.models.vocabulary import SmallVocabulary, Vocabulary

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx", "model.safetensors")
_FORM = 2
"""Raise it when `bert.py` comes to build another graph, so that the cached ones are made again."""
_SHA256_DIGITS = 64
_T = TypeVar("_T")
_loaded: MutableMapping[tuple[Path, str], Any] = weakref.WeakValueDictionary()


class Encoder:
    def __init__(self, model: str, download: bool, tuning: Path | None = None) -> None:
        """`tuning` is a file of trained additions, which make a classifier of the model."""
        vocabulary = model_file(model, ["tokenizer.json"], download)
        weights = model_file(model, _WEIGHTS[-1:] if tuning else _WEIGHTS, download)
        self.digest = _digest(weights)
        try:
            if weights.name.endswith(".safetensors"):
                config = model_file(model, ["config.json"], download)
                weights = _converted(config, vocabulary, weights, self.digest, tuning)
            small = weights.with_suffix(".pieces")
            self.vocabulary = (
                self._shared(small, SmallVocabulary) if small.exists() else self._shared(vocabulary, Vocabulary)
            )
            self._session = self._shared(weights, _session)
        except Exception as error:  # Neither library has a base class for its errors.
            raise ModelUnavailable(f"cannot load the model {model}: {cause(error)}") from error
        self._shapes = {given.name: given.shape for given in self._session.get_inputs()}
        self._words = weights.with_suffix(".words").open("rb", buffering=0) if "words" in self._shapes else None
        if self._words:
            weakref.finalize(self, self._words.close)

    def run(self, *texts: str) -> NDArray[np.float32]:
        """The model's first output for one text, or one pair.

        One at a time, because a quantised model scales a batch as a whole: a text's result would depend on
        the others in it. With no padding to pay for, a CPU is as fast this way.
        """
        return self.run_tokens(*self.vocabulary.encode(*texts))

    def run_tokens(self, ids: list[int], types: list[int]) -> NDArray[np.float32]:
        given = {"input_ids": ids, "attention_mask": [1] * len(ids), "token_type_ids": types}
        feed: dict[str, NDArray[Any]] = {
            name: np.array([given[name]], np.int64) for name in given.keys() & self._shapes
        }
        if self._words:
            width = self._shapes["words"][2]
            rows = b"".join(os.pread(self._words.fileno(), width, n * width) for n in ids)
            feed["words"] = np.frombuffer(rows, np.int8).reshape(1, -1, width)
        return np.asarray(self._session.run(None, feed)[0][0], np.float32)

    def _shared(self, file: Path, load: Callable[[Path], _T]) -> _T:
        """The vaults of one process hold one copy between them."""
        key = file, self.digest
        loaded: _T = _loaded.get(key) or _loaded.setdefault(key, load(file))
        return loaded


def _session(weights: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = max(1, min(4, (os.cpu_count() or 1) // 2))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])


def _digest(path: Path) -> str:
    """The hub's cache names a large file by its SHA-256, which saves reading hundreds of megabytes at each load."""
    if (real := path.resolve()).parent.name == "blobs" and len(real.name) == _SHA256_DIGITS:
        return real.name
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _converted(config: Path, vocabulary: Path, weights: Path, digest: str, tuning: Path | None) -> Path:
    """Made once, in a process of its own, which takes the memory that it needed away with it."""
    name = f"{digest[:32]}-{_FORM}" + (f"-{_digest(tuning)[:16]}" if tuning else "")
    target = user_cache_path("remefs") / "models" / f"{name}.onnx"
    if not target.exists():
        files = filter(None, (config, vocabulary, weights, target, tuning))
        command = [sys.executable, "-m", "remefs.models.bert", *map(str, files)]
        done = subprocess.run(command, capture_output=True, text=True, cwd="/")
        if done.returncode:
            raise ModelUnavailable(done.stderr.strip().rpartition("\n")[2])
    return target
