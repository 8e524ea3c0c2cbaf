"""Put `[key]` in the place of each secret. JSON stays valid, and lines keep their numbers."""

import contextlib
import json
import re
from collections.abc import Callable
from typing import Any

from remefs.notes.credentials.labels import Label, by_label, is_given_secret, is_listed_secret, kind_of, label_of
from remefs.notes.credentials.layouts import by_layout
from remefs.notes.credentials.shapes import by_shape
from remefs.notes.credentials.values import Secret
from remefs.notes.encoding import as_typed
from remefs.patterns import regex

STAND_IN = "[key]"
_WORTH_A_LOOK = regex(r"[\s:=>]|[^\x00-\x7f]|.{19}")
_UUID = regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BASE64 = regex(r"[\w+/=-]{64,}+", re.ASCII)
_SEALED = regex(r"(?i)signature$|^encrypted_|^base64$|^b64_json$|id$")
_ATTACHMENTS = frozenset(("media_type", "mimeType", "mime_type", "format"))
_FIELD = regex(r"[\w-]{2,60}")
_HEADER = regex(r"(?i)(?:proxy-)?authorization|(?:set-)?cookie")
_NAMING = ("name", "key", "header", "field")
_JSON = regex(r'\s*[\[{]\s*[\[{"]')


def find_secrets(text: str) -> list[Secret]:
    """In order, and none overlaps another."""
    if len(text) < 6 or not _WORTH_A_LOOK.search(text):
        return []
    lowered = text.encode("ascii", "replace").lower().decode()  # Unlike `str.lower`, this keeps every offset.
    merged: list[Secret] = []
    found = [*by_label(text, lowered), *by_layout(text, lowered), *by_shape(text, lowered)]
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start <= merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


class Hider:
    """Hides secrets, and tells `found` the kind of each. What has none is returned as it is."""

    def __init__(self, found: Callable[[str], object] = lambda kind: None) -> None:
        self._found = found

    def text(self, text: str) -> str:
        # A colour code may stand between a name and its value, as in the output of grep.
        plain = as_typed(text) if "\x1b" in text or not text.isascii() else text
        pieces, done = [], 0
        for start, end, kind in find_secrets(plain):
            self._found(kind)
            pieces += [plain[done:start], STAND_IN, "\n" * plain.count("\n", start, end)]
            done = end
        return "".join([*pieces, plain[done:]]) if pieces else text

    def json_text(self, text: str) -> str:
        """For a text that may be JSON, whose escapes would hide a secret from `text` and be broken by it."""
        if _JSON.match(text):
            with contextlib.suppress(ValueError, RecursionError):
                value = json.loads(text, object_pairs_hook=_without_repeats)
                if (hidden := self.value(value)) == value:
                    return text
                body, ending = text.rstrip(), text[len(text.rstrip()) :]
                indent, colon = 2 if "\n" in body else None, ": " if '": ' in body else ":"
                comma = ", " if colon == ": " and not indent else ","
                return json.dumps(hidden, ensure_ascii=False, indent=indent, separators=(comma, colon)) + ending
        return self.text(text)

    def value(self, value: Any) -> Any:
        """A copy of parsed JSON. Attachments, signatures and ids stay."""
        if isinstance(value, str):
            return value if _UUID.fullmatch(value) else self.json_text(value)
        if isinstance(value, dict):
            return self._object(value)
        if not isinstance(value, list | tuple):
            return value
        if len(value) > 1 and all(isinstance(item, str) and "\n" not in item for item in value):
            return self._lines(list(value))
        return [self.value(item) for item in value]

    def _lines(self, lines: list[str]) -> list[str]:
        """Read together, since they may be the lines of a private key or the words of a command."""
        lines = list(map(self.json_text, lines)) if any(map(_JSON.match, lines)) else lines
        lines = self.text("\n".join(lines)).split("\n")
        for n, flag in enumerate(lines[:-1]):
            if flag.startswith("--") and "=" not in flag and not lines[n + 1].startswith("-"):
                lines[n + 1] = self._named(flag, lines[n + 1]) or lines[n + 1]
            elif n % 2 == 0 and _FIELD.fullmatch(flag):  # A name and its value, or just two names.
                lines[n + 1] = self._named(flag, lines[n + 1], may_be_word=False) or lines[n + 1]
        return lines

    def _object(self, fields: dict[Any, Any]) -> dict[Any, Any]:
        hidden = {}
        for key, item in fields.items():
            name = _name_of(key, fields)
            if not _is_sealed(name, item, fields):
                item = (
                    self._listed(name, item) if isinstance(item, list) else self._named(name, item) or self.value(item)
                )
            hidden[self.text(key) if isinstance(key, str) and len(key) > 18 else key] = item
        if hidden.get("thinking") != fields.get("thinking"):
            hidden.pop("signature", None)  # It no longer fits, and an API would refuse the message.
        return hidden

    def _listed(self, name: str, items: list[Any]) -> list[Any]:
        hidden: list[Any] = self.value(items)
        for n, item in enumerate(hidden):
            if isinstance(item, str) and _HEADER.fullmatch(name):
                hidden[n] = self._named(name, item) or item
            elif isinstance(item, str) and is_listed_secret(name, item):
                self._found(kind_of(name))
                hidden[n] = STAND_IN
        return hidden

    def _named(self, name: str, item: Any, *, may_be_word: bool = True) -> str | None:
        """What stands for `item`, if its name shows that it holds a secret."""
        if isinstance(item, str) and _HEADER.fullmatch(name):
            line = f"{name}: {item}"
            if (hidden := self.text(line)) != line:
                return hidden.removeprefix(f"{name}: ")
        can_be_one = isinstance(item, str) or (isinstance(item, int) and label_of(name[-60:]) is Label.PASSWORD)
        if not can_be_one or not is_given_secret(name, str(item), may_be_word=may_be_word):
            return None
        self._found(kind_of(name))
        return STAND_IN


def _name_of(key: Any, fields: dict[Any, Any]) -> str:
    """A field called `value` is named by another."""
    if str(key).lower() not in ("value", "values"):
        return str(key)
    names = {str(other).lower(): item for other, item in fields.items()}
    return str(next((names[other] for other in _NAMING if other in names), key))


def _is_sealed(name: str, item: Any, fields: dict[Any, Any]) -> bool:
    if not isinstance(item, str) or len(item) < 64:
        return False
    is_attached = name == "data" and (
        fields.get("type") in ("base64", "redacted_thinking") or not _ATTACHMENTS.isdisjoint(fields)
    )
    if is_attached or _SEALED.search(name):
        return bool(_BASE64.fullmatch(item))
    return item.startswith("data:") and bool(_BASE64.fullmatch(item, item.find(";base64,", 0, 100) + 8))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a repeated name would keep its first value from being seen")
    return fields


hide = Hider()
