"""A DeBERTa model with its own weights frozen, and small additions that are trained.

`remefs/models/bert.py` builds the same network for ONNX Runtime, with the additions merged in.
"""

import json
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from remefs.models.bert import DISTANCES, EARLY_LAYERS, MATRICES, own_names
from remefs.models.files import model_file
from remefs.nlp.learned.tokens import MARKS, Tokens

RANK = 8
HEADS = ("early", "head")


class Network(nn.Module):
    """Each matrix gets a product of two thin ones added to it (LoRA). Two linear heads read two layers."""

    def __init__(self, model: str, outputs: int) -> None:
        super().__init__()
        self.config = json.loads(model_file(model, ["config.json"], True).read_text())
        weights = own_names(load_file(model_file(model, ["model.safetensors"], True)))
        self.frozen: dict[str, Tensor] = {name: value.float() for name, value in weights.items()}
        width = self.config["hidden_size"]
        added = {"marks": torch.zeros(MARKS, width)}
        for head in HEADS:
            added |= {f"{head}.weight": torch.zeros(outputs, 2 * width), f"{head}.bias": torch.zeros(outputs)}
        for n in range(self.config["num_hidden_layers"]):
            for name in (f"encoder.layer.{n}.{matrix}" for matrix in MATRICES):
                rows, columns = self.frozen[f"{name}.weight"].shape
                added[f"{name}.down"] = torch.randn(RANK, columns) / columns**0.5
                added[f"{name}.up"] = torch.zeros(rows, RANK)
        self.added = {name: nn.Parameter(value) for name, value in added.items()}
        self.trained = nn.ParameterList(self.added.values())
        self.distances = self._distances()

    def forward(self, batch: Sequence[Tokens]) -> list[Tensor]:
        """The scores of each of `HEADS`."""
        ids, marks = (
            nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
            for rows in zip(*batch, strict=True)
        )
        real = torch.arange(ids.shape[1]) < torch.tensor([len(row.ids) for row in batch])[:, None]
        states = list(self._states(ids, marks, real))
        return [
            self._scores(x, real, head) for head, x in zip(HEADS, (states[EARLY_LAYERS - 1], states[-1]), strict=True)
        ]

    def _scores(self, state: Tensor, real: Tensor, head: str) -> Tensor:
        pooled = torch.cat([state[:, 0], (state * real[..., None]).sum(1) / real.sum(1, keepdim=True)], 1)
        return functional.linear(pooled, self.added[f"{head}.weight"], self.added[f"{head}.bias"])

    def _states(self, ids: Tensor, marks: Tensor, real: Tensor) -> Iterator[Tensor]:
        state = self.frozen["embeddings.word_embeddings.weight"][ids] + functional.embedding(marks, self.added["marks"])
        state = self._normalised(state, "embeddings")
        padding = torch.where(real, 0, -1e4)[:, None, None]
        for name in (f"encoder.layer.{n}" for n in range(self.config["num_hidden_layers"])):
            mixed = self._dense(self._attended(state, padding, name), f"{name}.attention.output.dense")
            state = self._normalised(state + mixed, f"{name}.attention.output")
            wide = functional.gelu(self._dense(state, f"{name}.intermediate.dense"))
            state = self._normalised(state + self._dense(wide, f"{name}.output.dense"), f"{name}.output")
            yield state

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value.detach().numpy().astype(np.float16) for name, value in self.added.items()}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, value in self.added.items():
            value.data.copy_(torch.tensor(arrays[name]))

    def _attended(self, state: Tensor, padding: Tensor, layer: str) -> Tensor:
        query, key, value = (self._heads(self._dense(state, f"{layer}.{name}")) for name in MATRICES[:3])
        count = state.shape[1]
        queries, keys = (table[:, DISTANCES - count + 1 : DISTANCES + count] for table in self.distances[layer])
        apart, scores = torch.arange(count)[:, None] - torch.arange(count) + count - 1, query @ key.mT
        scores = scores + torch.einsum("bhid,hjd->bhij", query, keys).gather(3, apart.expand_as(scores))
        scores = scores + torch.einsum("bhid,hjd->bhij", key, queries).gather(3, apart.T.expand_as(scores)).mT
        shares = torch.softmax(scores / (3 * query.shape[3]) ** 0.5 + padding, 3)
        return (shares @ value).transpose(1, 2).flatten(2)

    def _distances(self) -> dict[str, list[Tensor]]:
        """For each layer, DeBERTa's query and key for each distance between two tokens. They are not tuned."""
        table = self._normalised(self.frozen["encoder.rel_embeddings.weight"], "encoder")
        table = table[len(table) // 2 - DISTANCES : len(table) // 2 + DISTANCES]
        layers = (f"encoder.layer.{n}" for n in range(self.config["num_hidden_layers"]))
        return {x: [self._heads(self._frozen(table[None], f"{x}.{name}"))[0] for name in MATRICES[:2]] for x in layers}

    def _heads(self, given: Tensor) -> Tensor:
        return given.unflatten(2, (self.config["num_attention_heads"], -1)).transpose(1, 2)

    def _dense(self, given: Tensor, name: str) -> Tensor:
        thin = functional.linear(given, self.added[f"{name}.down"]).flatten(0, 1)
        result = torch.addmm(self._frozen(given, name).flatten(0, 1), thin, self.added[f"{name}.up"].T)
        return result.unflatten(0, given.shape[:2])

    def _frozen(self, given: Tensor, name: str) -> Tensor:
        return functional.linear(given, self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"])

    def _normalised(self, given: Tensor, name: str) -> Tensor:
        scale, bias = self.frozen[f"{name}.LayerNorm.weight"], self.frozen[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(given, scale.shape, scale, bias, self.config["layer_norm_eps"])
