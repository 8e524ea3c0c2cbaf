"""Check a program's arguments against an operation's signature, which also describes them for OpenAPI."""

import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any

import pydantic

from remefs.errors import RemefsError

_MOST_ENTRIES = 1000


@functools.cache
def arguments_of(function: Callable[..., Any]) -> type[pydantic.BaseModel]:
    hints = typing.get_type_hints(function, include_extras=True)
    _, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {
        p.name: (_field(hints[p.name]), ... if p.default is p.empty else p.default) for p in parameters
    }
    name = f"{function.__name__.strip('_').title()}Arguments"
    return pydantic.create_model(name, __config__=pydantic.ConfigDict(extra="forbid"), **fields)


def result_of(function: Callable[..., Any]) -> Any:
    return typing.get_type_hints(function)["return"]


def validated(function: Callable[..., Any], name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    # pydantic describes every fault of a mapping, at a cost far above that of the mapping.
    options = [value for given in arguments.values() if isinstance(given, dict) for value in given.values()]
    if len(arguments) + sum(1 + len(value) if isinstance(value, list) else 1 for value in options) > _MOST_ENTRIES:
        raise RemefsError(f"{name} was given over {_MOST_ENTRIES} arguments and options")
    try:
        return dict(arguments_of(function).model_validate(arguments))
    except pydantic.ValidationError as error:
        first = error.errors(include_url=False, include_context=False, include_input=False)[0]
        raise RemefsError(f"{name}: {'.'.join(map(str, first['loc']))[:80]}: {first['msg']}") from None


def _field(hint: Any) -> Any:
    """A string in an `Annotated` is a description. Only a list's first fault is told, so no others are looked for."""
    parts = typing.get_args(hint)
    if description := next((part for part in parts if isinstance(part, str) and " " in part), None):
        return typing.Annotated[hint, pydantic.Field(description=description)]
    is_list = any(typing.get_origin(part) is list for part in (hint, *parts))
    return typing.Annotated[hint, pydantic.FailFast()] if is_list else hint
