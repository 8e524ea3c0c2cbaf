"""Counts for Prometheus. No label names a tenant, a token or a path."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from starlette.responses import Response

from remefs.api.operations import PUBLIC

_SECONDS = (0.005, 0.02, 0.1, 0.5, 2, 10, 60, 600)


class Metrics:
    def __init__(self, open_vaults: Callable[[], int]) -> None:
        self._registry = registry = CollectorRegistry()
        self._calls = Counter("remefs_calls", "Calls answered.", ("operation", "status"), registry=registry)
        self._seconds = Histogram(
            "remefs_call_seconds", "How long calls took.", ("operation",), buckets=_SECONDS, registry=registry
        )
        self.in_hand = Gauge("remefs_calls_in_hand", "Calls that are running or waiting.", registry=registry)
        self.unknown_tokens = Counter("remefs_unknown_tokens", "Requests with a wrong token.", registry=registry)
        Gauge("remefs_open_vaults", "Vaults that are open.", registry=registry).set_function(open_vaults)
        ProcessCollector(registry=registry)

    def count(self, operation: str, status: int, seconds: float) -> None:
        operation = operation if operation in PUBLIC else "unknown"
        self._calls.labels(operation, str(status)).inc()
        self._seconds.labels(operation).observe(seconds)

    def page(self) -> Response:
        return Response(generate_latest(self._registry), media_type="text/plain; version=0.0.4; charset=utf-8")
