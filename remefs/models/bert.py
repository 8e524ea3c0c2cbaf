"""Build an int8 ONNX graph from a BERT model that is published as safetensors, so that torch is never needed."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_MICROSOFT = "com.microsoft"


def convert(config_file: Path, weights_file: Path, target: Path) -> None:
    """The graph reads one text. It gives a vector for each token, or the scores of a classifier if there is one."""
    config = json.loads(config_file.read_text())
    if config.get("model_type") != "bert" or config.get("hidden_act") != "gelu":
        sys.exit("only BERT models can be read from safetensors; choose one that is published as ONNX")
    graph = _Graph({name.removeprefix("bert."): value for name, value in load_file(weights_file).items()}, config)
    output = graph.encode()
    if "classifier.weight" in graph.weights:
        first = graph.node("Gather", output, graph.constant(np.array(0)), axis=1)
        output = graph.dense(graph.node("Tanh", graph.dense(first, "pooler.dense")), "classifier")
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("input_ids", "token_type_ids")
    ]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)],
        ir_version=8,
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_suffix(f".{os.getpid()}.new")
    draft.write_bytes(model.SerializeToString())
    draft.replace(target)


class _Graph:
    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        self.weights = weights
        self.config = config
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def encode(self) -> str:
        count = self.node("Shape", "input_ids", start=1)
        start = self.constant(np.array([0]))
        places = self.node("Slice", self.floats("embeddings.position_embeddings.weight"), start, count, start)
        kinds = self.node("Gather", self.floats("embeddings.token_type_embeddings.weight"), "token_type_ids")
        numbers, scales = _quantised(self.weights["embeddings.word_embeddings.weight"], 127)
        words = self.node("Cast", self.node("Gather", self.constant(numbers), "input_ids"), to=TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", self.constant(scales), "input_ids"))
        state = self.normalised(self.node("Add", words, kinds), places, "embeddings")
        for n in range(self.config["num_hidden_layers"]):
            state = self.layer(state, f"encoder.layer.{n}")
        return state

    def layer(self, state: str, name: str) -> str:
        parts = [self.dense(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        mixed = self.node("MultiHeadAttention", *parts, domain=_MICROSOFT, num_heads=self.config["num_attention_heads"])
        state = self.normalised(state, self.dense(mixed, f"{name}.attention.output.dense"), f"{name}.attention.output")
        wide = self.node("Gelu", self.dense(state, f"{name}.intermediate.dense"), domain=_MICROSOFT)
        return self.normalised(state, self.dense(wide, f"{name}.output.dense"), f"{name}.output")

    def dense(self, given: str, name: str) -> str:
        # Seven bits, because processors without VNNI add pairs of products in 16 bits, and eight would overflow.
        numbers, scales = _quantised(self.weights[f"{name}.weight"], 63)
        matrix = [self.constant(numbers.T), self.constant(scales[:, 0]), ""]
        return self.node("DynamicQuantizeMatMul", given, *matrix, self.floats(f"{name}.bias"), domain=_MICROSOFT)

    def normalised(self, one: str, other: str, name: str) -> str:
        scale, bias = self.floats(f"{name}.LayerNorm.weight"), self.floats(f"{name}.LayerNorm.bias")
        return self.node(
            "LayerNormalization", self.node("Add", one, other), scale, bias, epsilon=self.config["layer_norm_eps"]
        )

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [f"value{len(self.nodes)}"], **attributes))
        return f"value{len(self.nodes) - 1}"

    def floats(self, name: str) -> str:
        return self.constant(self.weights[name].astype(np.float32))

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return f"constant{len(self.constants) - 1}"


def _quantised(rows: NDArray[Any], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True).astype(np.float32), np.float32(1e-12)) / largest
    return np.rint(rows / scales).astype(np.int8), scales


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
