"""Build an int8 ONNX graph from the safetensors of a BERT or DeBERTa model, so that torch is not needed."""

import itertools
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from remefs.models.vocabulary import as_sentencepiece

MATRICES = (
    *(f"attention.self.{part}" for part in ("query", "key", "value")),
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)
"""Of each layer."""
DISTANCES = 128
"""The most tokens that DeBERTa may be given here. It puts greater distances in buckets, which are not built."""
EARLY_LAYERS = 5
"""A tuned model stops after these if it is sure by then of its first class, which most inputs belong to."""
_SURE = 0.97
_SMALL_WIDTH, _BLOCK = 384, 128
_MICROSOFT = "com.microsoft"
_T = TypeVar("_T")


def own_names(weights: dict[str, _T]) -> dict[str, _T]:
    """The weights of either kind of model, under the names that a bare BERT has."""
    return {key.removeprefix("bert.").removeprefix("deberta.").replace("_proj", ""): x for key, x in weights.items()}


def convert(
    config_file: Path, vocabulary: Path, weights_file: Path, target: Path, tuning_file: Path | None = None
) -> None:
    """The graph reads one text. It gives a vector for each token, or the scores of a classifier if there is one.

    The table of words is most of a model, and goes in a file of its own. The graph is given only the text's rows.

    A tuning is what `training/network.py` adds to the model. Its marks are then given as the token types.
    """
    config = json.loads(config_file.read_text())
    if not tuning_file and (config.get("model_type") != "bert" or config.get("hidden_act") != "gelu"):
        sys.exit("only BERT models can be read from safetensors; choose one that is published as ONNX")
    tuning = {name: x.astype(np.float32) for name, x in np.load(tuning_file).items()} if tuning_file else {}
    weights = {name: x.astype(np.float32, copy=False) for name, x in own_names(load_file(weights_file)).items()}
    graph = _Graph(weights | tuning, config)
    output = graph.tuned() if tuning else graph.published()
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("input_ids", "token_type_ids")
    ]
    inputs.append(helper.make_tensor_value_info("words", TensorProto.INT8, [1, "tokens", graph.words.shape[1]]))
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)],
        ir_version=8,
    )
    if pieces := as_sentencepiece(vocabulary):
        _write(target.with_suffix(".pieces"), pieces)
    _write(target.with_suffix(".words"), graph.words.tobytes())
    _write(target, model.SerializeToString())


