"""Regular expressions that are compiled at first use. All of them at import would take half of a start."""

import functools
import re
from typing import Any, cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    @functools.cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self._flags)

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._compiled, name)
        setattr(self, name, value)  # So only the first use of each method comes here.
        return value


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, for a module's constants. Use its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[str], _Deferred(pattern, flags))
