"""What may be spent on a chat model in a day, and what has been."""

import contextlib
import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from remefs.models.chat import AtLimit, Spent
from remefs.vault.home import write_state


class TokenBudget:
    """The day's tokens, which capture and the dream share."""

    def __init__(self, file: Path | None, daily_tokens: int) -> None:
        """With no `file`, nothing is counted from one use to the next."""
        self._file = file
        self.daily_tokens = daily_tokens

    def today(self) -> Spent:
        if not self._file:
            return Spent()
        try:
            saved = json.loads(self._file.read_text())
            return Spent(int(saved["calls"]), int(saved["tokens"])) if saved["day"] == str(date.today()) else Spent()
        except (OSError, ValueError, KeyError, TypeError):
            return Spent()

    @contextlib.contextmanager
    def spending(self) -> Iterator[Spent]:
        """Raises `AtLimit` if nothing is left."""
        self.refuse_if_spent()
        spent = self.today()
        try:
            yield spent
        finally:
            self._save(spent)

    def refuse_if_spent(self) -> None:
        if self.today().tokens >= self.daily_tokens:
            raise AtLimit(f"today's {self.daily_tokens:,} tokens are spent; raise daily_tokens, or wait for tomorrow")

    def add(self, more: Spent) -> None:
        """Count what was spent elsewhere."""
        spent = self.today()
        self._save(Spent(spent.calls + more.calls, spent.tokens + more.tokens))

    def _save(self, spent: Spent) -> None:
        if self._file:
            with contextlib.suppress(OSError):
                write_state(self._file, json.dumps({"day": str(date.today()), **vars(spent)}))
