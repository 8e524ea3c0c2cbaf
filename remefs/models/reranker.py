"""A model that reads a question beside a passage: a local cross-encoder, or a rerank service."""

import math
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Protocol

from remefs.errors import ModelUnavailable, RemefsError, cause
from remefs.models.endpoint import Endpoint
from remefs.notes.credentials.hiding import hide

if TYPE_CHECKING:
    from remefs.models.encoder import Encoder

CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_LOADING_PATIENCE, _RETRY_AFTER = 20.0, 60.0
_SERVICE_DEADLINE = 3.0
_THREADS = 2
_SHORTEST = 200


class Reranker(Protocol):
    english_only: bool

    def judge(self, question: str, texts: list[str]) -> list[float]:
        """The log-odds that each text answers the question. Raises `ModelUnavailable`."""


def choose_reranker() -> Reranker:
    """Nothing is imported or fetched until it is first used."""
    endpoint = Endpoint.from_environment("RERANK")
    if endpoint and not endpoint.base_url:  # The client's default is OpenAI, which cannot rerank.
        raise RemefsError("RERANK_MODEL is set but RERANK_BASE_URL is not; set it to the service's address")
    return RemoteReranker(endpoint) if endpoint else LocalReranker()


class LocalReranker:
    english_only = True

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loading: Future[Encoder] | None = None
        self._started = 0.0

    def judge(self, question: str, texts: list[str]) -> list[float]:
        encoder = self._encoder()
        with ThreadPoolExecutor(_THREADS, "rerank") as pool:
            return [float(logit[0]) for logit in pool.map(lambda text: encoder.run(question[:500], text), texts)]

    def _encoder(self) -> "Encoder":
        with self._lock:
            failed = self._loading and self._loading.done() and self._loading.exception()
            if self._loading is None or (failed and time.monotonic() - self._started > _RETRY_AFTER):
                self._loading, self._started = Future(), time.monotonic()
                threading.Thread(target=_load, args=(self._loading,), name="load-reranker", daemon=True).start()
        try:
            return self._loading.result(max(0, self._started + _LOADING_PATIENCE - time.monotonic()))
        except TimeoutError:
            raise ModelUnavailable(f"{CROSS_ENCODER} is still being fetched") from None


def _load(result: "Future[Encoder]") -> None:
    try:
        from remefs.models.encoder import Encoder

        result.set_result(Encoder(CROSS_ENCODER, download=True))
    except Exception as error:
        result.set_exception(ModelUnavailable(cause(error)))


class RemoteReranker:
    """The `/rerank` call that Cohere, Jina, Voyage, vLLM and llama.cpp share."""

    english_only = False

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client: Any = None
        self._count_field = "top_n"
        self._calls = ThreadPoolExecutor(4, "rerank")

    def judge(self, question: str, texts: list[str]) -> list[float]:
        # The client's timeout is for each read, so alone it would wait on a service that trickles.
        self._client = self._client or self._endpoint.client(2 * _SERVICE_DEADLINE)
        call = self._calls.submit(self._ask, question, texts)
        try:
            return call.result(_SERVICE_DEADLINE)
        except TimeoutError:
            call.cancel()
            raise ModelUnavailable(f"the rerank service took over {_SERVICE_DEADLINE:g} s") from None

    def _ask(self, question: str, texts: list[str]) -> list[float]:
        import openai

        endpoint, question, texts = self._endpoint, hide.text(question), list(map(hide.text, texts))
        try:
            reply = self._post(question, texts, self._count_field)
            rows = reply["results" if "results" in reply else "data"]
            by_place = {row.get("index", 0): float(row["relevance_score"]) for row in rows}
            scores = [by_place[n] for n in range(len(texts))]
            if not all(map(math.isfinite, scores)):
                raise ValueError("a score is not a number")
        except (openai.OpenAIError, AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
            reason = endpoint.without_key(cause(error))
            raise ModelUnavailable(f"the rerank service failed ({reason}); check the RERANK_* variables") from None
        if all(0 <= score <= 1 for score in scores):
            return [math.log((score + 1e-4) / (1 - score + 1e-4)) for score in scores]
        return scores

    def _post(self, question: str, texts: list[str], count_field: str) -> Any:
        import openai

        documents = [text or "." for text in texts]
        body = {"model": self._endpoint.model, "query": question, "documents": documents, count_field: len(texts)}
        try:
            reply = self._client.post("/rerank", body=body, cast_to=object)
        except openai.APIStatusError as error:
            half = max(map(len, [question, *texts])) // 2
            if error.status_code in (400, 422) and count_field == "top_n":  # Voyage refuses it.
                return self._post(question, texts, "top_k")
            if error.status_code in (400, 413, 422, 500) and half >= _SHORTEST:  # llama.cpp cuts nothing itself.
                return self._post(question[:half], [text[:half] for text in texts], self._count_field)
            raise
        self._count_field = count_field
        return reply
