"""The table of operations, and the one way to call them."""

import functools
import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pydantic

from remefs.api import governing, reading, windows, writing
from remefs.api import searching as recalling
from remefs.api.request import Request
from remefs.app.wiring import App
from remefs.config.values import unknown
from remefs.errors import NotAllowed, NotFound, RemefsError, cause
from remefs.vault.access import Access
from remefs.vault.changes import Author

_MOST_ENTRIES = 1000


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    writes: bool = False

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @functools.cached_property
    def arguments(self) -> type[pydantic.BaseModel]:
        hints = typing.get_type_hints(self.function, include_extras=True)
        _, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (_failing_fast(hints[p.name]), ... if p.default is p.empty else p.default) for p in parameters
        }
        name = f"{self.function.__name__.strip('_').title()}Arguments"
        return pydantic.create_model(name, __config__=pydantic.ConfigDict(extra="forbid"), **fields)

    @property
    def result(self) -> Any:
        return typing.get_type_hints(self.function)["return"]


def _failing_fast(hint: Any) -> Any:
    """Only a list's first fault is told, so the others need not be found."""
    is_list = any(typing.get_origin(part) is list for part in (hint, *typing.get_args(hint)))
    return typing.Annotated[hint, pydantic.FailFast()] if is_list else hint


OPERATIONS = {
    "search": Operation(recalling.search),
    "feedback": Operation(recalling.feedback, writes=True),
    "context": Operation(recalling.context),
    "window": Operation(windows.window),
    "summary": Operation(windows.summary),
    "filter": Operation(recalling.filter_),
    "profile": Operation(recalling.profile),
    "proactive": Operation(recalling.proactive),
    "read": Operation(reading.read),
    "browse": Operation(reading.browse),
    "links": Operation(reading.links),
    "graph": Operation(reading.graph),
    "add": Operation(writing.add, writes=True),
    "record": Operation(writing.record, writes=True),
    "save": Operation(writing.save, writes=True),
    "update": Operation(writing.update, writes=True),
    "delete": Operation(writing.delete, writes=True),
    "history": Operation(governing.history),
    "diff": Operation(governing.diff),
    "undo": Operation(governing.undo, writes=True),
    "reviews": Operation(governing.reviews),
    "decide": Operation(governing.decide, writes=True),
    "compact": Operation(governing.compact, writes=True),
    "status": Operation(governing.status),
}


def checked(name: str, arguments: dict[str, Any], access: Access) -> dict[str, Any]:
    """The arguments as the operation takes them. Raises `RemefsError`, or one of its kinds."""
    if (operation := OPERATIONS.get(name)) is None:
        raise NotFound(unknown("operation", name[:40], OPERATIONS))
    if operation.writes and not access.write:
        raise NotAllowed(f"{name} writes, and this caller may only read")
    # pydantic describes every fault of a mapping, at a cost far above that of the mapping.
    options = [value for given in arguments.values() if isinstance(given, dict) for value in given.values()]
    if len(arguments) + sum(1 + len(value) if isinstance(value, list) else 1 for value in options) > _MOST_ENTRIES:
        raise RemefsError(f"{name} was given over {_MOST_ENTRIES} arguments and options")
    try:
        return dict(operation.arguments.model_validate(arguments))
    except pydantic.ValidationError as error:
        first = error.errors(include_url=False, include_context=False, include_input=False)[0]
        raise RemefsError(f"{name}: {'.'.join(map(str, first['loc']))[:80]}: {first['msg']}") from None


def perform(service: App, name: str, arguments: dict[str, Any], access: Access, by: Author) -> Any:
    """Raises `RemefsError`, or one of its kinds."""
    access = access.narrowed(service.settings.shown, write=not service.read_only)
    given = checked(name, arguments, access)
    try:
        return OPERATIONS[name].function(Request(service, access, by), **given)
    except (OSError, UnicodeError) as error:
        raise RemefsError(f"{name} failed: {cause(error)}") from None
