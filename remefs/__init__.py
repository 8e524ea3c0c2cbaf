"""Long-term memory for AI agents, as a folder of Markdown. What is named here, and `remefs.middleware`, is public."""

import importlib
import os
from typing import TYPE_CHECKING

from remefs.errors import Conflict, NotAllowed, NotFound, RemefsError

if TYPE_CHECKING:
    from remefs.client.asynchronous import AsyncMemory
    from remefs.client.memory import Memory
    from remefs.client.results import Hit, Reply, Window, Written

__all__ = [
    "AsyncMemory",
    "Conflict",
    "Hit",
    "Memory",
    "NotAllowed",
    "NotFound",
    "RemefsError",
    "Reply",
    "Window",
    "Written",
]

# Before anything imports onnxruntime, which otherwise reports to Microsoft, and in a sandbox warns that it cannot.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # On demand, since every command imports this package.
        if name not in __all__:
            raise AttributeError(f"module 'remefs' has no attribute {name!r}")
        module = {"Memory": "memory", "AsyncMemory": "asynchronous"}.get(name, "results")
        return getattr(importlib.import_module(f"remefs.client.{module}"), name)
