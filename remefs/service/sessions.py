"""From a session's name to its transcript."""

import re

from remefs.errors import RemefsError
from remefs.vault.layout import is_safe

_NAME = re.compile(r"[^./\\\[\]#|\x00-\x1f][^/\\\[\]#|\x00-\x1f]*")


def session_path(session: str) -> str:
    """`a` is `session/a.jsonl`, and so is that path itself."""
    name = session.removeprefix("session/").removesuffix(".jsonl")
    if not all(map(_NAME.fullmatch, name.split("/"))) or not is_safe(path := f"session/{name}.jsonl"):
        raise RemefsError(f"{session[:80]!r} cannot name a session; use a name such as support/order-8231")
    return path
