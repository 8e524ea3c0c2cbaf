"""The table of operations, and the one way to call them."""

import functools
import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pydantic

from remefs.config.values import unknown
from remefs.errors import NotAllowed, NotFound, RemefsError, cause
from remefs.service.desk import governing, reading, recalling, windows, writing
from remefs.service.desk.visit import Visit
from remefs.service.grant import Grant
from remefs.service.service import Service
from remefs.vault.changes import Writer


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
            p.name: (hints[p.name], ... if p.default is p.empty else p.default) for p in parameters
        }
        name = f"{self.function.__name__.strip('_').title()}Arguments"
        return pydantic.create_model(name, __config__=pydantic.ConfigDict(extra="forbid"), **fields)

    @property
    def result(self) -> Any:
        return typing.get_type_hints(self.function)["return"]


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


def perform(service: Service, name: str, arguments: dict[str, Any], grant: Grant, by: Writer) -> Any:
    """Raises `RemefsError`, or one of its kinds."""
    if (operation := OPERATIONS.get(name)) is None:
        raise NotFound(unknown("operation", name[:40], OPERATIONS))
    grant = grant.narrowed(service.settings.shown, write=not service.read_only)
    if operation.writes and not grant.write:
        raise NotAllowed(f"{name} writes, and this caller may only read")
    try:
        return operation.function(Visit(service, grant, by), **dict(operation.arguments.model_validate(arguments)))
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise RemefsError(f"{name}: {'.'.join(map(str, first['loc']))[:80]}: {first['msg']}") from None
    except (OSError, UnicodeError) as error:
        raise RemefsError(f"{name} failed: {cause(error)}") from None
