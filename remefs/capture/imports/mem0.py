"""The memories that mem0's `get_all` gives, saved as JSON."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from remefs.capture.imports.copies import Report, counted
from remefs.capture.imports.memories import Memories, Owner, moment, remembered
from remefs.errors import RemefsError
from remefs.spaces import Space

_LISTS = ("results", "memories")
_DATES = ("created_at", "updated_at", "expiration_date")
_OWNERS = {"user_id": "", "run_id": "mem0-run-", "agent_id": "mem0-agent-", "app_id": "mem0-app-"}


def is_mem0(data: Any) -> bool:
    records = (record for record in _records(data) if isinstance(record, dict) and "content" not in record)
    return any(isinstance(record.get("memory"), str) and ("id" in record or _owner_id(record)) for record in records)


def in_mem0(data: Any, report: Report) -> Iterator[Memories]:
    records, unread = list(_records(data)), dict[str, list[int]]()
    has_owners = any(isinstance(record, dict) and _owner_id(record) for record in records)
    for number, record in enumerate(records, 1):
        try:
            if (
                not isinstance(record, dict)
                or not isinstance(record.get("memory"), str)
                or not record["memory"].strip()
            ):
                raise RemefsError("no text")
            if not (name := _owner_id(record)) and has_owners:
                raise RemefsError("no user_id, so it could be anyone's")
            yield _memory(record, Owner(Space.named([name])) if name else Owner())
            if record.get("metadata") or record.get("categories"):
                unread.setdefault("only the metadata and categories", []).append(number)
            if any(_field(record, key) and not moment(_field(record, key)) for key in _DATES):
                unread.setdefault("only the date, which is ambiguous; write it as YYYY-MM-DD", []).append(number)
        except RemefsError as error:
            unread.setdefault(str(error), []).append(number)
    for why, numbers in unread.items():
        report(f"{counted(numbers, 'record')}: {why}")
    if isinstance(data, dict) and data.get("relations"):
        report("the graph's relations, which mem0 draws from the same conversations")
    if isinstance(data, dict) and data.get("next"):
        report("the next page, which is not in this file")


def _memory(record: dict[str, Any], owner: Owner) -> Memories:
    when = moment(_field(record, "updated_at")) or moment(_field(record, "created_at"))
    end = moment(_field(record, "expiration_date"))
    expired = end.date() if end and end.date() < date.today() else None
    items = remembered(record["memory"], when.date() if when else None, expired=expired)
    return Memories("mem0", str(record.get("id") or record["memory"]), when.timestamp() if when else 0, items, owner)


def _records(data: Any) -> Iterator[Any]:
    """Of a list, a page, or a list of pages."""
    for item in data if isinstance(data, list) else [data]:
        lists = [item[key] for key in _LISTS if isinstance(item.get(key), list)] if isinstance(item, dict) else []
        yield from lists[0] if lists else [item]


def _owner_id(record: dict[str, Any]) -> str:
    ids = ((prefix, _field(record, key)) for key, prefix in _OWNERS.items())
    return next((f"{prefix}{id_}" for prefix, id_ in ids if id_ not in (None, "")), "")


def _field(record: dict[str, Any], key: str) -> Any:
    """mem0's TypeScript library spells it in camel case."""
    first, _, second = key.partition("_")
    return record.get(key, record.get(first + second.title()))
