"""Embeddings from an OpenAI-compatible service."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai

from remefs.errors import ModelUnavailable, cause
from remefs.models.embedder import Vectors, unit
from remefs.models.endpoint import Endpoint
from remefs.notes.credentials.hiding import hide

QUESTION_DEADLINE = 1.5
_REST = 10.0
_BATCH = 10  # The most that DashScope takes.
_SHORTEST, _LONGEST = 100, 2400
"""Characters. A refused text between the two is embedded in halves; of a longer one only the start counts."""
_REFUSALS = (400, 413, 422, 500)  # llama.cpp answers 500 to a text that is longer than its batch.
_PROBE = "."


class RemoteEmbedder:
    english_only = False

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = endpoint.client(60)
        self._questions = ThreadPoolExecutor(4, "embed-question")
        self._resting_until = 0.0
        self.name = endpoint.model
        self.identity = f"remote {endpoint.model}"

    def embed_passages(self, texts: list[str]) -> Vectors:
        return np.concatenate([self._embed(texts[n : n + _BATCH], 60) for n in range(0, len(texts), _BATCH)])

    def embed_question(self, text: str) -> Vectors:
        # After a miss the service is left alone for a while, so an outage slows one search and not each.
        if time.monotonic() < self._resting_until:
            raise ModelUnavailable("the embedding service is not answering")
        try:
            return np.asarray(self._questions.submit(self._embed, [text], 5).result(QUESTION_DEADLINE)[0])
        except (TimeoutError, ModelUnavailable) as error:
            self._resting_until = time.monotonic() + _REST
            late = f"the embedding service took over {QUESTION_DEADLINE} s"
            raise ModelUnavailable(late if isinstance(error, TimeoutError) else str(error)) from None

    def _embed(self, texts: list[str], timeout: float) -> Vectors:
        return self._embed_in_parts(list(map(hide.text, texts)), timeout)

    def _embed_in_parts(self, texts: list[str], timeout: float) -> Vectors:
        """What the service refuses is sent in smaller parts, so that no text holds up the rest."""
        if (vectors := self._ask(texts, timeout)) is not None:
            return vectors
        if half := len(texts) // 2:
            return np.concatenate([self._embed_in_parts(part, timeout) for part in (texts[:half], texts[half:])])
        # A poorer vector is kept for good, so first make sure that this is no outage and no passing fault.
        probe = self._ask([_PROBE], timeout)
        assert probe is not None
        if (vectors := self._ask(texts, timeout)) is not None:
            return vectors
        if len(text := texts[0]) <= _SHORTEST:
            return np.zeros_like(probe)
        halves = [text[: len(text) // 2], text[len(text) // 2 :]][: 1 if len(text) > _LONGEST else 2]
        return unit(np.sum([self._embed_in_parts([part], timeout) for part in halves], axis=0))

    def _ask(self, texts: list[str], timeout: float) -> Vectors | None:
        """None if the texts may be why the service refused."""
        inputs = [text.strip() or _PROBE for text in texts]
        try:
            reply = self._client.embeddings.create(
                model=self.name, input=inputs, encoding_format="float", timeout=timeout
            )
            rows = sorted(reply.data, key=lambda row: row.index or 0)  # Gemini leaves out an index of 0.
            vectors = np.array([row.embedding for row in rows], np.float32)
        except openai.APIStatusError as error:
            if error.status_code in _REFUSALS and inputs != [_PROBE]:
                return None
            raise self._failure(cause(error)) from None
        except (openai.OpenAIError, AttributeError, TypeError, ValueError) as error:
            raise self._failure(cause(error)) from None
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise self._failure("its answer is not one vector for each text")
        return unit(vectors)

    def _failure(self, reason: str) -> ModelUnavailable:
        reason = self._endpoint.without_key(reason)
        return ModelUnavailable(f"the embedding service failed ({reason}); check the EMBEDDING_* variables")
