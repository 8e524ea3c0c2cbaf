"""Ask an OpenAI-compatible chat model for JSON, and cope with what real servers do."""

import contextlib
import json
import re
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Protocol
from urllib.parse import urlsplit

from remefs.errors import ModelUnavailable, RemefsError, cause
from remefs.models.endpoint import Endpoint
from remefs.notes.credentials.hiding import hide
from remefs.patterns import regex

_TIMEOUT = 180.0
TOO_LONG = regex(
    r"context (?:length|size|window)|context_length|too (?:long|large|many tokens)|maximum.{0,30}tokens", re.I
)
_FENCED = regex(r"```(?:json)?\s*(.*?)```", re.DOTALL | re.IGNORECASE)
_REFUSALS = (400, 413, 415, 422, 501)
_LONGEST_WAIT = 3600.0
_THOUGHT_TOKENS = 16_000
"""A model's thinking counts against the limit on its answer, so one that thinks gets this much more."""
_THINKERS = regex(r"(?:^|/)(?:o\d|gpt-5|gpt-oss)|reason|think|qwq|\br1\b", re.IGNORECASE)
"""Known by name, which saves one call. Any other shows it in its first reply."""


class Outage(ModelUnavailable):
    """The service cannot be used now, whatever it is asked."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class AtLimit(Outage):
    """The day's tokens, or an agent's quota, are spent."""


class BadAnswer(RemefsError):
    """The model answered, but not with what was asked for."""


class TooMuch(BadAnswer):
    """The request or its answer did not fit. Half of it may."""


@dataclass
class Spent:
    calls: int = 0
    tokens: int = 0


class Chat(Protocol):
    name: str
    takes_schema: bool
    """A strict schema needs every field named. Without one, an answer can be asked for in a shorter form."""

    def ask(self, instructions: str, text: str, schema: dict[str, Any], most_tokens: int, spent: Spent) -> Any:
        """The answer, parsed and not yet checked against `schema`. Raises `Outage` or `BadAnswer`."""


class ServiceChat:
    takes_schema = True

    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.model
        self._endpoint = endpoint
        self._client: Any = None
        self._forms = ["json_schema", "json_object", "text"]
        self._limit_name = "max_tokens"
        self._thinks = bool(_THINKERS.search(self.name))
        self._switches_off_thinking = needs_thinking_off(endpoint)
        self._refused: set[str] = set()
        """The optional parameters that the server does not take."""

    def ask(
        self, instructions: str, text: str, schema: dict[str, Any], most_tokens: int, spent: Spent, jpeg: str = ""
    ) -> Any:
        """`jpeg` is a picture in base64, which goes with the text."""
        instructions, text = hide.text(instructions), hide.text(text)
        picture = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{jpeg}"}}
        asked = [{"type": "text", "text": text}, picture] if jpeg else text
        messages: list[dict[str, Any]] = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": asked},
        ]
        while True:
            had_room = self._thinks
            reply = self._send(messages, schema, most_tokens, spent)
            try:
                choice = reply.choices[0]
                content, counted = _text(choice.message.content), getattr(reply.usage, "total_tokens", None)
                estimate = estimate_tokens(instructions + text + content)
                spent.tokens += counted if isinstance(counted, int) and counted > 0 else estimate
            except (AttributeError, LookupError, TypeError):
                raise Outage("the chat service's reply is no chat completion; check LLM_BASE_URL") from None
            self._thinks = had_room or _shows_thought(reply, content)
            if choice.finish_reason != "length" or had_room or not self._thinks:
                break
        if choice.finish_reason == "length" and self._thinks and "{" not in _after_thought(content):
            # Half of the request would be thought about for as long, and paid for again.
            raise BadAnswer("the model thought until it was cut off; turn its thinking down, or set another LLM_MODEL")
        if choice.finish_reason == "length":
            raise TooMuch("the model's answer was cut off")
        if choice.finish_reason == "content_filter":
            raise BadAnswer("the chat service withheld the answer")
        return parse_answer(content)

    def _send(self, messages: list[dict[str, Any]], schema: dict[str, Any], most_tokens: int, spent: Spent) -> Any:
        import openai

        self._client = self._client or self._endpoint.client(_TIMEOUT)
        forms, strict = list(self._forms), {"name": "answer", "strict": True, "schema": schema}
        refused = set(self._refused)
        while True:
            described = {"json_schema": strict} if forms[0] == "json_schema" else {}
            more: dict[str, Any] = {} if forms[0] == "text" else {"response_format": {"type": forms[0], **described}}
            options = {name: value for name, value in self._options(most_tokens).items() if name not in refused}
            try:
                spent.calls += 1
                reply = self._client.chat.completions.create(
                    model=self.name, messages=messages, **more, extra_body=options
                )
                self._forms, self._refused = forms, refused
                return reply
            except openai.APIStatusError as error:
                reason = self._endpoint.without_key(cause(error))
                too_long = TOO_LONG.search(reason)
                # Some local servers answer 500 to a request that is too long.
                if not (error.status_code in _REFUSALS or (error.status_code == 500 and too_long)):
                    raise Outage(f"the chat service failed ({reason})", _retry_after(error.response.headers)) from None
                if "max_completion_tokens" in reason and self._limit_name == "max_tokens" and not too_long:
                    self._limit_name = "max_completion_tokens"
                elif "enable_thinking" in reason and not self._switches_off_thinking:
                    self._switches_off_thinking = True
                elif unwanted := self._unwanted(options, reason, is_last_form=len(forms) == 1):
                    refused, forms = refused | unwanted, list(self._forms)
                elif error.status_code == 413 or too_long:
                    raise TooMuch(f"the request is too long for the model ({reason})") from None
                elif not (forms := forms[1:]):
                    raise BadAnswer(f"the chat service refused the request ({reason})") from None
            except (openai.OpenAIError, ValueError) as error:
                reason = self._endpoint.without_key(cause(error))
                raise Outage(f"cannot reach the chat service ({reason}); check the LLM_* variables") from None

    def _options(self, most_tokens: int) -> dict[str, Any]:
        options: dict[str, Any] = {self._limit_name: most_tokens + (_THOUGHT_TOKENS if self._thinks else 0)}
        if self._thinks:
            options["reasoning_effort"] = "low"
        if self._switches_off_thinking:
            options["enable_thinking"] = False
        return options

    def _unwanted(self, options: dict[str, Any], reason: str, *, is_last_form: bool) -> set[str]:
        """The options to go without after a refusal. With no limit, a server uses what its context has left."""
        optional = {name for name in options if self._thinks or name != self._limit_name}
        if named := {name for name in optional if name in reason}:
            return named
        if TOO_LONG.search(reason):
            return optional & {self._limit_name}
        return optional if is_last_form else set()


def estimate_tokens(text: str) -> int:
    """For a reply that does not say what it cost."""
    return len(text.encode(errors="replace")) // 4


def needs_thinking_off(endpoint: Endpoint) -> bool:
    """DashScope's Qwen3 thinks by default, and then refuses a call that does not stream."""
    host, model = urlsplit(endpoint.base_url or "").hostname or "", endpoint.model.lower()
    return "dashscope" in host and model.startswith("qwen3") and "thinking" not in model


def _shows_thought(reply: Any, content: str) -> bool:
    """Servers count it, put it in a field of its own, leave it in the text, or hide it and return nothing."""
    choice, details = reply.choices[0], getattr(reply.usage, "completion_tokens_details", None)
    return bool(
        getattr(details, "reasoning_tokens", 0)
        or any(getattr(choice.message, name, None) for name in ("reasoning_content", "reasoning"))
        or content.partition("</think>")[0].removeprefix("<think>").strip()
        and "think>" in content
        or (choice.finish_reason == "length" and not content.strip())
    )


def _after_thought(content: str) -> str:
    # Some thinking models write only the closing tag.
    answer = content.rpartition("</think>")[2].strip()
    return "" if answer.startswith("<think>") else answer


def _text(content: Any) -> str:
    """Some servers send a list of blocks, with the thinking among them."""
    blocks = content if isinstance(content, list) else [{"text": content}]
    return "".join(block["text"] for block in blocks if isinstance(block, dict) and isinstance(block.get("text"), str))


def parse_answer(content: str) -> Any:
    answer = _after_thought(content)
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
