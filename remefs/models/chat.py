"""Ask an OpenAI-compatible chat model for JSON, and cope with what real servers do."""

import contextlib
import json
import re
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from remefs.errors import ModelUnavailable, RemefsError, cause
from remefs.models.endpoint import Endpoint
from remefs.notes.credentials.hiding import hide

_TIMEOUT = 180.0
_TOO_LONG = re.compile(
    r"context (?:length|size|window)|context_length|too (?:long|large|many tokens)|maximum.{0,30}tokens", re.I
)
_FENCED = re.compile(r"```(?:json)?\s*(.*?)```", re.DOTALL | re.IGNORECASE)
_REFUSALS = (400, 413, 415, 422, 501)
_LONGEST_WAIT = 3600.0


class Outage(ModelUnavailable):
    """The service cannot be used now, whatever it is asked."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class BadAnswer(RemefsError):
    """The model answered, but not with what was asked for."""


class TooMuch(BadAnswer):
    """The request or its answer did not fit. Half of it may."""


@dataclass
class Spent:
    calls: int = 0
    tokens: int = 0


class Chat:
    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.model
        self._endpoint = endpoint
        self._client: Any = None
        self._forms = ["json_schema", "json_object", "text"]
        self._limit_name = "max_tokens"

    def ask(self, instructions: str, text: str, schema: dict[str, Any], most_tokens: int, spent: Spent) -> Any:
        """The answer, parsed and not yet checked against `schema`. Raises `Outage` or `BadAnswer`."""
        instructions, text = hide.text(instructions), hide.text(text)
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
        reply = self._send(messages, schema, most_tokens, spent)
        try:
            choice = reply.choices[0]
            content, counted = _text(choice.message.content), getattr(reply.usage, "total_tokens", None)
            estimate = len((instructions + text + content).encode(errors="replace")) // 4
            spent.tokens += counted if isinstance(counted, int) and counted > 0 else estimate
        except (AttributeError, LookupError, TypeError):
            raise Outage("the chat service's reply is no chat completion; check LLM_BASE_URL") from None
        if choice.finish_reason == "length":
            raise TooMuch("the model's answer was cut off")
        if choice.finish_reason == "content_filter":
            raise BadAnswer("the chat service withheld the answer")
        return _parse(content)

    def _send(self, messages: list[dict[str, str]], schema: dict[str, Any], most_tokens: int, spent: Spent) -> Any:
        import openai

        self._client = self._client or self._endpoint.client(_TIMEOUT)
        forms, strict = list(self._forms), {"name": "answer", "strict": True, "schema": schema}
        while True:
            described = {"json_schema": strict} if forms[0] == "json_schema" else {}
            more: dict[str, Any] = {} if forms[0] == "text" else {"response_format": {"type": forms[0], **described}}
            try:
                spent.calls += 1
                reply = self._client.chat.completions.create(
                    model=self.name, messages=messages, **more, **{self._limit_name: most_tokens}
                )
                self._forms = forms
                return reply
            except openai.APIStatusError as error:
                reason = self._endpoint.without_key(cause(error))
                too_long = _TOO_LONG.search(reason)
                # Some local servers answer 500 to a request that is too long.
                if not (error.status_code in _REFUSALS or (error.status_code == 500 and too_long)):
                    raise Outage(f"the chat service failed ({reason})", _retry_after(error.response.headers)) from None
                if "max_completion_tokens" in reason and self._limit_name == "max_tokens" and not too_long:
                    self._limit_name = "max_completion_tokens"
                elif error.status_code == 413 or too_long:
                    raise TooMuch(f"the request is too long for the model ({reason})") from None
                elif not (forms := forms[1:]):
                    raise BadAnswer(f"the chat service refused the request ({reason})") from None
            except (openai.OpenAIError, ValueError) as error:
                reason = self._endpoint.without_key(cause(error))
                raise Outage(f"cannot reach the chat service ({reason}); check the LLM_* variables") from None


def _text(content: Any) -> str:
    """Some servers send a list of blocks, with the thinking among them."""
    blocks = content if isinstance(content, list) else [{"text": content}]
    return "".join(block["text"] for block in blocks if isinstance(block, dict) and isinstance(block.get("text"), str))


def _parse(content: str) -> Any:
    # Some thinking models write only the closing tag.
    answer = content.rpartition("</think>")[2].strip()
    if answer.startswith("<think>"):
        raise TooMuch("the model's answer was cut off while it was thinking")
    for candidate in (answer, *_FENCED.findall(answer)):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(candidate)
    if start := re.search(r'\{\s*"', answer):
        with contextlib.suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(answer, start.start())[0]
    raise BadAnswer("the model did not answer with JSON")


def _retry_after(headers: Any) -> float:
    value, unit = headers.get("retry-after-ms"), 0.001
    if not value:
        value, unit = headers.get("retry-after", "0"), 1
    try:
        in_figures = value.replace(".", "").isdigit()
        wait = float(value) * unit if in_figures else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0.0
    return min(max(wait, 0.0), _LONGEST_WAIT)
