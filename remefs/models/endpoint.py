"""An OpenAI-compatible service. It comes from the environment, so that no key is ever stored."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from remefs.errors import RemefsError

if TYPE_CHECKING:
    import openai


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str | None
    api_key: str = field(repr=False)

    @classmethod
    def from_environment(cls, prefix: str) -> "Endpoint | None":
        model, url, key = (os.environ.get(f"{prefix}_{name}", "").strip() for name in ("MODEL", "BASE_URL", "API_KEY"))
        if not (model or url):
            return None
        if not model:
            raise RemefsError(f"{prefix}_BASE_URL is set but {prefix}_MODEL is not; set it to the model's name")
        return cls(model, url or None, key)

    def client(self, timeout: float) -> "openai.OpenAI":
        import openai

        return openai.OpenAI(base_url=self.base_url, api_key=self.api_key or "none", max_retries=0, timeout=timeout)

    def without_key(self, message: str) -> str:
        """Some servers repeat the key in their errors."""
        return message.replace(self.api_key, "***") if self.api_key else message