def _write(target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_suffix(f".{os.getpid()}.new")
    draft.write_bytes(data)
    draft.replace(target)


class _Graph:
    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        self.weights = weights
        self.config = config
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.names = (f"value{n}" for n in itertools.count())
        self.heads: int = config["num_attention_heads"]
        self.count = self.node("Shape", "input_ids", start=1)
        self.apart = self.distances() if config.get("relative_attention") else None

    def embedded(self) -> str:
        self.words, scales = _quantised(self.weights["embeddings.word_embeddings.weight"], 127)
        words = self.node("Cast", "words", to=TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", self.constant(scales), "input_ids"))
        types = self.weights.get("embeddings.token_type_embeddings.weight", np.zeros(1))
        types = self.weights["marks"] + types[0] if "marks" in self.weights else types
        rest = self.node("Gather", self.constant(types.astype(np.float32)), "token_type_ids")
        if not self.apart:
            start, table = self.constant(np.array([0])), self.floats("embeddings.position_embeddings.weight")
            rest = self.node("Add", rest, self.node("Slice", table, start, self.count, start))
        return self.normalised(words, rest, "embeddings")

    def published(self) -> str:
        state = self.layers(self.embedded(), range(self.config["num_hidden_layers"]))
        if "classifier.weight" not in self.weights:
            return state
        first = self.node("Gather", state, self.constant(np.array(0)), axis=1)
        return self.dense(self.node("Tanh", self.dense(first, "pooler.dense")), "classifier")

    def tuned(self) -> str:
        """How likely each class is."""
        state = self.layers(self.embedded(), range(EARLY_LAYERS))
        early = self.head(state, "early")
        first = self.node("Gather", early, self.constant(np.array(0)), axis=1)
        is_sure = self.node("Greater", first, self.constant(np.array(_SURE, np.float32)))
        rest = range(EARLY_LAYERS, self.config["num_hidden_layers"])
        stop = self.branch(lambda: self.node("Identity", early))
        go_on = self.branch(lambda: self.head(self.layers(state, rest), "head"))
        return self.node("If", is_sure, then_branch=stop, else_branch=go_on)

    def branch(self, build: Callable[[], str]) -> GraphProto:
        outer, self.nodes = self.nodes, []
        output = helper.make_tensor_value_info(build(), TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, next(self.names), [], [output])
        self.nodes = outer
        return graph

    def head(self, state: str, name: str) -> str:
        first = self.node("Gather", state, self.constant(np.array(0)), axis=1)
        pooled = self.node("Concat", first, self.node("ReduceMean", state, axes=[1], keepdims=0), axis=1)
        scores = self.node("Gemm", pooled, self.floats(f"{name}.weight"), self.floats(f"{name}.bias"), transB=1)
        return self.node("Softmax", scores)

    def layers(self, state: str, numbers: range) -> str:
        for n in numbers:
            state = self.layer(state, f"encoder.layer.{n}")
        return state

    def layer(self, state: str, name: str) -> str:
        parts = [self.dense(state, f"{name}.{matrix}") for matrix in MATRICES[:3]]
        scale = ((3 if self.apart else 1) * self.config["hidden_size"] / self.heads) ** -0.5
        if self.apart:
            by_query = self.by_distance(parts[0], f"{name}.{MATRICES[1]}", self.apart[2], scale)
            by_key = self.by_distance(parts[1], f"{name}.{MATRICES[0]}", self.apart[3], scale)
            parts += ["", "", self.node("Add", by_query, self.node("Transpose", by_key, perm=[0, 1, 3, 2]))]
        mixed = self.node("MultiHeadAttention", *parts, domain=_MICROSOFT, num_heads=self.heads, scale=scale)
        state = self.normalised(state, self.dense(mixed, f"{name}.attention.output.dense"), f"{name}.attention.output")
        wide = self.node("Gelu", self.dense(state, f"{name}.intermediate.dense"), domain=_MICROSOFT)
        narrow = self.dense_by_blocks if self.config["hidden_size"] > _SMALL_WIDTH else self.dense
        return self.normalised(state, narrow(wide, f"{name}.output.dense"), f"{name}.output")

    def distances(self) -> tuple[str, str, str, str]:
        """The first and last row of DeBERTa's table that the text needs; and the row for each two tokens, both ways."""
        zero, one, middle = (self.constant(np.array([n])) for n in (0, 1, DISTANCES))
        places = self.node("Slice", self.constant(np.arange(DISTANCES)), zero, self.count)
        last = self.node("Sub", self.count, one)
        apart = self.node("Add", self.node("Sub", self.node("Unsqueeze", places, one), places), last)
        shape = self.constant(np.array([1, self.heads, 1, 1]))
        rows, turned = (self.node("Expand", x, shape) for x in (apart, self.node("Transpose", apart)))
        return self.node("Sub", middle, last), self.node("Add", middle, self.count), rows, turned

    def by_distance(self, given: str, name: str, rows: str, scale: float) -> str:
        """What DeBERTa adds to the attention of each token, for its distance from each other."""
        assert self.apart
        table = self.weights["encoder.rel_embeddings.weight"]
        table = table[len(table) // 2 - DISTANCES : len(table) // 2 + DISTANCES]
        table = (table - table.mean(1, keepdims=True)) / table.std(1, keepdims=True)
        table = table * self.weights["encoder.LayerNorm.weight"] + self.weights["encoder.LayerNorm.bias"]
        table = (table @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]) * scale
        whole = self.constant(table.reshape(len(table), self.heads, -1).transpose(1, 2, 0).astype(np.float32))
        needed = self.node("Slice", whole, *self.apart[:2], self.constant(np.array([2])))
        split = self.node("Reshape", given, self.constant(np.array([0, 0, self.heads, -1])))
        scores = self.node("MatMul", self.node("Transpose", split, perm=[0, 2, 1, 3]), needed)
        return self.node("GatherElements", scores, rows, axis=3)

    def matrix(self, name: str) -> NDArray[Any]:
        weights = self.weights[f"{name}.weight"]
        return (
            weights + self.weights[f"{name}.up"] @ self.weights[f"{name}.down"]
            if f"{name}.up" in self.weights
            else weights
        )

    def dense_by_blocks(self, given: str, name: str) -> str:
        """Slower. A larger model has a few huge activations, and one scale for them all would round the rest to 0."""
        rows, columns = (weights := self.matrix(name)).shape
        numbers, scales = _quantised(weights.reshape(-1, _BLOCK), 127)
        unsigned = (numbers.astype(np.int16) + 128).astype(np.uint8).reshape(rows, -1, _BLOCK)
        matrix = self.constant(unsigned), self.constant(scales.reshape(rows, -1))
        form = {"K": columns, "N": rows, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        return self.node(
            "Add", self.node("MatMulNBits", given, *matrix, domain=_MICROSOFT, **form), self.floats(f"{name}.bias")
        )

    def dense(self, given: str, name: str) -> str:
        # Seven bits, because processors without VNNI add pairs of products in 16 bits, and eight would overflow.
        numbers, scales = _quantised(self.matrix(name), 63)
        matrix = [self.constant(numbers.T), self.constant(scales[:, 0]), ""]
        return self.node("DynamicQuantizeMatMul", given, *matrix, self.floats(f"{name}.bias"), domain=_MICROSOFT)

    def normalised(self, one: str, other: str, name: str) -> str:
        scale, bias = self.floats(f"{name}.LayerNorm.weight"), self.floats(f"{name}.LayerNorm.bias")
        return self.node(
            "LayerNormalization", self.node("Add", one, other), scale, bias, epsilon=self.config["layer_norm_eps"]
        )

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [name := next(self.names)], **attributes))
        return name

    def floats(self, name: str) -> str:
        return self.constant(self.weights[name].astype(np.float32))

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, name := next(self.names)))
        return name


def _quantised(rows: NDArray[Any], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True).astype(np.float32), np.float32(1e-12)) / largest
    return np.rint(rows / scales).astype(np.int8), scales


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
